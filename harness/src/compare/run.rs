//! One simulation within a comparison.

use std::sync::Arc;

use gridweave_core::{Detail, Metrics};
use serde::{Deserialize, Serialize};

use crate::scenario;

/// What the engine gave. All runs that cannot differ share one.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Simulated {
    pub(super) metrics: Metrics,
    pub(super) detail: Option<Arc<Detail>>,
    pub(super) warnings: Vec<String>,
    pub(super) used_randomness: bool,
}

/// One entry at one load factor and seed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    /// As `gridweave run` prints them.
    pub(crate) results: scenario::Results,
    /// For the report's charts, which show the first seed.
    pub(crate) detail: Option<Arc<Detail>>,
    pub(super) warnings: Vec<String>,
}

/// A run, or why it failed.
pub(crate) type Attempt = Result<Run, String>;

impl Run {
    pub(super) fn has_sites(&self, count: usize) -> bool {
        self.results.metrics.sites.len() == count
    }
}
