//! What a scheduler may do beyond placing a job at one site: copies, reclaiming and pilots.

use super::context::Context;
use super::marks::Scheduling;
use crate::model::{Cores, Job, JobId, SiteId, Span, Time};
use crate::moves::{copying, piloting, running};
use crate::state::Placement;
use crate::state::pilots::{Census, Lease};

/// One job in several queues, and taking cores back.
impl<M, T> Context<'_, Scheduling, M, T> {
    /// Lets a job of this site wait here, if it fits, and as a copy at each of `sites`. It runs
    /// wherever it first gets cores. In a method that gives a [`Placement`], return the result as it is.
    ///
    /// A copy that gets cores holds them while its host asks this site, which grants one start and
    /// revokes the other copies. [`on_accepted`](crate::Scheduler::on_accepted) tells of a grant, with
    /// no status. Each copy, refusal, request, grant and revocation is one message. While a host knows
    /// that it cannot reach this site, it keeps the copy out of its queue.
    ///
    /// - A site is skipped if the job does not [fit](crate::Roster::fits) it, if it has a copy already,
    ///   if it runs another scheduler, or if a filter forbids it. So a later call adds copies.
    /// - A host is asked to [`admit`](crate::Scheduler::admit) a copy, and shows it in its
    ///   [`queue`](Self::queue), but does not [hold](Self::holds) it and is not told when it is revoked.
    /// - Each copy needs the job's input, and counts against its host's cap on guests.
    /// - This site still holds the job. Placing it anywhere but [`Here`](Placement::Here) revokes the
    ///   copies. If it does not fit here and no copy is left, it is placed `Here`.
    ///
    /// It does nothing for a guest, or for a job that this site does not hold.
    pub fn replicate(&mut self, job: JobId, sites: impl IntoIterator<Item = SiteId>) -> Placement {
        if self.holds(job) && self.world.job(job).home() == self.here {
            let (lending, whole, here, now) =
                (self.lending, self.world.job(job), self.here, self.now());
            let sites = sites.into_iter().filter(|&host| lending.offers(here, whole, host, now));
            copying::replicate(self.state, job, sites);
        }
        Placement::Here
    }

    /// Starts a job of this site that waits in its queue, ahead of its turn, if evicting some of the
    /// running `guests` makes room. Gives whether it did.
    ///
    /// The first go first, and none is evicted in vain. An evicted job loses its work, and its home
    /// places it again.
    pub fn start_by_evicting(&mut self, job: JobId, guests: &[JobId]) -> bool {
        let is_own = |job: JobId| self.world.job(job).home() == self.here;
        let is_guest = |job: &JobId| self.state.jobs.was_submitted(*job) && !is_own(*job);
        let mut seen = rustc_hash::FxHashSet::default();
        let guests = guests.iter().copied().filter(|job| is_guest(job) && seen.insert(*job));
        let guests: Vec<JobId> = guests.collect();
        self.holds(job) && is_own(job) && running::displace(self.state, self.here, job, &guests)
    }

    /// How long until a job that fits would have room here, if no other job waited.
    pub(crate) fn wait_for_room(&mut self, job: Job<'_>) -> Span {
        running::settle_to_read(self.state, self.here);
        self.state.sites.queue(self.here).wait_for_room(job, self.state.now)
    }

    pub(crate) fn depends_on_others(&self, job: Job<'_>) -> bool {
        job.has_gate() && {
            let gate = &self.world.gates()[&job.id()];
            !gate.after.is_empty() || gate.throttle.is_some()
        }
    }

    pub(crate) fn is_array_task(&self, job: Job<'_>) -> bool {
        job.has_gate() && self.world.gates()[&job.id()].throttle.is_some()
    }
}

/// Pilots. Each is named by the job that it is modelled on.
impl<M, T> Context<'_, Scheduling, M, T> {
    /// Whether a pilot at `host` could run `job`, if it had the cores.
    pub(crate) fn suits_pilot(&self, job: Job<'_>, pilot: JobId, host: SiteId) -> bool {
        job.fits_inside(self.job(pilot), self.world.site(host))
            && self.roster().fits(job, host)
            && self.may_offer(job, host)
    }

    /// Whether a pilot at `host` can run several jobs at once.
    pub(crate) fn is_divisible_pilot(&self, pilot: JobId, host: SiteId) -> bool {
        self.job(pilot).is_divisible_at(self.world.site(host))
    }

    pub(crate) fn can_queue_pilot(&self, model: Job<'_>) -> bool {
        model.home() != self.here
            && !copying::is_taken(self.state, self.here, model.id())
            && self.lends_to(model.home())
            && self.roster().fits(model, self.here)
    }

    pub(crate) fn queue_pilot(&mut self, model: Job<'_>, lease: Lease) {
        if self.can_queue_pilot(model) {
            piloting::queue(self.state, self.here, model.id(), lease);
        }
    }

    /// Keeps the cores of a guest that runs here for its home, as a pilot.
    pub(crate) fn wrap_in_pilot(&mut self, job: JobId, lease: Lease) {
        if self.job(job).home() != self.here {
            piloting::wrap(self.state, self.here, job, lease);
        }
    }

    /// Has the job that is being admitted run in a pilot. Admit it if and only if this gives true.
    pub(crate) fn assign_to_pilot(&mut self, job: Job<'_>, pilot: JobId) -> bool {
        piloting::assign(self.state, self.here, job.id(), pilot)
    }

    /// Ends a pilot that runs and has no job.
    pub(crate) fn dismiss_pilot(&mut self, pilot: JobId) {
        piloting::leave_if_idle(self.state, self.here, pilot, Time::NEVER);
    }

    /// Removes a home's pilots that still queue here.
    pub(crate) fn withdraw_pilots(&mut self, home: SiteId) {
        let keys = self.state.pilots.of(self.here, home).map(|(&key, _)| key).collect();
        piloting::withdraw_all(self.state, keys);
    }

    pub(crate) fn count_pilots(&self, home: SiteId) -> Census {
        let mut census = Census::default();
        for (_, pilot) in self.state.pilots.of(self.here, home) {
            census.queued += u32::from(pilot.hold.is_none());
            census.idle += u32::from(pilot.hold.is_some() && pilot.jobs.is_empty());
        }
        census
    }

    /// The pilots here that have started, lost a job or left since the last call, with their room.
    pub(crate) fn take_pilot_news(&mut self) -> Vec<(JobId, Cores)> {
        let mut pilots = self.state.pilots.news.remove(&self.here).unwrap_or_default();
        pilots.sort_unstable();
        pilots.dedup();
        let room = |id| piloting::find(self.state, self.here, id).map(|p| p.room_at(self.now()));
        pilots.into_iter().map(|id| (id, room(id).unwrap_or_default())).collect()
    }
}
