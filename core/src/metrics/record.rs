//! What became of one job.

use crate::model::{Bytes, Cores, Ending, JobId, SiteId, Span, Time};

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

/// What a job held in its last attempt, at a site that has a cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The index of its partition in the site's cluster.
    pub partition: Option<usize>,
    /// The indexes of its nodes in the site's cluster, in order.
    pub nodes: Vec<usize>,
    /// Its cores, which on whole nodes are more than it asked for.
    pub cores: Cores,
    /// Its GPUs.
    pub gpus: u32,
    /// Its memory, on the nodes that count it.
    pub memory: Bytes,
}
