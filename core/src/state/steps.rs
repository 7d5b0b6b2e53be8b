//! The calls that are due within an instant.

use super::query::Query;
use crate::model::{JobId, SiteId};

/// A call that one policy's action has made due at another, or at itself, in this same instant.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    /// The job holds its locks, and its scheduler is to hear of it.
    Ready(JobId),
    Ask(Query),
    Choose {
        job: JobId,
        ticket: u32,
        list: usize,
    },
    Peers {
        site: SiteId,
        list: usize,
    },
    Started {
        job: JobId,
        site: SiteId,
    },
    /// The job has stopped running or was rejected, and its home is to hear of it.
    Ended(JobId),
}
