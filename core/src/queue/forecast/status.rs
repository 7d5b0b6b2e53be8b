//! A site's load at one moment, and what can be forecast from it.

use std::num::NonZeroU32;

use super::node_load::NodeLoad;
use crate::model::{Cores, Job, Site, SiteId, Span, Time};

/// A summary of a site's load, small enough to send. Forecasts use estimates and cost O(1).
///
/// What a site [tells its peers](crate::Context::advertised_status) is what a guest can get. It describes a
/// machine of the cores that guests may have, whose work lasts as long as a guest would wait for it: under
/// the cap or behind the site's own jobs, whichever is longer. Forecasts for another site's job that
/// [fits](Job::fits) also count its slowdown and the transfer of its input.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// When it was taken.
    pub as_of: Time,
    /// All the site's cores or, for a guest, those that guests may have. It is at least 1.
    pub cores: Cores,
    /// Those of them that are to be had now.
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
    pub(crate) terms: GuestTerms,
    /// In the status for one job, how long the site knows it to wait for room.
    pub(crate) room_in: Span,
    pub(crate) nodes: NodeLoad,
    /// At an elastic site, a job that needs more than these cores waits so many seconds for nodes to boot.
    pub(crate) warm: Cores,
    pub(crate) boot_s: u32,
}

/// What a status needs to tell a guest's slowdown and transfer. It is small, since every status has one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct GuestTerms {
    /// The site's index plus 2, or 1 in a world with no terms. An absent status is stored as zero.
    site: NonZeroU32,
    /// The transfers on the busiest link into the site.
    transfers: u32,
}

impl GuestTerms {
    #[inline]
    pub(crate) fn new(site: Option<SiteId>, transfers: u32) -> Self {
        Self {
            site: NonZeroU32::MIN.saturating_add(site.map_or(0, |site| site.index() as u32 + 1)),
            transfers,
        }
    }

    /// The site, if the terms of sharing apply to `job` there.
    #[inline]
    fn host_of(&self, job: Job<'_>) -> Option<SiteId> {
        let index = self.site.get().checked_sub(2)?;
        Some(SiteId::new(index as usize)).filter(|&site| site != job.home())
    }
}

/// The `room_in` of a status that is for no job in particular.
const UNKNOWN: Span = Span::from_micros(u64::MAX);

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
            terms: GuestTerms::new(None, 0),
            room_in: UNKNOWN,
            nodes: NodeLoad::none(),
            warm: Cores(0),
            boot_s: 0,
        }
    }

    /// How long the site is expected to take over `job`.
    #[inline]
    pub fn runtime(&self, job: Job<'_>) -> Span {
        let host = self.terms.host_of(job);
        self.at_its_speed(host.map_or(job.estimate(), |site| job.work_at(site, job.estimate())))
    }

    #[inline]
    fn at_its_speed(&self, work: Span) -> Span {
        if self.speed == 1.0 { work } else { work.mul_f64(1.0 / self.speed) }
    }

    /// The part of the [`runtime`](Self::runtime) of `job` that comes of its being away from home.
    #[inline]
    pub fn remote_penalty(&self, job: Job<'_>) -> Span {
        let host = self.terms.host_of(job);
        host.map_or(Span::ZERO, |_| self.runtime(job) - self.at_its_speed(job.estimate()))
    }

    /// How long the input of `job` is expected to take to the site. It is part of the expected wait.
    #[inline]
    pub fn transfer_time(&self, job: Job<'_>) -> Span {
        // It is taken to share the busiest link all the way.
        let (host, sharers) = (self.terms.host_of(job), u64::from(self.terms.transfers) + 1);
        host.map_or(Span::ZERO, |site| (job.transfer_time(site) * sharers).min(Span::LIMIT))
    }

    /// How long `job` would wait for nodes to boot, at an elastic site. It is part of the expected wait.
    #[inline]
    pub fn boot_time(&self, job: Job<'_>) -> Span {
        if job.cores() > self.warm { Span::from_secs(self.boot_s.into()) } else { Span::ZERO }
    }

    pub(crate) fn with_boot(self, (warm, boot): (Cores, Span)) -> Self {
        Self { warm, boot_s: boot.as_secs_f64().ceil() as u32, ..self }
    }

    /// Whether `job`, arriving at `now`, would start at once, by backfilling if need be. A guest
    /// would still have to wait for its [input](Self::transfer_time), and any job for nodes to [boot](Self::boot_time).
    #[inline]
    pub fn starts_now(&self, job: Job<'_>, now: Time) -> bool {
        job.cores() <= self.free
            && (self.queued_jobs == 0 || self.lets_pass(job.cores(), now + self.runtime(job)))
            && self.nodes.may_have_room(job)
            && (self.room_in == UNKNOWN || self.room_in.is_zero())
            && !self.bars(job)
    }

    /// Whether `job` is another site's, and may not leave home.
    #[inline]
    fn bars(&self, job: Job<'_>) -> bool {
        self.terms.host_of(job).is_some() && !job.is_movable()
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
            self.warm -= cores;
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
        if job.cores() > self.cores || self.bars(job) {
            return Span::LIMIT;
        }
        // A guest stands by its submit time, so it loses no place while it waits for its input.
        let transfer = self.transfer_time(job);
        if self.starts_now(job, now) {
            return transfer + self.boot_time(job);
        }
        let lacking = job.cores() - self.free;
        let until_room = match self.room_in {
            UNKNOWN => self.seconds_to_free(lacking, now),
            known => known.as_secs_f64(),
        };
        // Jobs that have outlived their estimates still hold their cores.
        let is_short = lacking > Cores(0) || self.room_in != UNKNOWN && !self.room_in.is_zero();
        let seconds = until_room.max(is_short.into()) + self.queued_work / f64::from(self.cores.0);
        let seconds = seconds.max(self.nodes.gpu_wait_s(job)).max(1.0);
        Span::from_secs_f64(seconds).max(transfer).min(Span::LIMIT)
    }

    /// The status for one job, which has room after that long.
    #[inline]
    pub(super) fn with_room_in(self, room_in: Span) -> Self {
        Self { room_in, ..self }
    }

    /// The time until `lacking` of the busy cores are free.
    #[inline]
    pub(super) fn seconds_to_free(&self, lacking: Cores, now: Time) -> f64 {
        let busy = self.cores - self.free;
        let work = (self.running_work - busy.core_seconds(now - self.as_of)).max(0.0);
        Self::even_pace_s(work, busy, lacking)
    }

    /// The seconds until `lacking` of the `busy` cores are free, if they come free at an even pace and have
    /// that many core-seconds of `work` left.
    #[inline]
    pub(super) fn even_pace_s(work: f64, busy: Cores, lacking: Cores) -> f64 {
        let count = f64::from(busy.0.max(1));
        2.0 * work * f64::from(lacking.min(busy).0) / (count * (count + 1.0))
    }

    /// The expected wait of `job` plus its [`runtime`](Self::runtime).
    #[inline]
    pub fn expected_turnaround(&self, job: Job<'_>, now: Time) -> Span {
        self.expected_wait(job, now) + self.runtime(job)
    }

    /// Counts `job` as having arrived at `now`, so that the same cores are not promised twice.
    pub fn add(&mut self, job: Job<'_>, now: Time) {
        let (runtime, starts_now) = (self.runtime(job), self.starts_now(job, now));
        self.terms.transfers += u32::from(!self.transfer_time(job).is_zero());
        self.room_in = UNKNOWN;
        if !starts_now || !self.take(job.cores(), job.request().gpus, now + runtime) {
            self.queued_jobs += 1;
            self.queued_cores += job.cores();
            self.queued_work += job.cores().core_seconds(runtime);
        }
    }

    /// A load that has room for every job that `site` would [start at once](crate::Context::starts_now), as a
    /// cheap test before that one. A status does not show which nodes a cluster's queue waits for, so there
    /// the queue is left out.
    pub fn at_best(self, site: &Site) -> Self {
        if site.cluster.is_some() { self.without_queue() } else { self }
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
}
