//! What a scheduler may do with pilots.

use super::call::{Decision, Engine};
use super::context::{Context, Scheduling};
use crate::guests::{Lease, PilotCount};
use crate::model::{Cores, Job, JobId, SiteId, Time};

/// Pilots: guests that hold cores for their home, and run its jobs on them.
///
/// A pilot asks for what one of its home's jobs asks for, and is named by that job's id. Its host's
/// scheduler queues it, tells the home of its [room](Self::take_pilot_news), and
/// [admits](Self::admit_to_pilot) the jobs that the home then offers. It leaves as its [`Lease`] says.
/// If it loses its cores, the jobs inside it lose theirs.
impl<M, T> Context<'_, Scheduling, M, T> {
    /// Whether this site may send `job` to `host`, and a pilot there could run it if it had the cores. The
    /// job must ask for no more than the pilot does, be of its partition there, and count against the same limits.
    pub fn suits_pilot(&self, job: Job<'_>, pilot: JobId, host: SiteId) -> bool {
        job.fits_inside(self.job(pilot), self.world.site(host))
            && self.roster().fits(job, host)
            && self.may_offer(job, host)
    }

    /// Whether a pilot at `host` can run several jobs at once.
    pub fn is_divisible_pilot(&self, pilot: JobId, host: SiteId) -> bool {
        self.job(pilot).is_divisible_at(self.world.site(host))
    }

    /// Whether a pilot for another site's job could queue here: the job fits, this site lends to its
    /// home, and has neither the job nor a copy or a pilot of it.
    pub fn can_queue_pilot(&self, model: Job<'_>) -> bool {
        model.home() != self.here
            && !self.engine.hosts.is_taken(&self.engine.fed, self.here, model.id())
            && self.lends_to(model.home())
            && self.roster().fits(model, self.here)
    }

    /// Queues a pilot here, if it [can](Self::can_queue_pilot). It stands where `model` would, and is
    /// expected to run for the lease's `retire` plus the model's estimate, within the site's time limit for the model.
    pub fn queue_pilot(&mut self, model: Job<'_>, lease: Lease) {
        if self.can_queue_pilot(model) {
            let (pilots, admission) = self.engine.hosts.pilots();
            pilots.queue(&mut self.engine.fed, admission, self.here, model.id(), lease);
        }
    }

    /// Makes a pilot of the cores on which a guest runs here, so that its home keeps them when it ends.
    /// It does nothing for any other job.
    pub fn wrap_in_pilot(&mut self, job: JobId, lease: Lease) {
        if self.job(job).home() != self.here {
            self.engine.hosts.pilots().0.wrap(&mut self.engine.fed, self.here, job, lease);
        }
    }

    /// In [`admit`](crate::Scheduler::admit), gives the job that is offered room in one of its home's
    /// pilots, and says whether there was any. If it is then admitted, it starts without queueing.
    pub fn admit_to_pilot(&mut self, pilot: JobId) -> bool {
        let Decision::Admission(job, _) = self.decision else { return false };
        self.engine.hosts.pilots().0.assign(&self.engine.fed, self.here, job, pilot)
    }

    /// Ends a pilot here that runs and has no job.
    pub fn dismiss_pilot(&mut self, pilot: JobId) {
        let (pilots, admission) = self.engine.hosts.pilots();
        pilots.leave_if_idle(&mut self.engine.fed, admission, self.here, pilot, Time::NEVER);
    }

    /// Removes a home's pilots that still queue here.
    pub fn withdraw_pilots(&mut self, home: SiteId) {
        let (pilots, admission) = self.engine.hosts.pilots();
        pilots.withdraw_all(&mut self.engine.fed, admission, [self.here, home]);
    }

    /// How many pilots a home has here.
    pub fn count_pilots(&self, home: SiteId) -> PilotCount {
        self.engine.hosts.count_pilots(self.here, home)
    }

    /// The pilots here that have started, lost a job or left since the last call, each with the cores
    /// that it has for further jobs. [`on_change`](crate::Scheduler::on_change) is the place to call it.
    pub fn take_pilot_news(&mut self) -> Vec<(JobId, Cores)> {
        let Engine { fed, hosts, .. } = self.engine;
        hosts.pilots().0.take_news(fed, self.here)
    }
}
