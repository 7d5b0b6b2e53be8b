//! A scenario's `[compare]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::{Role, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::values::is_default;
use crate::scenario::measure::Measure;

/// What `compare` runs on this scenario. Its flags of the same names override these.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Compare")]
pub(crate) struct CompareTable {
    /// The names to compare, under a key for each role.
    #[serde(flatten, skip_deserializing)]
    #[schemars(skip)]
    pub(crate) policies: BTreeMap<Role, Vec<String>>,
    /// How many seeds to run, counting up from the scenario's.
    pub(crate) seeds: Option<NonZeroU32>,
    /// Into how many spans of time the jobs are split, to rank within each.
    pub(crate) periods: Option<u32>,
    /// What to rank by.
    pub(crate) rank_by: Option<Measure>,
    /// What differences are taken from: "alone", "pooled", "omniscient" or one of the combinations.
    pub(crate) baseline: Option<String>,
    /// How long one run may take, by the wall clock.
    pub(crate) timeout: Option<Span>,
    /// Lists of values to try: for `load`, for any key, as in `network.latency`, or for a parameter,
    /// as in `random-k.k = [2, 4]`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sweep: BTreeMap<String, Value>,
}
