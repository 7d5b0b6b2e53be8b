//! What an episode has cost so far. A step's reward is minus what it adds.

use gridweave_core::{Attempt, Ending, Job, Metrics, Time, World};

/// What is summed over the jobs.
#[derive(Debug, Clone, Copy)]
pub(super) enum Measure {
    /// In hours.
    Wait,
    BoundedSlowdown,
}

/// Shorter jobs count as this many seconds long in the bounded slowdown.
const SLOWDOWN_BOUND_S: f64 = 10.0;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) total: f64,
    /// The jobs that some site could run, and that will not complete.
    pub(super) undone: u64,
}

impl Cost {
    /// That of a whole run. It also has what no policy was told of on the way.
    pub(super) fn of_run(
        measure: Measure,
        Metrics { jobs, wait_s, bounded_slowdown, .. }: &Metrics,
    ) -> Self {
        let mean = match measure {
            Measure::Wait => wait_s.mean / 3600.0,
            Measure::BoundedSlowdown => bounded_slowdown.mean,
        };
        Self {
            total: mean * jobs.measured as f64,
            undone: jobs.failed + jobs.rejected - jobs.unfit,
        }
    }
}

pub(super) struct Ledger {
    world: World,
    measure: Measure,
    /// For each job.
    charged: Vec<f64>,
    pub(super) cost: Cost,
}

impl Ledger {
    pub(super) fn new(world: &World, measure: Measure) -> Self {
        let charged = vec![0.0; world.jobs().len()];
        Self { world: world.clone(), measure, charged, cost: Cost::default() }
    }

    /// The job has waited until `now`. One of the warm-up costs nothing.
    pub(super) fn charge(&mut self, job: Job<'_>, now: Time) {
        if job.submit() < self.world.warm_up() {
            return;
        }
        let wait_s = (now - job.submit()).as_secs_f64();
        let due = match self.measure {
            Measure::Wait => wait_s / 3600.0,
            Measure::BoundedSlowdown => {
                let runtime_s = self.world.runtime(job.id()).as_secs_f64();
                ((wait_s + runtime_s) / runtime_s.max(SLOWDOWN_BOUND_S)).max(1.0)
            }
        };
        self.cost.total += due - std::mem::replace(&mut self.charged[job.id().index()], due);
    }

    pub(super) fn note(&mut self, attempt: &Attempt) {
        let is_lost = attempt.is_last && matches!(attempt.ending, Ending::Failed | Ending::Killed);
        self.cost.undone += u64::from(is_lost);
    }
}
