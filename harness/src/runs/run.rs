//! One simulation and how it ended.

use std::sync::Arc;

use gridweave_core::{Detail, RunError, Span};
use serde::{Deserialize, Serialize};

use super::breakdown::Breakdown;
use super::causes::Causes;
use super::pairing::{JobWaits, Pairing};
use super::timeline::Timeline;
use crate::scenario::RunResults;

/// What one trial gave.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    /// As `gridweave run` prints them.
    pub(crate) results: RunResults,
    /// For charts, if the trial asked for it.
    pub(crate) detail: Option<Arc<Detail>>,
    /// For a page, if the trial asked for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) timeline: Option<Arc<Timeline>>,
    pub(crate) warnings: Vec<String>,
    #[serde(default)]
    pub(crate) draws: Draws,
    /// If the trial asked for one, or if some job does not fit its home.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) breakdown: Option<Arc<Breakdown>>,
    /// If the trial asked for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) causes: Option<Arc<Causes>>,
    /// If the trial asked for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pairing: Option<Arc<Pairing>>,
    /// If the trial asked for them, or was paired with itself, so that other runs can be paired with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) waits: Option<Arc<JobWaits>>,
    /// As `run --jobs-out` writes it, if the trial asked for it.
    #[serde(skip)]
    pub(crate) jobs_file: Option<Arc<[u8]>>,
}

/// What the seed of a run decided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Draws {
    /// One run stands for every seed.
    Nothing,
    /// Only what happens to the jobs, such as a policy's choices or the network's jitter.
    Choices,
    /// When the jobs are submitted, too.
    Submissions,
    /// The jobs too. A shard that does not say is taken to be such.
    #[default]
    Jobs,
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
