//! A site's queue, of either kind.

use super::decisions::{Decisions, Reason, Waiting};
use super::queue_policy::QueuePolicy;
use super::status::Status;
use crate::metrics::Allocation;
use crate::model::{Job, JobId, Site, Span, Time, World};
use crate::site::plain::PlainQueue;

/// A site that uses nothing of a cluster pays for nothing of one.
#[derive(Debug)]
pub(crate) enum Queue {
    Plain(PlainQueue),
}

impl Queue {
    /// With no `order`, jobs stand in order of submission.
    pub(crate) fn new(_world: &World, site: &Site, _order: Option<Box<dyn QueuePolicy>>) -> Self {
        Self::Plain(PlainQueue::new(site))
    }

    /// Whether a policy that reads the site's load brings its pass forward.
    #[inline]
    pub(crate) fn is_settled_by_reading(&self) -> bool {
        true
    }

    /// Adds a job that fits the site, and has been free to run since `eligible`.
    #[inline]
    pub(crate) fn push(&mut self, job: Job<'_>, duration: Span, _eligible: Time, _now: Time) {
        let Self::Plain(queue) = self;
        queue.push(Waiting { job: job.id(), cores: job.cores(), duration });
    }

    pub(crate) fn withdraw(&mut self, job: JobId) {
        let Self::Plain(queue) = self;
        queue.withdraw(job);
    }

    /// Frees what a running job holds. A job that the queue itself stopped has been freed already.
    #[inline]
    pub(crate) fn finish(&mut self, job: JobId, expected_end: Time, _now: Time) {
        let Self::Plain(queue) = self;
        queue.finish(job, expected_end);
    }

    /// What a job that has just stopped held, at a site that has a cluster.
    #[inline]
    pub(crate) fn take_allocation(&mut self, _job: JobId) -> Option<Allocation> {
        None
    }

    /// Starts every job that may start. Gives a time at which another pass is due even if nothing happens.
    #[inline]
    pub(crate) fn pass(&mut self, now: Time, decisions: &mut Decisions) -> Option<Time> {
        let Self::Plain(queue) = self;
        queue.pass(now, &mut decisions.started);
        None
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
        let Self::Plain(queue) = self;
        queue.start_by_evicting(job, victims, now, decisions)
    }

    /// The jobs that the last pass left waiting, in their order.
    pub(crate) fn waiting_jobs(&self) -> impl DoubleEndedIterator<Item = JobId> {
        let Self::Plain(queue) = self;
        queue.waiting_jobs()
    }

    pub(crate) fn running_jobs(&mut self) -> Vec<JobId> {
        let Self::Plain(queue) = self;
        queue.running_jobs().collect()
    }

    #[inline]
    pub(crate) fn status(&mut self, site: &Site, now: Time) -> Status {
        let Self::Plain(queue) = self;
        queue.status(site, now)
    }

    /// How long a job that fits would wait, where the queue knows better than its status.
    #[inline]
    pub(crate) fn expected_wait(&mut self, _job: Job<'_>, _now: Time) -> Option<Span> {
        None
    }

    /// Why a job waits, where there is more to say than that the cores are busy.
    pub(crate) fn reason(&mut self, _job: JobId, _now: Time) -> Option<Reason> {
        None
    }

    /// Whether the code of its queue policy was running when the run stopped.
    pub(crate) fn is_in_policy(&self) -> bool {
        false
    }
}
