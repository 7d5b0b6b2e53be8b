//! The one way from a queue's jobs to its status and its forecasts.

use super::guest_load::GuestLoad;
use super::status::Status;
use crate::model::{Cores, Discipline, Job, Site, Span, Time};

/// How many waiting jobs a forecast looks at one by one.
pub(crate) const DEPTH: usize = 256;

/// Some jobs: their number, their cores or GPUs, and the sum of those times each job's microseconds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    pub(crate) jobs: u32,
    pub(crate) units: u64,
    pub(crate) micros: u128,
}

impl Load {
    #[inline]
    pub(crate) fn of(units: u32, micros: u64) -> Self {
        Self { jobs: 1, units: units.into(), micros: u128::from(units) * u128::from(micros) }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.jobs += other.jobs;
        self.units += other.units;
        self.micros += other.micros;
    }

    #[inline]
    pub(crate) fn remove(&mut self, other: Self) {
        self.jobs -= other.jobs;
        self.units -= other.units;
        self.micros -= other.micros;
    }

    /// What is left at `now`, if the microseconds are those of the jobs' ends and none is past.
    pub(crate) fn left_at(self, now: Time) -> Self {
        Self { micros: self.micros - u128::from(self.units) * u128::from(now.as_micros()), ..self }
    }

    #[inline]
    pub(crate) fn seconds(self) -> f64 {
        // Converting a u128 is a library call, and nearly every value is small.
        let huge = |_| (self.micros >> 32) as f64 * (1u64 << 32) as f64;
        u64::try_from(self.micros).map_or_else(huge, |micros| micros as f64) / 1e6
    }
}

/// A waiting job, as a forecast sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Size {
    pub(crate) cores: Cores,
    pub(crate) gpus: u32,
    pub(crate) duration: Span,
    /// False if it lacks room whatever the number of free cores.
    pub(crate) may_fit: bool,
}

/// A queue, or the part of it that one job competes with.
pub(crate) trait View {
    /// Its cores and its running jobs, with nothing of the queue.
    fn running(&mut self, site: &Site, now: Time) -> Status;

    /// All its waiting jobs.
    fn queued(&self) -> Load;

    /// Whether a job has come, gone or ended since the last pass.
    fn has_news(&self) -> bool;

    /// The first of the jobs that the last pass left waiting, in their order.
    fn waiting(&self) -> impl Iterator<Item = Size>;

    /// How many jobs have come since.
    fn arrivals(&self) -> usize;

    /// One of those, in the order of their coming, unless it competes for nothing here.
    fn arrival(&self, index: usize) -> Option<Size>;

    /// When `lacking` more cores are expected to be free, and how many beyond those are free by then.
    /// A job that has outlived its estimate is taken to end `now`.
    fn time_to_free(&mut self, lacking: Cores, now: Time) -> Option<(Time, Cores)>;

    /// The load now. Reading it makes no pass, so the jobs that the pass of this instant is expected to
    /// start are counted as running.
    #[inline]
    fn status(&mut self, site: &Site, now: Time) -> Status {
        let (mut status, mut queued) = (self.running(site, now), self.queued());
        if queued.jobs > 0 && status.free > Cores(0) {
            foresee_pass(self, site.queue, &mut status, &mut queued);
        }
        status.queued_jobs = queued.jobs;
        status.queued_cores = Cores(u32::try_from(queued.units).unwrap_or(u32::MAX));
        status.queued_work = queued.seconds();
        status
    }

    /// How long a job would wait at the back of the queue, if something other than a lack of cores keeps it
    /// out for at `least` so long.
    fn expected_wait(
        &mut self,
        site: &Site,
        (job, guests): (Job<'_>, GuestLoad),
        least: Span,
        now: Time,
    ) -> Span {
        let status = Status { guests, ..self.status(site, now) };
        status.forecast(job, now, least, |lacking| Some(self.time_to_free(lacking, now)?.0 - now))
    }
}

/// Moves the jobs that are about to start from `queued` to `status`, and sets the backfill window.
fn foresee_pass<V: View + ?Sized>(
    view: &mut V,
    discipline: Discipline,
    status: &mut Status,
    queued: &mut Load,
) {
    let now = status.as_of;
    let mut start = |status: &mut Status, job: Size| {
        let starts = job.may_fit
            && status.lets_pass(job.cores, now + job.duration)
            && status.take(job.cores, job.gpus, now + job.duration);
        if starts {
            queued.remove(Load::of(job.cores.0, job.duration.as_micros()));
        }
        starts
    };
    let protect = |view: &mut V, status: &mut Status, first: Size| {
        let window = match (discipline, first.cores - status.free) {
            (Discipline::Fcfs, _) => None,
            // No reservation begins before the first running job ends.
            (Discipline::Conservative, _) => {
                view.time_to_free(Cores(1), now).map(|(end, _)| (end, Cores(0)))
            }
            (_, Cores(0)) => Some((now, status.free - first.cores)),
            (_, lacking) => view.time_to_free(lacking, now),
        };
        (status.window_end, status.spare) = window.unwrap_or_default();
    };
    status.window_end = Time::NEVER;
    let has_news = view.has_news();
    let first = view.waiting().take(DEPTH).find(|&job| !has_news || !start(status, job));
    first.inspect(|&first| protect(view, status, first));
    for index in 0..view.arrivals().min(DEPTH) {
        let Some(job) = view.arrival(index) else { continue };
        if !start(status, job) && status.window_end == Time::NEVER {
            protect(view, status, job);
        }
    }
    if view.arrivals() <= DEPTH {
        return;
    }
    // The rest of a burst is taken as one job.
    if status.window_end == Time::NEVER && queued.units <= status.free.0.into() {
        status.free -= Cores(queued.units as u32);
        status.running_work += std::mem::take(queued).seconds();
    } else {
        (status.window_end, status.spare) = (Time::ZERO, Cores(0));
    }
}
