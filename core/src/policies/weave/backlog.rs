//! A site's own jobs that wait and may leave.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Context, Cores, Job, JobId, Span, Time};

/// How many of the smallest jobs are looked at, and how many of the oldest, of the narrowest and of the
/// smallest with GPUs.
const SMALLEST: usize = 48;
const OTHERS: usize = 16;
/// A job counts as at least this long, and as having waited this much more, so that none is an extreme.
const MINUTE: Span = Span::from_mins(1);

/// The queue cannot stand in for this, since its first thousand jobs may all be pinned.
#[derive(Default)]
pub(super) struct Backlog {
    /// With the time at which each was expected to start here when it came.
    by_age: BTreeMap<JobId, Time>,
    by_width: BTreeSet<(Cores, JobId)>,
    /// Those with GPUs come last.
    by_work: BTreeSet<(bool, u64, JobId)>,
}

pub(super) fn work(job: Job<'_>) -> f64 {
    job.cores().core_seconds(job.estimate().max(MINUTE))
}

pub(super) fn waited(job: Job<'_>, now: Time) -> Span {
    now - job.submit() + MINUTE
}

/// The root of its wait, for each core-second that it needs. A job that holds locks keeps others waiting,
/// so it counts as one of the smallest.
pub(super) fn urgency(job: Job<'_>, now: Time) -> f64 {
    let work = if job.locks().is_empty() { work(job) } else { MINUTE.as_secs_f64() };
    waited(job, now).as_secs_f64().sqrt() / work
}

/// Puts the most urgent first.
pub(super) fn sort_by_urgency(jobs: &mut [Job<'_>], now: Time) {
    // The bits of positive numbers are in the same order as the numbers.
    jobs.sort_by_cached_key(|&job| std::cmp::Reverse(urgency(job, now).to_bits()));
}

fn place_by_work(job: Job<'_>) -> (bool, u64, JobId) {
    (job.request().gpus > 0, work(job) as u64, job.id())
}

impl Backlog {
    pub(super) fn insert(&mut self, job: Job<'_>, start: Time) {
        self.by_age.insert(job.id(), start);
        self.by_width.insert((job.cores(), job.id()));
        self.by_work.insert(place_by_work(job));
    }

    pub(super) fn remove(&mut self, job: Job<'_>) {
        if self.by_age.remove(&job.id()).is_some() {
            self.by_width.remove(&(job.cores(), job.id()));
            self.by_work.remove(&place_by_work(job));
        }
    }

    /// What is left of the wait that was forecast when a job came.
    pub(super) fn forecast(&self, job: Job<'_>, now: Time) -> Span {
        self.by_age.get(&job.id()).map_or(Span::ZERO, |&start| start - now)
    }

    pub(super) fn len(&self) -> usize {
        self.by_age.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_age.is_empty()
    }

    /// The jobs that are worth a look, the most urgent first.
    pub(super) fn shortlist<'a, R, M, T>(&self, cx: &Context<'a, R, M, T>) -> Vec<Job<'a>> {
        let ids = match self.len() {
            ..=SMALLEST => Vec::from_iter(self.by_age.keys().copied()),
            _ => self.extremes(),
        };
        let mut jobs = Vec::from_iter(ids.into_iter().map(|job| cx.job(job)));
        sort_by_urgency(&mut jobs, cx.now());
        jobs
    }

    /// The oldest first.
    fn extremes(&self) -> Vec<JobId> {
        let with_gpus = self.by_work.range((true, 0, JobId::new(0))..).take(OTHERS);
        let smallest = self.by_work.iter().take(SMALLEST).chain(with_gpus).map(|&(.., job)| job);
        let narrowest = self.by_width.iter().take(OTHERS).map(|&(_, job)| job);
        let oldest = self.by_age.keys().take(OTHERS).copied();
        let mut jobs = Vec::from_iter(oldest.chain(smallest).chain(narrowest));
        jobs.sort_unstable();
        jobs.dedup();
        jobs
    }
}
