//! A site's load at one moment, and what can be forecast from it.

use super::guest_load::GuestLoad;
use super::node_load::NodeLoad;
use crate::model::{Cores, Job, Site, Span, Time};

/// A summary of a site's load, small enough to send. Forecasts use estimates and cost O(1).
///
/// For another site's job that [fits](Job::fits), they take the [terms](crate::Terms) of sharing into
/// account: the cap on guests, the job's slowdown, and the transfer of its input.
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
    pub(crate) guests: GuestLoad,
    pub(crate) nodes: NodeLoad,
}

/// The least share of its speed that a status shows, so that forecasts stay finite.
const LEAST_AVAILABILITY: f64 = 0.01;

impl Status {
    /// That of a site that has no jobs.
    #[inline]
    pub(super) fn of_idle(site: &Site, now: Time) -> Self {
        Self {
            as_of: now,
            cores: site.cores,
            free: site.cores,
            queued_jobs: 0,
            queued_cores: Cores(0),
            queued_work: 0.0,
            running_work: 0.0,
            speed: site.speed * site.availability_at(now).max(LEAST_AVAILABILITY),
            price: site.price,
            window_end: Time::ZERO,
            spare: Cores(0),
            guests: GuestLoad::NONE,
            nodes: NodeLoad::none(),
        }
    }

    /// How long the site is expected to take over `job`.
    #[inline]
    pub fn runtime(&self, job: Job<'_>) -> Span {
        let host = self.guests.host_of(job);
        self.at_its_speed(host.map_or(job.estimate(), |site| job.work_at(site, job.estimate())))
    }

    #[inline]
    fn at_its_speed(&self, work: Span) -> Span {
        if self.speed == 1.0 { work } else { work.mul_f64(1.0 / self.speed) }
    }

    /// The part of the [`runtime`](Self::runtime) of `job` that comes of its being away from home.
    #[inline]
    pub fn remote_penalty(&self, job: Job<'_>) -> Span {
        let host = self.guests.host_of(job);
        host.map_or(Span::ZERO, |_| self.runtime(job) - self.at_its_speed(job.estimate()))
    }

    /// How long the input of `job` is expected to take to the site. It is part of the expected wait.
    #[inline]
    pub fn transfer_time(&self, job: Job<'_>) -> Span {
        self.guests.transfer_time(job)
    }

    /// Whether `job`, arriving at `now`, would start at once, by backfilling if need be. A guest
    /// would still have to wait for its [input](Self::transfer_time).
    #[inline]
    pub fn starts_now(&self, job: Job<'_>, now: Time) -> bool {
        match self.guests.host_of(job) {
            None => self.has_room(job, job.cores(), now),
            Some(_) => {
                self.guests.wait_for_room(job).is_zero()
                    && self.has_room(job, job.cores() + self.guests.coming(), now)
            }
        }
    }

    /// Whether that many cores are to be had at once, for as long as `job` runs.
    #[inline]
    fn has_room(&self, job: Job<'_>, cores: Cores, now: Time) -> bool {
        cores <= self.free
            && (self.queued_jobs == 0
                || cores <= self.spare
                || now + self.runtime(job) <= self.window_end)
            && self.nodes.may_have_room(job)
    }

    /// How long `job`, arriving at `now`, is expected to wait behind the whole queue.
    ///
    /// Busy cores are taken to come free at an even pace. A job that must wait for more cores than
    /// are busy waits until the work before it is done. A job wider than the site waits
    /// [`Span::LIMIT`].
    #[inline]
    pub fn expected_wait(&self, job: Job<'_>, now: Time) -> Span {
        match self.guests.host_of(job) {
            None => self.wait_for_cores(job, job.cores(), now),
            // A guest stands by its submit time, so it loses no place while it waits outside the queue.
            Some(_) => self
                .wait_for_cores(job, job.cores() + self.guests.coming(), now)
                .max(self.guests.wait_for_room(job))
                .max(self.transfer_time(job)),
        }
    }

    #[inline]
    fn wait_for_cores(&self, job: Job<'_>, cores: Cores, now: Time) -> Span {
        if self.has_room(job, cores, now) {
            return Span::ZERO;
        }
        if job.cores() > self.cores {
            return Span::LIMIT;
        }
        let busy = self.cores - self.free;
        let lacking = (self.queued_cores + cores - self.free).max(Cores(1));
        let running = (self.running_work - busy.core_seconds(now - self.as_of)).max(0.0);
        let count = f64::from(busy.0.max(1));
        let mut seconds = 2.0 * running * f64::from(lacking.min(busy).0) / (count * (count + 1.0));
        if lacking > busy {
            seconds = seconds.max((running + self.queued_work) / f64::from(self.cores.0));
        }
        // Jobs that have outlived their estimates still hold their cores.
        Span::from_secs_f64(seconds.max(self.nodes.gpu_wait_s(job)).max(1.0))
    }

    /// The expected wait of `job` plus its [`runtime`](Self::runtime).
    #[inline]
    pub fn expected_turnaround(&self, job: Job<'_>, now: Time) -> Span {
        self.expected_wait(job, now) + self.runtime(job)
    }

    /// Counts `job` as having arrived at `now`, so that the same cores are not promised twice.
    pub fn add(&mut self, job: Job<'_>, now: Time) {
        let (runtime, starts_now) = (self.runtime(job), self.starts_now(job, now));
        if self.guests.host_of(job).is_some() {
            self.guests.add(job, runtime);
        }
        if starts_now {
            self.free -= job.cores();
            self.nodes.take_gpus(job.request().gpus);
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
        Self {
            free: self.cores,
            running_work: 0.0,
            guests: self.guests.idle(self.cores),
            nodes: NodeLoad::none(),
            ..self.without_queue()
        }
    }
}
