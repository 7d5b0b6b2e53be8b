//! Large jobs that wait outside their home's queue for a while.
//!
//! A job that may move has every site's idle cores to hope for. If it takes its home's, the jobs behind it
//! wait for all its work, and some of those have nowhere else to go.

use std::collections::BTreeSet;

use super::backlog::{sort_by_urgency, work};
use super::message::{Cx, Timer};
use crate::{Cores, Job, JobId, Placement, SiteId, Span};

/// A job is large if it has this share of the mean work of the site's jobs.
const LARGE: f64 = 0.3;
/// It yields for twice its forecast wait and its estimate together, within these bounds.
const SHORTEST: Span = Span::from_hours(4);
const LONGEST: Span = Span::from_hours(96);
/// How many of the oldest are looked at when cores come free, and for how many the queue is asked.
const DEPTH: usize = 128;
const TRIES: usize = 8;

#[derive(Default)]
pub(super) struct Yielding {
    jobs: BTreeSet<JobId>,
    /// The number of all the site's jobs, and their work.
    seen: (f64, f64),
    /// A site that could have run the last of them, and so most likely the next.
    last_host: Option<SiteId>,
}

impl Yielding {
    pub(super) fn count(&self) -> usize {
        self.jobs.len()
    }

    pub(super) fn contains(&self, job: Job) -> bool {
        self.jobs.contains(&job.id())
    }

    pub(super) fn see(&mut self, job: Job) {
        self.seen = (self.seen.0 + 1.0, self.seen.1 + work(job));
    }

    /// Takes a job that is forecast to `wait`, if it is to yield. One that holds locks never does, since
    /// others wait for those.
    pub(super) fn take(&mut self, cx: &mut Cx, job: Job, wait: Span) -> bool {
        let turnaround = wait.min(LONGEST) + job.estimate();
        let until = job.submit() + (turnaround * 2).clamp(SHORTEST, LONGEST);
        let is_large = work(job) > LARGE * self.seen.1 / self.seen.0;
        let yields = is_large
            && job.locks().is_empty()
            && cx.now() < until
            && cx.queue().next().is_some()
            && self.has_host(cx, job);
        if yields {
            self.jobs.insert(job.id());
            cx.set_timer(until - cx.now(), Timer::Return(job.id()));
        }
        yields
    }

    fn has_host(&mut self, cx: &Cx, job: Job) -> bool {
        let is_host =
            |site| site != cx.here() && cx.is_reachable(site) && cx.roster().fits(job, site);
        let host =
            self.last_host.into_iter().chain(cx.roster().sites()).find(|&site| is_host(site));
        self.last_host = host.or(self.last_host);
        host.is_some()
    }

    pub(super) fn remove(&mut self, job: Job) {
        self.jobs.remove(&job.id());
    }

    /// Puts a job in the queue, where it stands by its submit time, if it still yields.
    pub(super) fn release(&mut self, cx: &mut Cx, job: JobId) {
        if self.jobs.remove(&job) {
            cx.place(job, Placement::Here);
        }
    }

    /// Releases the most urgent job that can start or, if the queue is empty, the most urgent of all.
    pub(super) fn fill_gap(&mut self, cx: &mut Cx) {
        if self.jobs.is_empty() {
            return;
        }
        let (status, now) = (cx.status(), cx.now());
        if status.queued_jobs > 0 && status.free == Cores(0) {
            return;
        }
        let mut jobs = Vec::from_iter(self.jobs.iter().take(DEPTH).map(|&job| cx.job(job)));
        sort_by_urgency(&mut jobs, now);
        let room = status.at_best(cx.site());
        let mut likely = jobs.iter().filter(|&&job| room.starts_now(job, now)).take(TRIES);
        let starting = likely.find(|&&job| cx.starts_now(job));
        if let Some(job) = starting.or(jobs.first().filter(|_| status.queued_jobs == 0)) {
            self.release(cx, job.id());
        }
    }
}
