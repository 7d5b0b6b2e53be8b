//! What a scheduler asks Discovery, and what it is told.

use crate::model::{JobId, SiteId};
use crate::queue::Status;

/// A site that Discovery proposes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The site.
    pub site: SiteId,
    /// How highly Discovery thinks of it, from 0 to 1; 1 by default.
    pub weight: f64,
    /// Its load, if Discovery has heard. [`Status::as_of`] gives the age. The engine takes it out if it does not
    /// speak for the job, which has nodes, a partition or limits of its own there: [probe](crate::Context::probe) it.
    pub status: Option<Status>,
}

impl Candidate {
    /// A site of which nothing more is known.
    #[inline]
    pub fn new(site: SiteId) -> Self {
        Self { site, weight: 1.0, status: None }
    }

    /// The candidate with that load.
    #[inline]
    pub fn with_status(self, status: Status) -> Self {
        Self { status: Some(status), ..self }
    }

    /// The candidate with that weight.
    #[inline]
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

/// A scheduler's question to Discovery. It can be kept, or put in a timer, until it is answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Query {
    pub(super) job: Option<JobId>,
    pub(crate) site: SiteId,
    pub(super) ticket: u32,
    pub(super) round: u32,
    pub(super) wants_busy: bool,
    /// Which discovery policy of a chain is asked.
    pub(crate) policy: u8,
}

impl Query {
    /// The job that needs a site, or none if the scheduler asks for peers in general.
    #[inline]
    pub fn job(self) -> Option<JobId> {
        self.job
    }

    /// Whether the scheduler has no use for a site that is known to have no waiting jobs.
    #[inline]
    pub fn wants_busy(self) -> bool {
        self.wants_busy
    }

    /// How many searches for this job have just come to nothing. A policy that can widen its
    /// search does so as this grows.
    #[inline]
    pub fn round(self) -> u32 {
        self.round
    }
}
