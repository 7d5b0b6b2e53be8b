//! One simulation and how it ended.

use std::sync::Arc;

use gridweave_core::{Detail, Metrics, RunError, Span};
use serde::{Deserialize, Serialize};

use crate::scenario::RunResults;

/// What the engine gave. All runs that cannot differ share one.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Simulated {
    pub(super) metrics: Metrics,
    pub(super) detail: Option<Arc<Detail>>,
    pub(super) warnings: Vec<String>,
    pub(super) used_randomness: bool,
}

pub(super) type Simulation = Result<Simulated, RunFailure>;

/// What one trial gave.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    /// As `gridweave run` prints them.
    pub(crate) results: RunResults,
    /// For charts, if the trial asked for it.
    pub(crate) detail: Option<Arc<Detail>>,
    pub(crate) warnings: Vec<String>,
}

/// A run, or why it failed.
pub(crate) type Attempt = Result<Run, RunFailure>;

/// Why a run gave no results. A file keeps only its text.
#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) enum RunFailure {
    /// The engine refused the policies, or stopped the run.
    #[error(transparent)]
    Engine(Arc<RunError>),
    #[error("it panicked: {0}")]
    Panicked(String),
    #[error("it did not end within {0}; --timeout allows more")]
    TimedOut(Span),
    /// It failed in a shard, in these words.
    #[error("{0}")]
    Recorded(String),
}

impl From<String> for RunFailure {
    fn from(text: String) -> Self {
        Self::Recorded(text)
    }
}

impl From<RunFailure> for String {
    fn from(failure: RunFailure) -> Self {
        failure.to_string()
    }
}

impl Run {
    pub(super) fn has_sites(&self, count: usize) -> bool {
        self.results.metrics.sites.len() == count
    }
}
