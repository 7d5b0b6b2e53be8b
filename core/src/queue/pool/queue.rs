//! One pass over a pool's queue, and what a forecast sees of it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::backlog::Backlog;
use super::cores::Pool;
use super::plan::Timeline;
use super::running::Running;
use super::{conservative, easy, reclaim};
use crate::model::{Cause, Cores, Discipline, Job, JobId, Site, SiteId, Span, Time};
use crate::queue::decisions::{Claimants, Decisions, Reason, Stop, Waiter, Waiting};
use crate::queue::forecast::{DEPTH, Lent, Load, Size, Status, View};

#[derive(Debug)]
pub(crate) struct PoolQueue {
    discipline: Discipline,
    /// Jobs that came since the last pass. Most start in it, and never enter the backlog's indexes.
    arrived: SmallVec<[Waiting; 1]>,
    arrived_load: Load,
    backlog: Backlog,
    pool: Pool,
    has_news: bool,
    /// Only a conservative queue has one.
    timeline: Option<Box<Timeline>>,
}

impl PoolQueue {
    pub(crate) fn new(id: SiteId, site: &Site) -> Self {
        Self {
            discipline: site.queue,
            arrived: SmallVec::new(),
            backlog: Backlog::new(site.queue != Discipline::Fcfs || site.cap().is_some()),
            pool: Pool::new(id, site),
            arrived_load: Load::default(),
            has_news: false,
            timeline: None,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span) {
        let waiting = Waiting { job: job.id(), cores: job.cores(), duration };
        self.pool.enter(job, waiting);
        self.arrived.push(waiting);
        self.arrived_load.add(waiting.load());
        self.has_news = true;
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        self.remove(job).into_iter().for_each(|waiting| self.pool.withdraw(waiting));
    }

    fn remove(&mut self, job: JobId) -> Option<Waiting> {
        self.has_news = true;
        let Some(index) = self.arrived.iter().position(|waiting| waiting.job == job) else {
            return self.backlog.remove(job);
        };
        self.arrived_load.remove(self.arrived[index].load());
        Some(self.arrived.remove(index))
    }

    /// Frees the cores of a running job that was expected to end at `expected_end`.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time) {
        self.pool.finish(job, expected_end);
        self.has_news = true;
    }

    /// The jobs that the last pass left waiting, oldest first.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.backlog.iter().map(|waiting| waiting.job)
    }

    pub(crate) fn running_jobs(&mut self) -> Vec<JobId> {
        self.pool.running().iter().map(|running| running.job).collect()
    }

    /// Starts every job that the discipline lets start. It never asks for another pass.
    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        if !std::mem::take(&mut self.has_news) {
            return None;
        }
        let started = &mut decisions.started;
        self.admit_arrivals(now, started);
        let Self { backlog, pool, timeline, .. } = self;
        while let Some(head) = (pool.free() > Cores(0)).then(|| backlog.head(pool.room())).flatten()
        {
            if head.cores <= pool.free() {
                backlog.remove(head.job);
                pool.start(head, now, started);
                continue;
            }
            match self.discipline {
                Discipline::Fcfs => {}
                Discipline::Easy | Discipline::Slurm => {
                    easy::backfill(head, backlog, pool, now, started)
                }
                Discipline::Conservative => conservative::backfill(
                    backlog,
                    pool,
                    timeline.get_or_insert_default(),
                    now,
                    started,
                ),
            }
            break;
        }
        None
    }

    fn admit_arrivals(&mut self, now: Time, started: &mut Vec<Waiting>) {
        if self.arrived.is_empty() {
            return;
        }
        self.arrived.sort_unstable_by_key(|waiting| waiting.job);
        for &waiting in &self.arrived {
            if self.backlog.load.jobs == 0
                && waiting.cores <= self.pool.free()
                && !self.pool.is_held(&waiting)
            {
                self.pool.start(waiting, now, started);
            } else {
                self.backlog.insert(waiting, self.pool.is_capped(waiting.job));
            }
        }
        self.arrived.clear();
        self.arrived_load = Load::default();
    }

    /// Starts a waiting job at once, if stopping some of `victims` makes room. The first go first.
    pub(crate) fn start_by_evicting(
        &mut self,
        job: JobId,
        victims: &[JobId],
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        let mut near = self.backlog.iter_from(job).take(1).chain(&self.arrived);
        let Some(&waiting) = near.find(|waiting| waiting.job == job) else { return false };
        drop(near);
        let mut free = self.pool.free();
        let held: FxHashMap<JobId, Running> =
            self.pool.running().iter().map(|running| (running.job, *running)).collect();
        let mut chosen = Vec::new();
        for running in victims.iter().filter_map(|victim| held.get(victim)) {
            if free < waiting.cores {
                free += running.cores;
                chosen.push(running);
            }
        }
        if free < waiting.cores {
            return false;
        }
        // A later victim may have made an earlier one needless.
        for running in chosen.into_iter().rev() {
            if free - running.cores >= waiting.cores {
                free -= running.cores;
            } else {
                self.pool.finish(running.job, running.end);
                decisions.stopped.push((running.job, Stop::Requeue));
            }
        }
        self.remove(job);
        self.pool.start(waiting, now, &mut decisions.started);
        true
    }

    pub(crate) fn claimants(&mut self, who: Claimants<'_>, now: Time) -> Vec<JobId> {
        reclaim::claimants(&self.backlog, &mut self.pool, self.discipline, who, now)
    }

    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        let wait = match job.cores() - self.pool.free() {
            Cores(0) => Span::ZERO,
            lacking => {
                (self.pool.running().time_to_free(lacking, now).0 - now).max(Span::from_micros(1))
            }
        };
        wait.max(self.pool.lent_to(job).map_or(Span::ZERO, |lent| lent.wait_for(job.cores(), now)))
    }

    pub(crate) fn reason(&self, job: JobId) -> Option<Reason> {
        let waiting = self.backlog.iter_from(job).next().filter(|waiting| waiting.job == job)?;
        let text = "room in the limit on cores for guests".into();
        self.pool.is_held(waiting).then_some(Reason { text, other: None })
    }

    pub(crate) fn waiter(&self, job: Job<'_>) -> Waiter {
        Waiter { cores: job.cores(), is_capped: self.pool.is_capped(job.id()), ..Waiter::default() }
    }

    pub(crate) fn cause(&self, waiter: &Waiter) -> Cause {
        if waiter.is_capped && waiter.cores > self.pool.room() {
            Cause::Sharing
        } else if waiter.cores > self.pool.free() {
            Cause::Capacity
        } else {
            Cause::Order
        }
    }

    /// A waiting job as a forecast sees it, unless the cap holds it.
    #[inline]
    fn size(&self, waiting: &Waiting) -> Option<Size> {
        let (Waiting { cores, duration, .. }, is_capped) =
            (*waiting, self.pool.is_capped(waiting.job));
        (!self.pool.is_held(waiting)).then_some(Size {
            cores,
            gpus: 0,
            duration,
            may_fit: true,
            is_capped,
        })
    }
}

impl View for PoolQueue {
    #[inline]
    fn running(&mut self, site: &Site, now: Time) -> Status {
        let (free, running_work) = (self.pool.free(), self.pool.work_left(now));
        Status { free, running_work, ..Status::of_idle(site, now) }
    }

    #[inline]
    fn queued(&self) -> Load {
        let mut load = self.backlog.load;
        load.add(self.arrived_load);
        load
    }

    #[inline]
    fn is_selective(&self) -> bool {
        self.pool.lent().is_some_and(|lent| lent.queued.jobs > 0)
    }

    #[inline]
    fn lent(&self) -> Option<Lent> {
        self.pool.lent()
    }

    fn has_news(&self) -> bool {
        self.has_news
    }

    fn waiting(&self) -> impl Iterator<Item = Size> {
        self.backlog.iter().take(DEPTH).filter_map(|waiting| self.size(waiting))
    }

    fn arrivals(&self) -> usize {
        self.arrived.len()
    }

    fn arrival(&self, index: usize) -> Option<Size> {
        self.size(self.arrived.get(index)?)
    }

    fn time_to_free(&mut self, lacking: Cores, now: Time) -> Option<(Time, Cores)> {
        Some(self.pool.running().time_to_free(lacking, now)).filter(|found| found.0 < Time::NEVER)
    }
}
