//! What `run` prints, and `compare` for each of its runs.

use gridweave_core::Metrics;
use serde::{Deserialize, Serialize};

use super::Scenario;

/// The engine's metrics, with what only the scenario knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunResults {
    #[serde(flatten)]
    pub(crate) metrics: Metrics,
    pub(crate) load_factor: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) recorded_wait_s: Option<RecordedWaits>,
}

/// The waits that the logs recorded, in seconds. Jobs of the warm-up are left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedWaits {
    /// How many jobs have one.
    pub(crate) jobs: u64,
    pub(crate) mean: f64,
    /// The mean by home site.
    pub(crate) sites: Vec<Option<f64>>,
}

impl RunResults {
    /// Recorded waits are left out at another load, of which they say nothing.
    pub(crate) fn new(scenario: &Scenario, load_factor: f64, metrics: Metrics) -> Self {
        let recorded_wait_s = scenario.recorded_waits().filter(|_| load_factor == 1.0).cloned();
        Self { metrics, load_factor, recorded_wait_s }
    }
}
