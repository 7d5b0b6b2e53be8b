//! What became of one job.

use crate::model::{Ending, JobId, SiteId, Span, Time};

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
}
