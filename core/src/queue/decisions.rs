//! What goes into a queue, and what comes out of a pass over it.

use smallvec::SmallVec;

use crate::model::{Cores, JobId, Span, Time};

/// A job as its queue sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Waiting {
    pub(crate) job: JobId,
    pub(crate) cores: Cores,
    /// How long it is expected to run at this site.
    pub(crate) duration: Span,
}

/// What a pass did. The jobs that it stopped made room for those that it started.
#[derive(Debug, Default)]
pub(crate) struct Decisions {
    /// Each with the cores that it holds, which on whole nodes are more than it asked for.
    pub(crate) started: Vec<Waiting>,
    pub(crate) stopped: Vec<(JobId, Stop)>,
    /// Running jobs that go on again, and then those that pause and keep their progress.
    pub(crate) resumed: Vec<JobId>,
    pub(crate) suspended: Vec<JobId>,
}

impl Decisions {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.started.clear();
        self.stopped.clear();
        self.resumed.clear();
        self.suspended.clear();
    }
}

/// Why a queue took a running job's cores away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// For another job. It is to be placed again.
    Requeue,
    /// For another job. It ends.
    Cancel,
    /// Its node went down.
    Outage,
}

/// Why a job has not started, in words that the name of another job may complete.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reason {
    pub(crate) text: String,
    pub(crate) other: Option<JobId>,
}

/// All that decides why a job waits in a queue. Jobs for which it is equal wait for the same cause at every
/// moment. What cannot matter at the site is zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Waiter {
    pub(super) cores: Cores,
    pub(super) is_capped: bool,
    /// Its class in each partition that it stands in, at a cluster.
    pub(super) classes: SmallVec<[u32; 2]>,
    pub(super) time_limit: Span,
    /// The end of the delay that follows its requeueing.
    pub(super) eligible: Time,
}

/// Which waiting jobs may take their place from guests.
#[derive(Clone, Copy)]
pub(crate) struct Claimants<'a> {
    /// Whether a job, waiting or running, is the site's own.
    pub(crate) is_own: &'a dyn Fn(JobId) -> bool,
    /// Whether one that is has waited long enough.
    pub(crate) is_due: &'a dyn Fn(JobId) -> bool,
}

/// How many of them a queue names at a time.
pub(super) const MOST_CLAIMANTS: usize = 16;
