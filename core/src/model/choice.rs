//! A policy by name, as a world can hold it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A policy's name, and the parameters that differ from its defaults. It is looked up when a run begins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// Its name in the catalog.
    #[serde(rename = "type")]
    pub name: String,
    /// Its parameters.
    #[serde(flatten)]
    pub parameters: Map<String, Value>,
}

impl Choice {
    /// The policy of that name, with its defaults.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), parameters: Map::new() }
    }
}
