//! How much more a site may borrow than it has lent, or lend than it has borrowed, in all.
//!
//! A limit for each pair does not bound a site's imbalance, since it can owe every neighbor. Nor is a
//! limit on borrowing enough: credit would gather at the sites that never need it, and lending would
//! stop. So each side of a site keeps one of these.

use gridweave_core::{Attempt, Ending, Job, JobId};
use rustc_hash::FxHashSet;

#[derive(Debug, Clone)]
pub(super) struct Balance {
    /// In core-seconds, with the `open` jobs at their estimates. Infinite if there is no limit.
    allowance: f64,
    open: FxHashSet<JobId>,
}

impl Balance {
    pub(super) fn new(limit_core_s: f64) -> Self {
        Self { allowance: limit_core_s, open: FxHashSet::default() }
    }

    pub(super) fn allowance(&self) -> f64 {
        self.allowance
    }

    /// A loan in this side's direction has begun.
    pub(super) fn open(&mut self, job: Job<'_>) {
        if self.allowance.is_finite() && self.open.insert(job.id()) {
            self.allowance -= job.work();
        }
    }

    /// It has ended, and counts at what it really used.
    pub(super) fn close(&mut self, job: Job<'_>, attempt: &Attempt) {
        if self.open.remove(&job.id()) {
            self.allowance += job.work();
        }
        self.allowance -= completed_core_s(attempt);
    }

    /// A loan in the other direction has ended.
    pub(super) fn earn(&mut self, attempt: &Attempt) {
        self.allowance += completed_core_s(attempt);
    }
}

fn completed_core_s(attempt: &Attempt) -> f64 {
    if attempt.ending == Ending::Completed { attempt.core_seconds } else { 0.0 }
}
