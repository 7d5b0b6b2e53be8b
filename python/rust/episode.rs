//! A run that stops at each decision, for the Gymnasium environments.
//!
//! The engine calls its policies and is never called by them, so the run has a thread of its own, where a
//! policy passes each question to Python and waits for the answer.

use std::cell::{Cell, OnceCell};
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread;
use std::time::{Duration, Instant};

use gridweave_core::{
    Candidate, Cores, Job, Metrics, Options, Placement, Plugin, Policies, QueuePolicy, QueuedJob,
    RunError, Scheduler, SchedulerContext, Status, Time, World, roles, simulate,
};
use gridweave_harness::Error;
use gridweave_harness::scenario::Scenario;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::commands::Request;
use crate::errors::raise;
use crate::observation::{self, COLUMNS, Row};
use crate::reports::to_python;

/// Waking a thread takes longer than most steps, so each side stays awake for this long.
const AWAKE: Duration = Duration::from_micros(300);

enum Turn {
    /// With the seconds that jobs are known to have waited so far.
    Question(Vec<Row>, f64),
    End(Box<Result<Metrics, RunError>>),
}

/// The run's end of the conversation.
struct Line {
    turns: Sender<Turn>,
    actions: Receiver<usize>,
    rows: usize,
}

thread_local! {
    static LINE: OnceCell<Line> = const { OnceCell::new() };
    static WAITED_S: Cell<f64> = const { Cell::new(0.0) };
}

fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    let since = Instant::now();
    loop {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) if since.elapsed() < AWAKE => thread::yield_now(),
            Err(_) => return receiver.recv().ok(),
            Ok(value) => return Some(value),
        }
    }
}

/// The open action that the agent takes, if it takes one. `fill` is given a row for each action.
fn ask(fill: impl FnOnce(&mut [Row])) -> Option<usize> {
    let action = LINE.with(|line| {
        let line = line.get()?;
        let mut rows = vec![[0.0; COLUMNS]; line.rows];
        fill(&mut rows);
        let is_open = Vec::from_iter(rows.iter().map(|row| row[0] > 0.0));
        line.turns.send(Turn::Question(rows, WAITED_S.get())).ok()?;
        receive(&line.actions)
            .map(|action| Some(action).filter(|&action| is_open.get(action) == Some(&true)))
    });
    action.unwrap_or_else(|| resume_unwind(Box::new("no environment is listening")))
}

#[derive(Default)]
struct Orderer {
    started_s: f64,
    /// This site's part of `WAITED_S`.
    told_s: f64,
}

impl QueuePolicy for Orderer {
    fn rank(&mut self, _: QueuedJob<'_>, _: Time) -> f64 {
        0.0
    }

    /// Asks which job is next for as long as the chosen ones fit. The rest go by submission.
    fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &Status, ranks: &mut [f64]) {
        let waited_s = self.started_s
            + jobs.iter().map(|job| (status.as_of - job.submit()).as_secs_f64()).sum::<f64>();
        WAITED_S.set(WAITED_S.get() + waited_s - std::mem::replace(&mut self.told_s, waited_s));
        let mut left = Vec::from_iter(0..jobs.len());
        left.sort_by_key(|&index| jobs[index].id());
        ranks.fill(0.0);
        let mut free = status.free;
        while left.len() > 1 && free > Cores(0) {
            let action = ask(|rows| {
                rows.iter_mut().zip(&left).for_each(|(row, &index)| {
                    *row = observation::of_job(jobs[index], free, status)
                });
            });
            let chosen = left.remove(action.unwrap_or(0));
            ranks[chosen] = -1.0 - left.len() as f64;
            if jobs[chosen].cores() > free {
                break;
            }
            free -= jobs[chosen].cores();
        }
    }

    fn on_started(&mut self, job: QueuedJob<'_>, now: Time) {
        self.started_s += (now - job.submit()).as_secs_f64();
    }
}

struct Placer;

impl Scheduler for Placer {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        sites: &[Candidate],
    ) -> Placement {
        if sites.is_empty() {
            return Placement::Here;
        }
        if sites.iter().any(|candidate| candidate.status.is_none()) {
            return cx.probe(job.id(), sites);
        }
        let (fits, now) = (job.fits(cx.site()), cx.now());
        let action = ask(|rows| {
            if fits {
                rows[cx.here().index()] =
                    observation::of_site(job, cx.expected_wait(job), true, &cx.status());
            }
            for (site, status) in
                sites.iter().filter_map(|candidate| Some((candidate.site, candidate.status?)))
            {
                rows[site.index()] =
                    observation::of_site(job, status.expected_wait(job, now), false, &status);
            }
        });
        let usual = if fits { cx.here() } else { sites[0].site };
        Placement::Offer(action.map_or(usual, gridweave_core::SiteId::new))
    }

    fn on_started(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) {
        WAITED_S.set(WAITED_S.get() + (cx.now() - job.submit()).as_secs_f64());
    }
}

/// A scenario from whose jobs episodes are cut.
#[pyclass(frozen, module = "gridweave._native")]
pub(crate) struct Workload {
    scenario: Scenario,
    world: World,
}

#[pymethods]
impl Workload {
    #[new]
    fn new(py: Python<'_>, request: &Request) -> PyResult<Self> {
        let load = || {
            let scenario = request.scenario()?;
            Ok(Self { world: scenario.world(scenario.seed())?, scenario })
        };
        py.detach(load).map_err(raise)
    }

    #[getter]
    fn job_count(&self) -> usize {
        self.world.jobs().len()
    }

    #[getter]
    fn site_count(&self) -> usize {
        self.world.sites().len()
    }

    /// The agent orders queues if `orders`, and else places jobs.
    fn begin(
        &self,
        orders: bool,
        rows: usize,
        window: (usize, usize),
        seed: u64,
    ) -> PyResult<Episode> {
        let (first, count) = window;
        let policies = self.policies(orders).map_err(raise)?;
        let world = self.world.window(first..first + count);
        let ((turn_sender, turns), (actions, action_receiver)) = (channel(), channel());
        thread::Builder::new().spawn(move || {
            let line = Line { turns: turn_sender.clone(), actions: action_receiver, rows };
            LINE.with(|cell| _ = cell.set(line));
            let metrics =
                simulate(&world, &policies, &Options::seeded(seed)).map(|outcome| outcome.metrics);
            let _ = turn_sender.send(Turn::End(Box::new(metrics)));
        })?;
        Ok(Episode { turns: Mutex::new(turns), actions, rows })
    }
}

impl Workload {
    fn policies(&self, orders: bool) -> Result<Policies, Error> {
        let plugin = Plugin::new("gymnasium-agent", "The agent of a Gymnasium environment.");
        let mut policies = self.scenario.own_policies()?;
        policies.set(match orders {
            true => plugin
                .build(roles::priority, |_, setup| Ok(setup.each_site(|_| Orderer::default()))),
            false => plugin.build(roles::scheduler, |_, setup| Ok(setup.each_site(|_| Placer))),
        }?);
        Ok(policies)
    }
}

/// Its run ends when it is dropped.
#[pyclass(frozen, module = "gridweave._native")]
pub(crate) struct Episode {
    turns: Mutex<Receiver<Turn>>,
    actions: Sender<usize>,
    rows: usize,
}

#[pymethods]
impl Episode {
    /// Answers the last question, if there was one, and gives the next, the seconds waited so far and, at
    /// the end, the metrics.
    fn step<'py>(
        &self,
        py: Python<'py>,
        action: Option<usize>,
    ) -> PyResult<(Bound<'py, PyByteArray>, f64, Option<Bound<'py, PyAny>>)> {
        action.inspect(|&action| _ = self.actions.send(action));
        let turn = py.detach(|| receive(&*self.turns.lock().ok()?));
        let (rows, waited_s, results) =
            match turn.ok_or_else(|| raise(Error::Failure("the episode is over".into())))? {
                Turn::Question(rows, waited_s) => (rows, waited_s, None),
                Turn::End(metrics) => {
                    let metrics = metrics.map_err(|error| raise(error.into()))?;
                    let waited_s = metrics.wait_s.mean * metrics.jobs.measured as f64;
                    (vec![[0.0; COLUMNS]; self.rows], waited_s, Some(to_python(py, metrics)?))
                }
            };
        let bytes =
            Vec::from_iter(rows.as_flattened().iter().flat_map(|number| number.to_ne_bytes()));
        Ok((PyByteArray::new(py, &bytes), waited_s, results))
    }
}
