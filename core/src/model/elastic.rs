//! Nodes that are rented, and the power that nodes draw.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::time::Span;

/// A site whose nodes start on demand, and are paid for while they are up. At a site that has only cores, each
/// core starts and stops by itself. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Elastic {
    /// How long a node takes to start. The job that it was started for waits that long.
    pub boot: Span,
    /// How long a node is idle before it stops.
    pub idle: Span,
}

/// The watts that one core or one GPU draws. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Power {
    /// A core that is up, and that no job holds.
    pub idle: f64,
    /// A core that a job holds.
    pub busy: f64,
    /// A GPU that is up, and that no job holds.
    pub gpu_idle: f64,
    /// A GPU that a job holds.
    pub gpu_busy: f64,
}

/// The seconds of a site's cores and of its GPUs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) core_s: f64,
    pub(crate) gpu_s: f64,
}

impl Power {
    const MOST_WATTS: f64 = 1e6;

    /// The energy of a site that was up for so long, and busy for a part of that.
    pub(crate) fn kwh(&self, up: Usage, busy: Usage) -> f64 {
        let cores = self.idle * (up.core_s - busy.core_s).max(0.0) + self.busy * busy.core_s;
        let gpus = self.gpu_idle * (up.gpu_s - busy.gpu_s).max(0.0) + self.gpu_busy * busy.gpu_s;
        (cores + gpus) / 3.6e6
    }

    /// What is wrong with it.
    pub(super) fn fault(&self) -> Option<String> {
        [
            ("idle", self.idle, "busy", self.busy),
            ("gpu_idle", self.gpu_idle, "gpu_busy", self.gpu_busy),
        ]
        .into_iter()
        .find_map(|(low, idle, high, busy)| {
            let most = Self::MOST_WATTS;
            let is_sound = 0.0 <= idle && idle <= busy && busy <= most;
            (!is_sound).then(|| {
                format!("needs 0 <= `{low}` <= `{high}` <= {most} watts, not {idle} and {busy}")
            })
        })
    }
}
