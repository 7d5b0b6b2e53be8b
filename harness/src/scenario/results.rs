//! What `run` prints, and `compare` for each of its runs.

use gridweave_core::Metrics;
use serde::{Deserialize, Serialize};

use super::loaded::Scenario;
use super::spec::is_default;
use super::workload::RecordedWaits;

/// The engine's metrics, with what only the scenario knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunResults {
    #[serde(flatten)]
    pub(crate) metrics: Metrics,
    pub(crate) load_factor: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recorded_wait_s: Option<RecordedWaits>,
    /// See [`Scenario::tied_jobs`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tied_jobs: u64,
}

impl RunResults {
    /// Recorded waits are left out at another load, of which they say nothing.
    pub(crate) fn new(
        scenario: &Scenario,
        load_factor: f64,
        metrics: Metrics,
        tied_jobs: u64,
    ) -> Self {
        let recorded_wait_s = scenario.recorded_waits().filter(|_| load_factor == 1.0).cloned();
        Self { metrics, load_factor, recorded_wait_s, tied_jobs }
    }
}
