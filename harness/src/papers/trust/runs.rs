//! Running the plugins on the paper's grid, and reading its metrics.

use std::collections::BTreeMap;

use gridweave_core::{Options, Policies, Policy, Role, simulate};
use serde_json::{Value, json};

use super::grid::{Grid, NODES};
use crate::Error;
use crate::papers::Settings;
use crate::stats::Estimate;

/// How many nodes the information system tells each node of.
const NEIGHBORS: u32 = 3;

/// The size of the experiments.
pub(super) struct Study<'a> {
    settings: &'a Settings,
    pub(super) seeds: Vec<u64>,
    /// For each of the five nodes that have jobs.
    pub(super) jobs_per_node: u32,
}

/// One case's metrics for each seed.
pub(super) struct Runs(Vec<Run>);

pub(super) struct Run {
    jobs: f64,
    messages: f64,
    metrics: BTreeMap<String, f64>,
}

/// `critical-friends` as the paper has it: a broadcast that never widens, and no loss of trust.
pub(super) fn papers_discovery(organizations: &str, growth: &str, dispatch: &str) -> Value {
    json!({
        "neighbors": NEIGHBORS,
        "organizations": organizations,
        "growth": growth,
        "dispatch": dispatch,
        "max_hops": 1,
        "fanout": NODES,
        "relay_fanout": NODES,
        "decay": "none",
    })
}

/// The plugin's defaults, on the same information system.
pub(super) fn default_discovery() -> Value {
    json!({"neighbors": NEIGHBORS})
}

fn policy(role: Role, name: &str, parameters: &Value) -> Result<Policy, Error> {
    let parameters = parameters.as_object().expect("parameters are a table");
    Policy::new(role, name)?.with_all(parameters).map_err(Error::failure)
}

impl<'a> Study<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        Self { settings, seeds: settings.seeds(30, 3), jobs_per_node: settings.pick(1500, 200) }
    }

    /// Runs each case under the strict `casp`. `prepare` may add faults, and gives the parameters
    /// of `critical-friends`.
    pub(super) fn run<T: Sync>(
        &self,
        label: &str,
        cases: &[T],
        prepare: impl Fn(&T, &mut Grid) -> Value + Sync,
    ) -> Result<Vec<Runs>, Error> {
        let runs = self.settings.replicate(label, cases, &self.seeds, |case, seed| {
            let mut grid = Grid::new(seed, self.jobs_per_node);
            let discovery = prepare(case, &mut grid);
            let strict = json!({"strict": true, "run_at_home": false, "avoids_liars": false});
            let policies = Policies::default()
                .with(policy(Role::Scheduler, "casp", &strict)?)
                .with(policy(Role::Discovery, "critical-friends", &discovery)?);
            let world = grid.builder.build().map_err(Error::failure)?;
            let outcome =
                simulate(&world, &policies, &Options::seeded(seed)).map_err(Error::failure)?;
            let (jobs, messages) =
                (world.jobs().len() as f64, outcome.metrics.messages.total as f64);
            Ok(Run { jobs, messages, metrics: outcome.metrics.policy_metrics })
        })?;
        Ok(runs.into_iter().map(Runs).collect())
    }
}

impl Runs {
    fn samples<'a>(&'a self, metric: &'a str) -> impl Iterator<Item = f64> + 'a {
        self.0.iter().map(move |run| run.metrics.get(metric).copied().unwrap_or(f64::NAN))
    }

    pub(super) fn total(&self, metric: &str) -> Estimate {
        Estimate::of(self.samples(metric))
    }

    pub(super) fn percent(&self, metric: &str) -> Estimate {
        self.total(metric).scaled(100.0)
    }

    pub(super) fn per_job(&self, metric: &str) -> Estimate {
        Estimate::of(self.samples(metric).zip(&self.0).map(|(count, run)| count / run.jobs))
    }

    pub(super) fn messages_per_job(&self) -> Estimate {
        Estimate::of(self.0.iter().map(|run| run.messages / run.jobs))
    }

    /// The percentage of jobs that completed.
    pub(super) fn rjc(&self) -> Estimate {
        self.percent("rjc")
    }

    /// The points of RJC by which this case is ahead of `other`, seed by seed.
    pub(super) fn lead_over(&self, other: &Self) -> Estimate {
        Estimate::paired(self.samples("rjc"), other.samples("rjc")).scaled(100.0)
    }
}
