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
    pub(crate) fn of_idle(site: &Site, now: Time) -> Self {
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
            && (self.queued_jobs == 0 || self.lets_pass(cores, now + self.runtime(job)))
            && self.nodes.may_have_room(job)
    }

    /// Whether a job of that many cores that ends at `end` would delay no protected job.
    #[inline]
    pub(super) fn lets_pass(&self, cores: Cores, end: Time) -> bool {
        cores <= self.spare || end <= self.window_end
    }

    /// Counts that many cores and GPUs as busy until `end`, if they are free.
    #[inline]
    pub(super) fn take(&mut self, cores: Cores, gpus: u32, end: Time) -> bool {
        let are_free = cores <= self.free && self.nodes.take_gpus(gpus);
        if are_free {
            self.free -= cores;
            if end > self.window_end {
                self.spare -= cores;
            }
            self.running_work += cores.core_seconds(end - self.as_of);
        }
        are_free
    }

    /// How long `job`, arriving at `now`, is expected to wait: until its cores come free, and then for
    /// as long as all the site's cores take over the queued work.
    ///
    /// Busy cores are taken to come free at an even pace. A job wider than the site waits
    /// [`Span::LIMIT`].
    #[inline]
    pub fn expected_wait(&self, job: Job<'_>, now: Time) -> Span {
        if job.cores() > self.cores {
            return Span::LIMIT;
        }
        self.forecast(job, now, Span::ZERO, |_| None)
    }

    /// The same, with what only the site itself knows: the `least` that the job waits for room, and how
    /// soon a number of cores come free.
    #[inline]
    pub(super) fn forecast(
        &self,
        job: Job<'_>,
        now: Time,
        least: Span,
        time_to_free: impl FnOnce(Cores) -> Option<Span>,
    ) -> Span {
        // A guest stands by its submit time, so it loses no place while it waits outside the queue.
        let (cores, outside) = match self.guests.host_of(job) {
            None => (job.cores(), Span::ZERO),
            Some(_) => (
                job.cores() + self.guests.coming(),
                self.guests.wait_for_room(job).max(self.transfer_time(job)),
            ),
        };

        if least.is_zero() && self.has_room(job, cores, now) {
            return outside;
        }
        let until_free = match cores - self.free {
            Cores(0) => 0.0,
            lacking => time_to_free(lacking)
                .map_or_else(|| self.seconds_to_free(lacking, now), Span::as_secs_f64),
        };
        // Jobs that have outlived their estimates still hold their cores.
        let is_short = cores > self.free || !least.is_zero();
        let until_room = until_free.max(least.as_secs_f64()).max(is_short.into());
        let seconds = until_room + self.queued_work / f64::from(self.cores.0);
        let seconds = seconds.max(self.nodes.gpu_wait_s(job)).max(1.0);
        Span::from_secs_f64(seconds).max(outside).min(Span::LIMIT)
    }

    /// The time until `lacking` of the busy cores are free, if they come free at an even pace.
    #[inline]
    fn seconds_to_free(&self, lacking: Cores, now: Time) -> f64 {
        let busy = self.cores - self.free;
        let running = (self.running_work - busy.core_seconds(now - self.as_of)).max(0.0);
        let count = f64::from(busy.0.max(1));
        2.0 * running * f64::from(lacking.min(busy).0) / (count * (count + 1.0))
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
        if !starts_now || !self.take(job.cores(), job.request().gpus, now + runtime) {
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
