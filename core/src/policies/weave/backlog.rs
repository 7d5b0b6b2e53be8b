//! A site's own jobs that wait and may leave.

use std::collections::BTreeSet;

use crate::{Job, JobId, Span, Time};

/// How many of the smallest jobs, and of the oldest, are looked at.
const SMALLEST: usize = 48;
const OLDEST: usize = 16;
/// A job counts as at least this long, and as having waited this much more, so that none is an extreme.
const MINUTE: Span = Span::from_mins(1);

/// The queue cannot stand in for this, since its first thousand jobs may all be pinned.
#[derive(Default)]
pub(super) struct Backlog {
    by_work: BTreeSet<(u64, JobId)>,
    by_age: BTreeSet<JobId>,
}

fn work(job: Job<'_>) -> f64 {
    job.cores().core_seconds(job.estimate().max(MINUTE))
}

pub(super) fn waited(job: Job<'_>, now: Time) -> Span {
    now - job.submit() + MINUTE
}

/// The root of its wait, for each core-second that it needs.
pub(super) fn urgency(job: Job<'_>, now: Time) -> f64 {
    waited(job, now).as_secs_f64().sqrt() / work(job)
}

impl Backlog {
    pub(super) fn insert(&mut self, job: Job<'_>) {
        if job.is_movable() {
            self.by_age.insert(job.id());
            self.by_work.insert((work(job) as u64, job.id()));
        }
    }

    pub(super) fn remove(&mut self, job: Job<'_>) {
        if self.by_age.remove(&job.id()) {
            self.by_work.remove(&(work(job) as u64, job.id()));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_age.is_empty()
    }

    /// The oldest first.
    pub(super) fn shortlist(&self) -> Vec<JobId> {
        let smallest = self.by_work.iter().take(SMALLEST).map(|&(_, job)| job);
        let mut jobs = Vec::from_iter(self.by_age.iter().take(OLDEST).copied().chain(smallest));
        jobs.sort_unstable();
        jobs.dedup();
        jobs
    }
}
