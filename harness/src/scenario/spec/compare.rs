//! A scenario's `[compare]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::values::is_default;
use crate::input::{OneOrMore, one_or_many};
use crate::scenario::measure::Measure;

/// What `compare` runs on this scenario. Its flags of the same names override these.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Compare")]
pub(crate) struct CompareTable {
    /// The schedulers to compare, or "all".
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) scheduler: Vec<String>,
    /// The discovery policies to compare, or "all".
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) discovery: Vec<String>,
    /// The mutex policies to compare, or "all".
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) mutex: Vec<String>,
    /// The queue orders to compare, or "all".
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) priority: Vec<String>,
    /// How many seeds to run, counting up from the scenario's.
    pub(crate) seeds: Option<NonZeroU32>,
    /// Into how many spans of time the jobs are split, to rank within each.
    pub(crate) periods: Option<u32>,
    /// What to rank by.
    pub(crate) rank_by: Option<Measure>,
    /// What differences are taken from: "alone", "pooled" or one of the combinations.
    pub(crate) baseline: Option<String>,
    /// How long one run may take, by the wall clock.
    pub(crate) timeout: Option<Span>,
    /// Lists of values to try: for `load`, for any key, as in `network.latency`, or for a parameter,
    /// as in `random-k.k = [2, 4]`.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sweep: BTreeMap<String, Value>,
}
