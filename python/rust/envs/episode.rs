//! Cutting an episode from a scenario's jobs, and stepping through it.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use gridweave_core::{
    JobId, Metrics, Options, ParameterError, Plugin, Policies, Role, RunError, Site, SiteId, World,
    roles, simulate,
};
use gridweave_harness::Error;
use gridweave_harness::scenario::Scenario;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use super::agent::{Agent, Line, Turn, receive};
use super::observation::COLUMNS;
use super::policies::{Orderer, Placer};
use super::reward::{Cost, Ledger, Measure};
use crate::commands::Request;
use crate::errors::raise;
use crate::reports::to_python;
use crate::values::Job;

/// A scenario with the jobs of one seed, from which episodes are cut.
#[pyclass(frozen, module = "gridweave._native")]
pub(crate) struct Workload {
    scenario: Arc<Scenario>,
    world: World,
    seed: u64,
}

#[pymethods]
impl Workload {
    #[new]
    fn new(py: Python<'_>, request: &Request) -> PyResult<Self> {
        let load = || {
            let scenario = Arc::new(request.scenario()?);
            Ok(Self { world: scenario.world(scenario.seed())?, seed: scenario.seed(), scenario })
        };
        py.detach(load).map_err(raise)
    }

    fn with_seed(&self, py: Python<'_>, seed: u64) -> PyResult<Self> {
        let world = match seed != self.seed && self.scenario.depends_on_seed() {
            true => py.detach(|| self.scenario.world(seed)).map_err(raise)?,
            false => self.world.clone(),
        };
        Ok(Self { scenario: self.scenario.clone(), world, seed })
    }

    #[getter]
    fn job_count(&self) -> usize {
        self.world.jobs().len()
    }

    #[getter]
    fn site_count(&self) -> usize {
        self.world.sites().len()
    }

    /// The agent orders queues if `orders`, and else places jobs. `jobs` are the first and how many.
    fn begin(
        &self,
        orders: bool,
        by_slowdown: bool,
        rows: usize,
        jobs: (usize, usize),
    ) -> PyResult<Episode> {
        let (first, count) = jobs;
        let world = self.world.window(first..first + count);
        if world.jobs().all(|job| job.submit() < world.warm_up()) {
            return Err(raise(Error::Input(format!(
                "the {count} jobs from number {first} on are all within the warm-up: raise episode_jobs"
            ))));
        }
        let measure = if by_slowdown { Measure::BoundedSlowdown } else { Measure::Wait };
        let policies = self.scenario.own_policies().map_err(raise)?;
        let game = Game { world, policies, seed: self.seed, orders, measure };
        let ((turn_sender, turns), (actions, action_receiver)) = (channel(), channel());
        let line = Line { turns: turn_sender.clone(), actions: action_receiver, rows };
        let played = game.clone();
        thread::Builder::new()
            .spawn(move || _ = turn_sender.send(Turn::End(Box::new(played.play(Some(line))))))?;
        Ok(Episode { game, turns: Mutex::new(turns), actions, rows, shown: Vec::new() })
    }
}

/// All that decides an episode, but for the actions.
#[derive(Clone)]
struct Game {
    world: World,
    policies: Policies,
    seed: u64,
    orders: bool,
    measure: Measure,
}

impl Game {
    fn play(&self, line: Option<Line>) -> Result<Metrics, RunError> {
        let agent = Agent::new(Ledger::new(&self.world, self.measure), line);
        let plugin = Plugin::new("gymnasium-agent", "The agent of a Gymnasium environment.");
        let policy = if self.orders {
            let own = |site: &Site| self.policies.at_site(Role::Priority, site);
            let own = self.world.sites().iter().map(own).collect::<Result<Vec<_>, _>>()?;
            // An order is built for one site at a time.
            plugin.build(roles::priority, move |_, setup| {
                let sites = setup.each_site(|site| site);
                let build = |site: SiteId| -> Result<_, ParameterError> {
                    let own = own[site.index()].as_ref().map(|own| own.queue_policies(setup));
                    Ok(Orderer::new(agent.clone(), own.transpose()?.and_then(|mut own| own.pop())))
                };
                sites.into_iter().map(build).collect()
            })
        } else {
            plugin.build(roles::scheduler, move |_, setup| {
                Ok(setup.each_site(|_| Placer(agent.clone())))
            })
        };
        let policies = self.policies.clone().with(policy?);
        Ok(simulate(&self.world, &policies, &Options::seeded(self.seed))?.metrics)
    }
}

/// Its run ends when it is dropped.
#[pyclass(module = "gridweave._native")]
pub(crate) struct Episode {
    game: Game,
    turns: Mutex<Receiver<Turn>>,
    actions: Sender<usize>,
    rows: usize,
    shown: Vec<JobId>,
}

/// An observation, the cost and the undone jobs so far and, at the end, the metrics.
type Step<'py> = (Bound<'py, PyByteArray>, f64, u64, Option<Bound<'py, PyAny>>);

#[pymethods]
impl Episode {
    /// Takes the action, unless the episode has only just begun, and runs on to the next decision.
    fn step<'py>(&mut self, py: Python<'py>, action: Option<usize>) -> PyResult<Step<'py>> {
        action.inspect(|&action| _ = self.actions.send(action));
        let turn = py.detach(|| receive(&*self.turns.lock().ok()?));
        let turn = turn.ok_or_else(|| raise(Error::Failure("the episode is over".into())))?;
        let (rows, shown, cost, summary) = match turn {
            Turn::Question(rows, jobs, cost) => (rows, jobs, cost, None),
            Turn::End(metrics) => {
                let metrics = metrics.map_err(|error| raise(error.into()))?;
                let cost = Cost::of_run(self.game.measure, &metrics);
                (vec![[0.0; COLUMNS]; self.rows], Vec::new(), cost, Some(to_python(py, metrics)?))
            }
        };
        self.shown = shown;
        let bytes =
            Vec::from_iter(rows.as_flattened().iter().flat_map(|number| number.to_ne_bytes()));
        Ok((PyByteArray::new(py, &bytes), cost.total, cost.undone, summary))
    }

    /// Those that the last observation is about.
    fn jobs(&self) -> Vec<Job> {
        self.shown.iter().map(|&job| self.game.world.job(job).into()).collect()
    }

    /// What the whole episode costs if every action is the default one.
    fn default_cost(&self, py: Python<'_>) -> PyResult<f64> {
        let metrics = py.detach(|| self.game.play(None)).map_err(|error| raise(error.into()))?;
        Ok(Cost::of_run(self.game.measure, &metrics).total)
    }
}
