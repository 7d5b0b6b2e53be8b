//! A site's cores, and the jobs that hold them.

use rustc_hash::FxHashSet;

use super::running::{Running, RunningJobs};
use crate::model::{Cores, Job, JobId, Site, SiteId, Time};
use crate::queue::decisions::Waiting;
use crate::queue::forecast::{Lent, Load};
use crate::queue::sorted::SortedList;

#[derive(Debug)]
pub(super) struct Pool {
    free: Cores,
    running: RunningJobs,
    /// Its microseconds are those from the clock's zero to the jobs' expected ends.
    load: Load,
    capped: Option<Box<Capped>>,
}

/// The guests of a site that has a cap on them, waiting and running.
#[derive(Debug)]
struct Capped {
    site: SiteId,
    jobs: FxHashSet<JobId>,
    lent: Lent,
}

impl Pool {
    pub(super) fn new(id: SiteId, site: &Site) -> Self {
        let capped =
            |cap| Box::new(Capped { site: id, jobs: FxHashSet::default(), lent: Lent::new(cap) });
        let capped = site.cap().map(capped);
        Self { free: site.cores, running: RunningJobs::new(), load: Load::default(), capped }
    }

    #[inline]
    pub(super) fn lent(&self) -> Option<Lent> {
        self.capped.as_ref().map(|capped| capped.lent)
    }

    /// The cores that further guests may take, as far as the cap goes.
    #[inline]
    pub(super) fn room(&self) -> Cores {
        self.capped.as_ref().map_or(Cores(u32::MAX), |capped| capped.lent.room())
    }

    /// The guests that `job` would be among, if a cap holds for it.
    #[inline]
    pub(super) fn lent_to(&self, job: Job<'_>) -> Option<Lent> {
        self.capped.as_ref().filter(|capped| capped.site != job.home()).map(|capped| capped.lent)
    }

    #[inline]
    pub(super) fn is_capped(&self, job: JobId) -> bool {
        self.capped.as_ref().is_some_and(|capped| capped.jobs.contains(&job))
    }

    /// Whether the cap keeps a waiting job from starting.
    #[inline]
    pub(super) fn is_held(&self, waiting: &Waiting) -> bool {
        waiting.cores > self.room() && self.is_capped(waiting.job)
    }

    /// A job has come to wait.
    #[inline]
    pub(super) fn enter(&mut self, job: Job<'_>, waiting: Waiting) {
        if let Some(capped) = self.capped.as_mut().filter(|capped| capped.site != job.home()) {
            capped.jobs.insert(waiting.job);
            capped.lent.queued.add(waiting.load());
        }
    }

    /// A waiting job has left.
    pub(super) fn withdraw(&mut self, waiting: Waiting) {
        if let Some(capped) = &mut self.capped
            && capped.jobs.remove(&waiting.job)
        {
            capped.lent.queued.remove(waiting.load());
        }
    }

    #[inline]
    pub(super) fn free(&self) -> Cores {
        self.free
    }

    /// The running jobs, in order of their expected ends.
    #[inline]
    pub(super) fn running(&mut self) -> &SortedList<Running> {
        self.running.in_order()
    }

    /// Gives a job its cores, and adds it to `started`.
    #[inline]
    pub(super) fn start(&mut self, waiting: Waiting, now: Time, started: &mut Vec<Waiting>) {
        self.take(waiting, now);
        started.push(waiting);
    }

    #[inline]
    pub(super) fn take(&mut self, waiting: Waiting, now: Time) {
        assert!(waiting.cores <= self.free, "a site was given more jobs than it has cores");
        let running =
            Running { end: now + waiting.duration, job: waiting.job, cores: waiting.cores };
        self.free -= running.cores;
        self.load.add(running.load());
        self.running.insert(running);
        if let Some(capped) =
            self.capped.as_mut().filter(|capped| capped.jobs.contains(&waiting.job))
        {
            capped.lent.queued.remove(waiting.load());
            capped.lent.start(running.cores, running.end);
        }
    }

    /// Frees the cores of a running job that was expected to end at `expected_end`.
    #[inline]
    pub(super) fn finish(&mut self, job: JobId, expected_end: Time) {
        let running = self.running.remove(job, expected_end).expect("a job ended twice");
        self.free += running.cores;
        self.load.remove(running.load());
        if let Some(capped) = &mut self.capped
            && capped.jobs.remove(&job)
        {
            capped.lent.stop(running.cores, running.end);
        }
    }

    /// The core-seconds that the running jobs are expected to take from `now` on.
    pub(super) fn work_left(&mut self, now: Time) -> f64 {
        let mut load = self.load;
        let overdue = self.running.in_order().iter().take_while(|running| running.end < now);
        overdue.for_each(|running| load.remove(running.load()));
        load.left_at(now).seconds()
    }
}
