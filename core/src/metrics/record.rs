//! What became of one job.

use crate::model::{Allocation, Attempt, Ending, Job, JobId, SiteId, Span, Time};

/// A job's last attempt, and its totals over all attempts.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct JobRecord {
    /// The job.
    pub job: JobId,
    /// How it ended.
    pub ending: Ending,
    /// Where it last ran, or was rejected.
    pub site: SiteId,
    /// When it last started; the same as `end` if it was rejected.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// How long it waited for its locks.
    pub lock_wait: Span,
    /// How long it waited for its input to reach other sites.
    pub transfer_wait: Span,
    /// How often it was submitted again after a crash or a failure.
    pub resubmissions: u32,
    /// What all its attempts were billed.
    pub cost: f64,
    /// How often a site took its cores back for another job.
    pub evictions: u32,
    /// How much of its earlier attempts' time [checkpoints](crate::Checkpoint) saved. That is no part of its wait.
    pub saved: Span,
}

impl JobRecord {
    /// From the submission of `job`, whose record this is, to its last start, less what checkpoints saved.
    #[inline]
    pub fn wait(&self, job: Job<'_>) -> Span {
        self.start - job.submit() - self.saved
    }

    /// How long its last attempt took, with what checkpoints saved of the others.
    #[inline]
    pub fn runtime(&self) -> Span {
        self.end - self.start + self.saved
    }
}

/// An attempt after which its job was submitted again.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EarlierAttempt {
    /// The job.
    pub job: JobId,
    /// Where and when it ran, and how that ended.
    pub attempt: Attempt,
    /// What it held, if the site has a cluster.
    pub allocation: Option<Allocation>,
}

/// A part of an attempt in which the job had lent its cores to another, and made no progress.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suspension {
    /// The job.
    pub job: JobId,
    /// When it was suspended.
    pub start: Time,
    /// When it went on, or was stopped for good.
    pub end: Time,
}
