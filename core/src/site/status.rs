//! A site's load at one moment, and what can be forecast from it.

use crate::model::{Cores, Job, Span, Time};

/// A summary of a site's load, small enough to send. Forecasts use estimates and cost O(1).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// When it was taken.
    pub as_of: Time,
    /// All the site's cores.
    pub cores: Cores,
    /// The cores that run nothing.
    pub free: Cores,
    /// How many jobs wait in its queue.
    pub queued_jobs: u32,
    /// The cores that those jobs need.
    pub queued_cores: Cores,
    /// The core-seconds that those jobs are expected to take there.
    pub queued_work: f64,
    /// The core-seconds that its running jobs are expected to take from `as_of` on.
    pub running_work: f64,
    /// Its speed times its availability at `as_of`; never zero.
    pub speed: f64,
    /// Its list price of a core-hour.
    pub price: f64,
    /// A job may pass the queue if it ends by this time...
    pub(crate) window_end: Time,
    /// ...or needs no more than these cores.
    pub(crate) spare: Cores,
}

impl Status {
    /// How long the site is expected to take over `job`.
    #[inline]
    pub fn runtime(&self, job: Job<'_>) -> Span {
        if self.speed == 1.0 { job.estimate() } else { job.estimate().mul_f64(1.0 / self.speed) }
    }

    /// Whether `job`, arriving at `now`, would start at once, by backfilling if need be.
    #[inline]
    pub fn starts_now(&self, job: Job<'_>, now: Time) -> bool {
        job.cores() <= self.free
            && (self.queued_jobs == 0
                || job.cores() <= self.spare
                || now + self.runtime(job) <= self.window_end)
    }

    /// How long `job`, arriving at `now`, is expected to wait behind the whole queue.
    ///
    /// Busy cores are taken to come free at an even pace. A job that must wait for more cores than
    /// are busy waits until the work before it is done. A job wider than the site waits
    /// [`Span::LIMIT`].
    #[inline]
    pub fn expected_wait(&self, job: Job<'_>, now: Time) -> Span {
        if self.starts_now(job, now) {
            return Span::ZERO;
        }
        if job.cores() > self.cores {
            return Span::LIMIT;
        }
        let busy = self.cores - self.free;
        let lacking = (self.queued_cores + job.cores() - self.free).max(Cores(1));
        let running = (self.running_work - busy.core_seconds(now - self.as_of)).max(0.0);
        let count = f64::from(busy.0.max(1));
        let mut seconds = 2.0 * running * f64::from(lacking.min(busy).0) / (count * (count + 1.0));
        if lacking > busy {
            seconds = seconds.max((running + self.queued_work) / f64::from(self.cores.0));
        }
        // Jobs that have outlived their estimates still hold their cores.
        Span::from_secs_f64(seconds.max(1.0))
    }

    /// The expected wait of `job` plus its [`runtime`](Self::runtime).
    #[inline]
    pub fn expected_turnaround(&self, job: Job<'_>, now: Time) -> Span {
        self.expected_wait(job, now) + self.runtime(job)
    }

    /// Counts `job` as having arrived at `now`, so that the same cores are not promised twice.
    pub fn add(&mut self, job: Job<'_>, now: Time) {
        let runtime = self.runtime(job);
        if self.starts_now(job, now) {
            self.free -= job.cores();
            if now + runtime > self.window_end {
                self.spare -= job.cores();
            }
            self.running_work += job.cores().core_seconds(now + runtime - self.as_of);
        } else {
            self.queued_jobs += 1;
            self.queued_cores += job.cores();
            self.queued_work += job.cores().core_seconds(runtime);
        }
    }

    /// The same site with an empty queue. [`add`](Self::add) its jobs in turn to forecast each.
    pub fn without_queue(self) -> Self {
        Self {
            queued_jobs: 0,
            queued_cores: Cores(0),
            queued_work: 0.0,
            window_end: Time::ZERO,
            spare: Cores(0),
            ..self
        }
    }

    /// The same site with nothing to do.
    pub(crate) fn idle(self) -> Self {
        Self { free: self.cores, running_work: 0.0, ..self.without_queue() }
    }
}
