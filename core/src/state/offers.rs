//! What a site hears back when it offers a job.

use crate::model::SiteId;
use crate::queue::Status;

/// A site's answer to the offer of a job.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The site that the job was offered to.
    pub site: SiteId,
    /// What it said.
    pub verdict: Verdict,
    /// Its load just after it decided, as it advertises it. None if it was not reached.
    pub status: Option<Status>,
}

/// Whether a site took a job, and if not, why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The job is in its queue, or running.
    Accepted,
    /// Its scheduler said no.
    Declined,
    /// It is a free rider, or its discovery policy or a filter does not lend to the job's home.
    NotLending,
    /// It lacks the cores or the tags, or the terms of sharing keep the job from it.
    Unfit,
    /// No answer came.
    Unreachable,
    /// A filter of the job's own site forbade the offer, so it was never sent.
    Withheld,
}
