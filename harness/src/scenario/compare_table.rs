//! A scenario's `[compare]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::measure::Measure;

/// What `compare` runs on this scenario. Its flags of the same names override these.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Compare")]
pub(crate) struct CompareTable {
    /// The schedulers to compare, or "all".
    #[serde(deserialize_with = "names")]
    #[schemars(with = "Names")]
    pub(crate) scheduler: Vec<String>,
    /// The discovery policies to compare, or "all".
    #[serde(deserialize_with = "names")]
    #[schemars(with = "Names")]
    pub(crate) discovery: Vec<String>,
    /// The mutex policies to compare, or "all".
    #[serde(deserialize_with = "names")]
    #[schemars(with = "Names")]
    pub(crate) mutex: Vec<String>,
    /// How many seeds to run, counting up from the scenario's.
    pub(crate) seeds: Option<NonZeroU32>,
    /// What to rank by.
    pub(crate) rank_by: Option<Measure>,
    /// What differences are taken from: "alone", "pooled" or one of the combinations.
    pub(crate) baseline: Option<String>,
    /// How long one run may take, by the wall clock.
    pub(crate) timeout: Option<Span>,
    /// Lists of values to try: for `load`, or for a parameter, as in `random-k.k = [2, 4]`.
    pub(crate) sweep: BTreeMap<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a policy's name, a list of names or \"all\"")]
enum Names {
    One(String),
    Many(Vec<String>),
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match Names::deserialize(deserializer)? {
        Names::One(name) => vec![name],
        Names::Many(names) => names,
    })
}
