//! A scenario's `[compare]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::{Discipline, Role, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::values::is_default;
use crate::input::{OneOrMore, did_you_mean, one_or_many, quoted};
use crate::scenario::measure::Measure;

const QUEUES: [Discipline; 4] =
    [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative, Discipline::Slurm];

/// What `compare` runs on this scenario. Its flags of the same names override these.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Compare")]
pub(crate) struct CompareTable {
    /// The names to compare, under a key for each role.
    #[serde(flatten, skip_deserializing)]
    #[schemars(skip)]
    pub(crate) policies: BTreeMap<Role, Vec<String>>,
    /// The queues to compare, or "all".
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) queue: Vec<String>,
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

/// The queues that these names, or `all`, stand for: each once, and in their order.
pub(crate) fn queues_named(names: &[String]) -> Result<Vec<Discipline>, String> {
    let mut queues = Vec::new();
    for name in names.iter().map(|name| name.trim()) {
        let is_meant = |queue: &Discipline| name == "all" || name == queue.to_string();
        if !QUEUES.iter().any(is_meant) {
            let advice = did_you_mean(name, QUEUES.map(|queue| queue.to_string()));
            return Err(format!("unknown queue {}: {advice}", quoted(name)));
        }
        for queue in QUEUES.into_iter().filter(is_meant) {
            if !queues.contains(&queue) {
                queues.push(queue);
            }
        }
    }
    Ok(queues)
}
