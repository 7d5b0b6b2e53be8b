//! The contract of a site's queue.

use either::{Either, for_both};

use super::cluster::ClusterQueue;
use super::decisions::{Claimants, Decisions, Reason};
use super::forecast::{Inbound, Status, View};
use super::policies::QueuePolicies;
use super::pool::PoolQueue;
use crate::model::{
    Allocation, Discipline, Job, JobId, Report, Role, Site, SiteId, Span, Time, World,
};

/// Only a [pass](Self::pass) or an eviction starts a job, so reading a queue changes nothing.
///
/// A site that uses nothing of a cluster takes the fast path, which gives the same answers.
#[derive(Debug)]
pub(crate) struct Queue(Either<Box<PoolQueue>, Box<ClusterQueue>>);

impl Queue {
    pub(crate) fn new(world: &World, id: SiteId, policies: QueuePolicies) -> Self {
        let site = world.site(id);
        let is_simple = match site.queue {
            Discipline::Fcfs | Discipline::Easy => true,
            Discipline::Conservative => site.cap().is_none(),
            Discipline::Slurm => false,
        };
        if site.cluster.is_none() && policies.leave_a_pool_alone() && is_simple {
            Self(Either::Left(Box::new(PoolQueue::new(id, site))))
        } else {
            Self(Either::Right(Box::new(ClusterQueue::new(world, id, policies))))
        }
    }

    #[inline]
    fn cluster(&self) -> Option<&ClusterQueue> {
        self.0.as_ref().right().map(Box::as_ref)
    }

    /// Adds a job that fits the site, and has been free to run since `eligible`.
    #[inline]
    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, eligible: Time, now: Time) {
        match &mut self.0 {
            Either::Left(pool) => pool.push(job, duration),
            Either::Right(cluster) => cluster.push(job, duration, eligible, now),
        }
    }

    pub(crate) fn withdraw(&mut self, job: JobId, now: Time) {
        match &mut self.0 {
            Either::Left(pool) => pool.withdraw(job),
            Either::Right(cluster) => cluster.withdraw(job, now),
        }
    }

    /// Tells the predictor of a job that has run to its end, before it is [finished](Self::finish).
    #[inline]
    pub(crate) fn learn_from(&mut self, job: JobId, now: Time) {
        if let Either::Right(cluster) = &mut self.0 {
            cluster.learn_from(job, now);
        }
    }

    /// Frees what a running job holds.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time, now: Time) {
        match &mut self.0 {
            Either::Left(pool) => pool.finish(job, expected_end),
            Either::Right(cluster) => cluster.finish(job, now),
        }
    }

    /// What a job that has just stopped held, at a site that has a cluster.
    #[inline]
    pub(crate) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        self.0.as_mut().right()?.take_allocation(job)
    }

    /// Whether a drain or a reservation has closed a node that a job was given at `since`.
    pub(crate) fn has_closed(&self, job: JobId, since: Time, now: Time) -> bool {
        self.cluster().is_some_and(|cluster| cluster.has_closed(job, since, now))
    }

    /// Starts every job that may start. Gives a time at which another pass is due even if nothing happens.
    #[inline]
    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        for_both!(&mut self.0, queue => queue.pass(now, decisions))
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
        for_both!(&mut self.0, queue => queue.start_by_evicting(job, victims, now, decisions))
    }

    /// The jobs that the last pass left waiting, in their order.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        self.0.as_ref().map_either(|pool| pool.waiting_jobs(), |cluster| cluster.waiting_jobs())
    }

    /// In order of their expected ends, and then of their ids.
    pub(crate) fn running_jobs(&mut self) -> Vec<JobId> {
        for_both!(&mut self.0, queue => queue.running_jobs())
    }

    #[inline]
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        for_both!(&mut self.0, queue => queue.status(site, now))
    }

    /// The load as guests meet it, on the nodes that are open to them and under the cap.
    #[inline]
    pub(crate) fn status_for_guests(
        &mut self,
        site: &Site,
        inbound: &Inbound,
        now: Time,
    ) -> Status {
        for_both!(&mut self.0, queue => queue.status_for_guests(site, inbound, now))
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
        match &mut self.0 {
            Either::Left(pool) => pool.status_for(site, (job, inbound), Span::ZERO, now),
            Either::Right(cluster) => cluster.status_for((job, inbound), now),
        }
    }

    /// Whether the status for guests speaks for a guest that fits: it may use all the nodes that are open to
    /// guests, and nothing but the cap limits it. This depends on no load.
    #[inline]
    pub(crate) fn treats_as_any_guest(&mut self, job: Job<'_>) -> bool {
        self.0.as_mut().right().is_none_or(|cluster| cluster.treats_as_any_guest(job))
    }

    /// The first few of the site's own jobs that are due and would start were there no guests, in their order.
    pub(crate) fn claimants(&mut self, who: Claimants<'_>, now: Time) -> Vec<JobId> {
        for_both!(&mut self.0, queue => queue.claimants(who, now))
    }

    /// How long until a job that fits would have room, a guest also under the cap, if no other job waited and the running ones ended
    /// by their estimates. Those that have outlived theirs are given a second.
    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        let wait = for_both!(&mut self.0, queue => queue.wait_for_room(job, now));
        if wait.is_zero() { wait } else { wait.max(Span::from_secs(1)) }
    }

    /// What a running job holds, at a site that has a cluster.
    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        self.cluster()?.allocation(job)
    }

    /// Why a job waits, where there is more to say than that the cores are busy.
    pub(crate) fn reason(&mut self, job: JobId, now: Time) -> Option<Reason> {
        self.0.as_ref().either(|pool| pool.reason(job), |cluster| cluster.reason(job, now))
    }

    /// The role of its policy whose code was running when the run stopped.
    pub(crate) fn active_role(&self) -> Option<Role> {
        self.cluster()?.policies().active()
    }

    /// Adds the metrics of its policies.
    pub(crate) fn report(&mut self, report: &mut Report) {
        if let Either::Right(cluster) = &mut self.0 {
            cluster.report(report);
        }
    }
}
