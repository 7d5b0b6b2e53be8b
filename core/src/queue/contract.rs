//! The contract of a site's queue.

use either::{Either, for_both};

use super::cluster::ClusterQueue;
use super::decisions::{Claimants, Decisions, Reason, Waiter};
use super::forecast::{Inbound, Status, View};
use super::policies::QueuePolicies;
use super::pool::PoolQueue;
use super::rental::Rental;
use crate::model::{
    Allocation, Cause, Discipline, Job, JobId, Report, Role, Site, SiteId, Span, Time, Usage, World,
};

/// Only a [pass](Self::pass) or an eviction starts a job, so reading a queue changes nothing.
///
/// A site that uses nothing of a cluster takes the fast path, which gives the same answers.
#[derive(Debug)]
pub(crate) struct Queue {
    form: Either<Box<PoolQueue>, Box<ClusterQueue>>,
    rental: Option<Box<Rental>>,
}

impl Queue {
    pub(crate) fn new(world: &World, id: SiteId, policies: QueuePolicies) -> Self {
        let site = world.site(id);
        let is_simple = match site.queue {
            Discipline::Fcfs | Discipline::Easy => true,
            Discipline::Conservative => site.cap().is_none(),
            Discipline::Slurm => false,
        };
        let form = if site.cluster.is_none() && policies.leave_a_pool_alone() && is_simple {
            Either::Left(Box::new(PoolQueue::new(id, site)))
        } else {
            Either::Right(Box::new(ClusterQueue::new(world, id, policies)))
        };
        Self { form, rental: Rental::new(site, world.warm_up()).map(Box::new) }
    }

    #[inline]
    fn cluster(&self) -> Option<&ClusterQueue> {
        self.form.as_ref().right().map(Box::as_ref)
    }

    /// Whether it only ever starts jobs, at once, and asks for no pass.
    pub(crate) fn is_plain(&self) -> bool {
        self.cluster().is_none() && self.rental.is_none()
    }

    /// Adds a job that fits the site, and has been free to run since `eligible`.
    #[inline]
    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, eligible: Time, now: Time) {
        match &mut self.form {
            Either::Left(pool) => pool.push(job, duration),
            Either::Right(cluster) => cluster.push(job, duration, eligible, now),
        }
    }

    pub(crate) fn withdraw(&mut self, job: JobId, now: Time) {
        match &mut self.form {
            Either::Left(pool) => pool.withdraw(job),
            Either::Right(cluster) => cluster.withdraw(job, now),
        }
    }

    /// Tells the predictor of a job that has run to its end, before it is [finished](Self::finish).
    #[inline]
    pub(crate) fn learn_from(&mut self, job: JobId, now: Time) {
        if let Either::Right(cluster) = &mut self.form {
            cluster.learn_from(job, now);
        }
    }

    /// Frees what a running job holds.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time, now: Time) {
        if let Some(rental) = &mut self.rental {
            rental.release(job, now);
        }
        match &mut self.form {
            Either::Left(pool) => pool.finish(job, expected_end),
            Either::Right(cluster) => cluster.finish(job, now),
        }
    }

    /// What a job that has just stopped held, at a site that has a cluster. Only records need its nodes listed.
    #[inline]
    pub(crate) fn take_allocation(&mut self, job: JobId, lists_nodes: bool) -> Option<Allocation> {
        self.form.as_mut().right()?.take_allocation(job, lists_nodes)
    }

    /// Whether a drain or a reservation has closed a node that a job was given at `since`.
    pub(crate) fn has_closed(&self, job: JobId, since: Time, now: Time) -> bool {
        self.cluster().is_some_and(|cluster| cluster.has_closed(job, since, now))
    }

    /// Starts every job that may start. Gives a time at which another pass is due even if nothing happens.
    #[inline]
    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        let next = for_both!(&mut self.form, queue => queue.pass(now, decisions));
        if self.rental.is_some() {
            self.rent(decisions, now);
        }
        next
    }

    /// Has an elastic site's nodes follow what its queue has decided.
    #[cold]
    fn rent(&mut self, decisions: &Decisions, now: Time) {
        let Some(mut rental) = self.rental.take() else { return };
        decisions.stopped.iter().for_each(|&(job, _)| rental.release(job, now));
        for started in &decisions.started {
            rental.take(started.job, started.cores, self.allocation(started.job), now);
        }
        self.rental = Some(rental);
    }

    /// When a job that has been given its cores can use them, which at an elastic site is once they are up.
    #[inline]
    pub(crate) fn ready(&self, job: JobId, now: Time) -> Time {
        self.rental
            .as_ref()
            .and_then(|rental| rental.ready(job))
            .map_or(now, |ready| ready.max(now))
    }

    /// What an elastic site has rented, once the run is over.
    pub(crate) fn close_rental(&mut self) -> Option<Usage> {
        self.rental.as_mut().map(|rental| rental.close())
    }

    #[inline]
    fn with_boot(&mut self, status: Status) -> Status {
        self.rental.as_mut().map_or(status, |rental| status.with_boot(rental.warm(status.as_of)))
    }

    /// Starts a waiting job, if stopping some of `victims` makes room. The first go first, and none is
    /// stopped in vain.
    pub(crate) fn start_by_evicting(
        &mut self,
        job: JobId,
        victims: &[JobId],
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        let has_started = for_both!(&mut self.form, queue => queue.start_by_evicting(job, victims, now, decisions));
        self.rent(decisions, now);
        has_started
    }

    /// The jobs that the last pass left waiting, in their order.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.form.as_ref().map_either(|pool| pool.waiting_jobs(), |cluster| cluster.waiting_jobs())
    }

    /// In order of their expected ends, and then of their ids.
    pub(crate) fn running_jobs(&mut self) -> Vec<JobId> {
        for_both!(&mut self.form, queue => queue.running_jobs())
    }

    #[inline]
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        let status = for_both!(&mut self.form, queue => queue.status(site, now));
        self.with_boot(status)
    }

    /// The load as guests meet it, on the nodes that are open to them and under the cap.
    #[inline]
    pub(crate) fn status_for_guests(
        &mut self,
        site: &Site,
        inbound: &Inbound,
        now: Time,
    ) -> Status {
        let status =
            for_both!(&mut self.form, queue => queue.status_for_guests(site, inbound, now));
        self.with_boot(status)
    }

    /// The load as one job that fits meets it at the back of the queue. A guest comes with those that are
    /// `inbound`.
    #[inline]
    pub(crate) fn status_for(
        &mut self,
        site: &Site,
        job: Job<'_>,
        inbound: Option<&Inbound>,
        now: Time,
    ) -> Status {
        let status = match &mut self.form {
            Either::Left(pool) => pool.status_for(site, (job, inbound), Span::ZERO, now),
            Either::Right(cluster) => cluster.status_for((job, inbound), now),
        };
        self.with_boot(status)
    }

    /// Whether the status for guests speaks for a guest that fits: it may use all the nodes that are open to
    /// guests, and nothing but the cap limits it. This depends on no load.
    #[inline]
    pub(crate) fn treats_as_any_guest(&mut self, job: Job<'_>) -> bool {
        self.form.as_mut().right().is_none_or(|cluster| cluster.treats_as_any_guest(job))
    }

    /// The first few of the site's own jobs that are due and would start were there no guests, in their order.
    pub(crate) fn claimants(&mut self, who: Claimants<'_>, now: Time) -> Vec<JobId> {
        for_both!(&mut self.form, queue => queue.claimants(who, now))
    }

    /// How long until a job that fits would have room, a guest also under the cap, if no other job waited and the running ones ended
    /// by their estimates. Those that have outlived theirs are given a second.
    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        let wait = for_both!(&mut self.form, queue => queue.wait_for_room(job, now));
        if wait.is_zero() { wait } else { wait.max(Span::from_secs(1)) }
    }

    /// What a running job holds, at a site that has a cluster.
    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        self.cluster()?.allocation(job)
    }

    /// Why a job waits, where there is more to say than that the cores are busy.
    pub(crate) fn reason(&mut self, job: JobId, now: Time) -> Option<Reason> {
        self.form.as_mut().either(|pool| pool.reason(job), |cluster| cluster.reason(job, now))
    }

    /// What decides why a job in the queue waits.
    pub(crate) fn waiter(&mut self, job: Job<'_>, now: Time) -> Waiter {
        self.form.as_mut().either(|pool| pool.waiter(job), |cluster| cluster.waiter(job, now))
    }

    /// Why the last pass left such jobs waiting.
    pub(crate) fn cause(&mut self, waiter: &Waiter, now: Time) -> Cause {
        self.form.as_mut().either(|pool| pool.cause(waiter), |cluster| cluster.cause(waiter, now))
    }

    /// How often a waiting job or a reservation has been looked at, in a queue that is no pool.
    pub(crate) fn looks(&self) -> u64 {
        self.cluster().map_or(0, ClusterQueue::looks)
    }

    /// The role of its policy whose code was running when the run stopped.
    pub(crate) fn active_role(&self) -> Option<Role> {
        self.cluster()?.policies().active()
    }

    /// Adds the metrics of its policies.
    pub(crate) fn report(&mut self, report: &mut Report) {
        if let Either::Right(cluster) = &mut self.form {
            cluster.report(report);
        }
    }
}
