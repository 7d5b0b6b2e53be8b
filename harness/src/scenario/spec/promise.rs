//! The table `[promise]`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a study predicted of this scenario. `validate` holds a later log against it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PromiseTable {
    /// The scenario of the sites without the change, relative to this file.
    pub(crate) today: PathBuf,
    /// The change in the mean wait: -0.3 is 30% less waiting.
    pub(crate) change: f64,
    /// The range that the study gave for that change.
    pub(crate) interval: Option<[f64; 2]>,
    /// The mean wait of `today` over the one that its logs recorded; 1 by default.
    pub(crate) model_ratio: Option<f64>,
}
