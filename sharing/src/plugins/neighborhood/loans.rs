//! Turns the jobs that ran elsewhere into contributions.

use gridweave_core::{Attempt, Ending, JobId, Span, Status};
use rustc_hash::FxHashMap;

use crate::Contribution;

/// What is known of a loan only when it is made.
#[derive(Debug, Clone, Copy)]
struct Terms {
    speed: f64,
    demand: f64,
}

/// This site's jobs that another site has accepted, until their outcome comes home.
#[derive(Debug, Default)]
pub(super) struct Loans {
    open: FxHashMap<JobId, Terms>,
}

impl Loans {
    /// A `lender` accepted `job` while this site had the load `own`.
    pub(super) fn open(&mut self, job: JobId, lender: &Status, own: &Status) {
        let (cores, busy) = (f64::from(own.cores.0), f64::from((own.cores - own.free).0));
        let demand = (busy + f64::from(own.queued_cores.0)) / cores;
        self.open.insert(job, Terms { speed: lender.speed, demand });
    }

    /// What the lender, `distance` away, gave in `attempt`. A job that it lost counts for nothing.
    pub(super) fn close(&mut self, job: JobId, attempt: &Attempt, distance: Span) -> Contribution {
        let terms = self.open.remove(&job).unwrap_or(Terms { speed: 1.0, demand: 1.0 });
        let amount = if attempt.ending == Ending::Completed { attempt.core_seconds } else { 0.0 };
        Contribution::new(amount)
            .with_quality(terms.speed)
            .with_demand(terms.demand)
            .with_distance(distance.as_secs_f64())
    }
}
