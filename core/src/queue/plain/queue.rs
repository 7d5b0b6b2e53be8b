//! The three parts of a plain queue, and one pass over them.

use super::backlog::Backlog;
use super::plan::Sheet;
use super::pool::{Opening, Pool};
use super::running::Running;
use super::{conservative, easy};
use crate::model::{Cores, Discipline, JobId, Site, Span, Time};
use crate::queue::decisions::{Decisions, Stop, Waiting};
use crate::queue::status::Status;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Debug)]
pub(crate) struct PlainQueue {
    discipline: Discipline,
    /// Jobs that came since the last pass. Most start in it, and never enter the backlog's indexes.
    arrived: SmallVec<[Waiting; 1]>,
    backlog: Backlog,
    pool: Pool,
    opening: Opening,
    /// Only a conservative queue has one.
    sheet: Option<Box<Sheet>>,
}

impl PlainQueue {
    pub(crate) fn new(site: &Site) -> Self {
        Self {
            discipline: site.queue,
            arrived: SmallVec::new(),
            backlog: Backlog::new(site.queue != Discipline::Fcfs),
            pool: Pool::new(site.cores),
            opening: Opening::default(),
            sheet: None,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, waiting: Waiting) {
        self.arrived.push(waiting);
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        self.arrived.retain(|waiting| waiting.job != job);
        self.backlog.remove(job);
    }

    /// Frees the cores of a running job that was expected to end at `expected_end`.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time) {
        self.pool.finish(job, expected_end);
    }

    /// The jobs that the last pass left waiting, oldest first.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.backlog.iter().map(|waiting| waiting.job)
    }

    pub(crate) fn running_jobs(&mut self) -> impl Iterator<Item = JobId> {
        self.pool.running().iter().map(|running| running.job)
    }

    /// Starts every job that the discipline lets start, and adds them to `started`.
    pub(crate) fn pass(&mut self, now: Time, started: &mut Vec<Waiting>) {
        self.admit_arrivals(now, started);
        self.opening = Opening::default();
        while let Some(head) = self.backlog.head() {
            if head.cores <= self.pool.free() {
                self.backlog.remove(head.job);
                self.pool.start(head, now, started);
                continue;
            }
            match self.discipline {
                _ if self.pool.free() == Cores(0) => {}
                Discipline::Fcfs => {}
                Discipline::Easy | Discipline::Slurm => {
                    self.opening =
                        easy::backfill(head, &mut self.backlog, &mut self.pool, now, started)
                }
                Discipline::Conservative => {
                    let sheet = self.sheet.get_or_insert_default();
                    self.opening = conservative::backfill(
                        &mut self.backlog,
                        &mut self.pool,
                        sheet,
                        now,
                        started,
                    )
                }
            }
            break;
        }
    }

    fn admit_arrivals(&mut self, now: Time, started: &mut Vec<Waiting>) {
        if self.arrived.is_empty() {
            return;
        }
        self.arrived.sort_unstable_by_key(|waiting| waiting.job);
        for &waiting in &self.arrived {
            if self.backlog.count == 0 && waiting.cores <= self.pool.free() {
                self.pool.start(waiting, now, started);
            } else {
                self.backlog.insert(waiting);
            }
        }
        self.arrived.clear();
    }

    /// Starts a waiting job at once, if stopping some of `victims` makes room. The first go first.
    pub(crate) fn start_by_evicting(
        &mut self,
        job: JobId,
        victims: &[JobId],
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        let Some(waiting) =
            self.backlog.iter_from(job).next().copied().filter(|first| first.job == job)
        else {
            return false;
        };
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
        self.backlog.remove(job);
        self.pool.start(waiting, now, &mut decisions.started);
        true
    }

    pub(crate) fn wait_for_room(&mut self, cores: Cores, now: Time) -> Span {
        match cores - self.pool.free() {
            Cores(0) => Span::ZERO,
            lacking => self.pool.running().time_to_free(lacking, now).0 - now,
        }
    }

    /// The load as the last pass left it.
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        Status {
            free: self.pool.free(),
            queued_jobs: self.backlog.count,
            queued_cores: Cores(u32::try_from(self.backlog.cores).unwrap_or(u32::MAX)),
            queued_work: micros_to_seconds(self.backlog.core_micros),
            running_work: micros_to_seconds(self.pool.core_micros_left(now)),
            window_end: self.opening.until,
            spare: self.opening.spare,
            ..Status::of_idle(site, now)
        }
    }
}

fn micros_to_seconds(micros: u128) -> f64 {
    // Converting a u128 is a library call, and nearly every value is small.
    u64::try_from(micros).map_or_else(|_| huge_to_float(micros), |micros| micros as f64) / 1e6
}

#[cold]
#[inline(never)]
fn huge_to_float(micros: u128) -> f64 {
    micros as f64
}
