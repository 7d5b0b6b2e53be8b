//! Running the paper's world on the engine, seed by seed.

use gridweave_buddy::Population;
use gridweave_buddy::plugins::Experiment;
use gridweave_core::{Options, Policies, Policy, Role, Span, simulate};

use crate::Error;
use crate::papers::Settings;
use crate::stats::Estimate;

/// What all the experiments share.
pub(super) struct Runner<'a> {
    pub(super) settings: &'a Settings,
    pub(super) seeds: Vec<u64>,
    pub(super) per_zone: u32,
    pub(super) duration: Span,
}

/// What one run measured. Shares are percentages of all tasks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    pub(super) local: f64,
    pub(super) first_buddy: f64,
    pub(super) second_buddy: f64,
    pub(super) rejected: f64,
    /// Rejected or late.
    pub(super) missed: f64,
    pub(super) messages_per_task: f64,
}

/// Picks one figure from a run.
pub(super) type Measure = fn(&Run) -> f64;

/// The runs of one case, by seed.
pub(super) struct Runs(Vec<Run>);

impl Runs {
    pub(super) fn mean(&self, measure: Measure) -> Estimate {
        Estimate::of(self.0.iter().map(measure))
    }

    /// Whether `measure` is lower here than in `other` on the same seeds, beyond chance.
    pub(super) fn is_below(&self, other: &Self, measure: Measure) -> bool {
        Estimate::paired(self.0.iter().map(measure), other.0.iter().map(measure)).high() < 0.0
    }
}

/// The paper's chain, which rejects what no candidate can serve, over `discovery`.
pub(super) fn chain_over(discovery: Policy) -> Result<Policies, Error> {
    let chain = Policy::new(Role::Scheduler, "deadline-chain")?.with("fallback", "reject")?;
    Ok(Policies::default().with(chain).with(discovery))
}

/// The paper's chain over buddies that are chosen once, by `method`.
pub(super) fn buddies(method: &str) -> Result<Policies, Error> {
    let buddy = Policy::new(Role::Discovery, "buddy")?;
    chain_over(buddy.with("method", method)?.with("rebuild_below", 0)?)
}

impl Runner<'_> {
    /// The paper's first case at this arrival rate.
    pub(super) fn at_rate(&self, rate: f64) -> Experiment {
        let mut experiment = Experiment::default();
        experiment.population = Population::even(self.per_zone);
        experiment.duration = self.duration;
        experiment.rate = rate;
        experiment
    }

    /// Runs each world under the policies given with it.
    pub(super) fn run(
        &self,
        label: &str,
        cases: &[(Experiment, Policies)],
    ) -> Result<Vec<Runs>, Error> {
        let runs = self.settings.replicate(
            label,
            cases,
            &self.seeds,
            |(experiment, policies), seed| run_once(experiment, policies, seed),
        )?;
        Ok(runs.into_iter().map(Runs).collect())
    }
}

fn run_once(experiment: &Experiment, policies: &Policies, seed: u64) -> Result<Run, Error> {
    let world = experiment.world(seed).map_err(Error::failure)?;
    let metrics = simulate(&world, policies, &Options::seeded(seed))?.metrics;
    let percent = |name| 100.0 * metrics.policy_metrics.get(name).copied().unwrap_or(0.0);
    let per_task = |count: u64| count as f64 / metrics.jobs.submitted.max(1) as f64;
    Ok(Run {
        local: percent("local_share"),
        first_buddy: percent("first_buddy_share"),
        second_buddy: percent("second_buddy_share"),
        rejected: percent("rejected_share"),
        missed: 100.0 * per_task(metrics.deadlines.missed),
        messages_per_task: per_task(metrics.messages.total),
    })
}
