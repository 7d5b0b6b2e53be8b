//! A site's queue, of either kind.

use either::Either;

use super::decisions::{Decisions, Reason, Waiting};
use super::queue_policy::QueuePolicy;
use super::status::Status;
use crate::model::{Allocation, Discipline, Job, JobId, Site, Span, Time, World};
use crate::queue::cluster::ClusterQueue;
use crate::queue::plain::PlainQueue;

/// A site that uses nothing of a cluster pays for nothing of one.
#[derive(Debug)]
pub(crate) enum Queue {
    Plain(Box<PlainQueue>),
    Cluster(Box<ClusterQueue>),
}

impl Queue {
    /// With no `order`, jobs stand in order of submission.
    pub(crate) fn new(world: &World, site: &Site, order: Option<Box<dyn QueuePolicy>>) -> Self {
        if site.cluster.is_none() && order.is_none() && site.queue != Discipline::Slurm {
            Self::Plain(Box::new(PlainQueue::new(site)))
        } else {
            Self::Cluster(Box::new(ClusterQueue::new(world, site, order)))
        }
    }

    /// Whether a policy that reads the site's load brings its pass forward.
    #[inline]
    pub(crate) fn is_settled_by_reading(&self) -> bool {
        matches!(self, Self::Plain(_))
    }

    /// Adds a job that fits the site, and has been free to run since `eligible`.
    #[inline]
    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, eligible: Time, now: Time) {
        match self {
            Self::Plain(queue) => {
                queue.push(Waiting { job: job.id(), cores: job.cores(), duration })
            }
            Self::Cluster(queue) => queue.push(job, duration, eligible, now),
        }
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        match self {
            Self::Plain(queue) => queue.withdraw(job),
            Self::Cluster(queue) => queue.withdraw(job),
        }
    }

    /// Frees what a running job holds.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time, now: Time) {
        match self {
            Self::Plain(queue) => queue.finish(job, expected_end),
            Self::Cluster(queue) => queue.finish(job, now),
        }
    }

    /// What a job that has just stopped held, at a site that has a cluster.
    #[inline]
    pub(crate) fn take_allocation(&mut self, job: JobId) -> Option<Allocation> {
        match self {
            Self::Plain(_) => None,
            Self::Cluster(queue) => queue.take_allocation(job),
        }
    }

    /// Whether a drain or a reservation has closed a node that a job was given at `since`.
    pub(crate) fn has_closed(&self, job: JobId, since: Time, now: Time) -> bool {
        matches!(self, Self::Cluster(queue) if queue.has_closed(job, since, now))
    }

    /// Starts every job that may start. Gives a time at which another pass is due even if nothing happens.
    #[inline]
    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        match self {
            Self::Plain(queue) => {
                queue.pass(now, &mut decisions.started);
                None
            }
            Self::Cluster(queue) => queue.pass(now, decisions),
        }
    }

    /// Starts a job that a pass has left waiting, if stopping some of `victims` makes room. The first
    /// go first, and none is stopped in vain.
    pub(crate) fn start_by_evicting(
        &mut self,
        job: JobId,
        victims: &[JobId],
        now: Time,
        decisions: &mut Decisions,
    ) -> bool {
        match self {
            Self::Plain(queue) => queue.start_by_evicting(job, victims, now, decisions),
            Self::Cluster(queue) => queue.start_by_evicting(job, victims, now, decisions),
        }
    }

    /// The jobs that the last pass left waiting, in their order.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        match self {
            Self::Plain(queue) => Either::Left(queue.waiting_jobs()),
            Self::Cluster(queue) => Either::Right(queue.waiting_jobs()),
        }
    }

    pub(crate) fn running_jobs(&mut self) -> Vec<JobId> {
        match self {
            Self::Plain(queue) => queue.running_jobs().collect(),
            Self::Cluster(queue) => queue.running_jobs(),
        }
    }

    #[inline]
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        match self {
            Self::Plain(queue) => queue.status(site, now),
            Self::Cluster(queue) => queue.status(now),
        }
    }

    /// How long a job that fits would wait, where the queue knows better than its status.
    #[inline]
    pub(crate) fn expected_wait(&mut self, job: Job<'_>, now: Time) -> Option<Span> {
        match self {
            Self::Plain(_) => None,
            Self::Cluster(queue) => Some(queue.expected_wait(job, now)),
        }
    }

    /// How long until a job that fits would have room, if no other job waited and the running ones ended
    /// by their estimates.
    pub(crate) fn wait_for_room(&mut self, job: Job<'_>, now: Time) -> Span {
        match self {
            Self::Plain(queue) => queue.wait_for_room(job.cores(), now),
            Self::Cluster(queue) => queue.wait_for_room(job, now),
        }
    }

    /// What a running job holds, at a site that has a cluster.
    pub(crate) fn allocation(&self, job: JobId) -> Option<Allocation> {
        match self {
            Self::Plain(_) => None,
            Self::Cluster(queue) => queue.allocation(job),
        }
    }

    /// Why a job waits, where there is more to say than that the cores are busy.
    pub(crate) fn reason(&mut self, job: JobId, now: Time) -> Option<Reason> {
        match self {
            Self::Plain(_) => None,
            Self::Cluster(queue) => queue.reason(job, now),
        }
    }

    /// Whether the code of its queue policy was running when the run stopped.
    pub(crate) fn is_in_policy(&self) -> bool {
        match self {
            Self::Plain(_) => false,
            Self::Cluster(queue) => queue.is_in_policy(),
        }
    }
}
