//! One site's cores and queue: FCFS, EASY or conservative backfilling.

mod backlog;
mod conservative;
mod plan;
mod running;
mod sorted;

use backlog::Backlog;
pub(crate) use backlog::Waiting;
use running::{Running, RunningJobs};

use crate::{Cores, Discipline, JobId, Site, Span, Status, Time};

/// The least share of its speed that a status shows, so that forecasts stay finite.
const LEAST_AVAILABILITY: f64 = 0.01;

#[derive(Debug)]
pub(crate) struct Queue {
    discipline: Discipline,
    free: Cores,
    /// Jobs that came since the last pass. Most start in it, and never enter the backlog's indexes.
    arrived: Vec<Waiting>,
    backlog: Backlog,
    running: RunningJobs,
    /// The sum over running jobs of cores times expected end, in microseconds.
    core_ends: u128,
    /// As of the last pass, a newcomer may pass the backlog if it ends by then or needs only those.
    opening: (Time, Cores),
}

impl Queue {
    pub(crate) fn new(site: &Site) -> Self {
        Self {
            discipline: site.queue,
            free: site.cores,
            arrived: Vec::new(),
            backlog: Backlog::new(site.queue != Discipline::Fcfs),
            running: RunningJobs::new(),
            core_ends: 0,
            opening: (Time::ZERO, Cores(0)),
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
        let running = self.running.remove(job, expected_end).expect("a job ended twice");
        self.free += running.cores;
        self.core_ends -= core_end(&running);
    }

    /// The jobs that the last pass left waiting, oldest first.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.backlog.iter().map(|waiting| waiting.job)
    }

    pub(crate) fn running_jobs(&mut self) -> impl Iterator<Item = JobId> {
        self.running.in_order().iter().map(|running| running.job)
    }

    /// Starts every job that the discipline lets start, and adds them to `started`.
    pub(crate) fn pass(&mut self, now: Time, started: &mut Vec<Waiting>) {
        self.admit_arrivals(now, started);
        self.opening = (Time::ZERO, Cores(0));
        while let Some(head) = self.backlog.head() {
            if head.cores <= self.free {
                self.backlog.remove(head.job);
                self.start(head, now, started);
                continue;
            }
            match self.discipline {
                _ if self.free == Cores(0) => {}
                Discipline::Fcfs => {}
                Discipline::Easy => self.backfill_behind(head, now, started),
                Discipline::Conservative => self.backfill_behind_all(now, started),
            }
            break;
        }
    }

    fn admit_arrivals(&mut self, now: Time, started: &mut Vec<Waiting>) {
        if self.arrived.is_empty() {
            return;
        }
        let mut arrived = std::mem::take(&mut self.arrived);
        arrived.sort_unstable_by_key(|waiting| waiting.job);
        for waiting in arrived.drain(..) {
            if self.backlog.count == 0 && waiting.cores <= self.free {
                self.start(waiting, now, started);
            } else {
                self.backlog.insert(waiting);
            }
        }
        self.arrived = arrived;
    }

    #[inline]
    fn start(&mut self, waiting: Waiting, now: Time, started: &mut Vec<Waiting>) {
        assert!(waiting.cores <= self.free, "a site was given more jobs than it has cores");
        let running =
            Running { end: now + waiting.duration, job: waiting.job, cores: waiting.cores };
        self.free -= running.cores;
        self.core_ends += core_end(&running);
        self.running.insert(running);
        started.push(waiting);
    }

    /// EASY: only the head has a reservation.
    fn backfill_behind(&mut self, head: Waiting, now: Time, started: &mut Vec<Waiting>) {
        let (shadow, mut spare) = self.running.in_order().time_to_free(head.cores - self.free, now);
        let window = shadow - now;
        let for_ever = Span::from_micros(u64::MAX);
        let mut from = head.job;
        while let Some(next) = self.backlog.first_that_fits(from, self.free, |cores| {
            if cores <= spare { for_ever } else { window }
        }) {
            if next.duration > window {
                spare -= next.cores;
            }
            self.backlog.remove(next.job);
            self.start(next, now, started);
            from = next.job;
        }
        self.opening = (shadow, spare);
    }

    /// The load as the last pass left it.
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        let mut busy = site.cores - self.free;
        let mut core_ends = self.core_ends;
        for overdue in self.running.in_order().iter().take_while(|running| running.end < now) {
            busy -= overdue.cores;
            core_ends -= core_end(overdue);
        }
        let running_micros = core_ends - u128::from(busy.0) * u128::from(now.as_micros());
        Status {
            as_of: now,
            cores: site.cores,
            free: self.free,
            queued_jobs: self.backlog.count,
            queued_cores: Cores(u32::try_from(self.backlog.cores).unwrap_or(u32::MAX)),
            queued_work: micros_to_seconds(self.backlog.core_micros),
            running_work: micros_to_seconds(running_micros),
            speed: site.speed * site.availability_at(now).max(LEAST_AVAILABILITY),
            price: site.price,
            window_end: self.opening.0,
            spare: self.opening.1,
        }
    }
}

fn core_end(running: &Running) -> u128 {
    u128::from(running.cores.0) * u128::from(running.end.as_micros())
}

fn micros_to_seconds(micros: u128) -> f64 {
    // Converting a u128 is a library call, and nearly every value is small.
    u64::try_from(micros).map_or_else(|_| micros as f64, |micros| micros as f64) / 1e6
}
