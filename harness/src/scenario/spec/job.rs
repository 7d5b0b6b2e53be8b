//! `[[job]]` tables.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gridweave_core::{Bytes, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{LicensesKey, MemoryKey, Name, is_default, licenses};
use crate::input::{OneOrMore, one_or_many};

/// One job.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JobTable {
    /// What results call it; by default its number among the `[[job]]` tables, from 1.
    pub(crate) id: Option<Name>,
    /// The site where it is submitted. It may be left out if there is only one.
    pub(crate) site: Option<Name>,
    /// When it is submitted; at time 0 by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) submit: Span,
    /// How long it really runs at speed 1.
    pub(crate) runtime: Span,
    /// The cores that it needs; 1 by default.
    pub(crate) cores: Option<NonZeroU32>,
    /// How long its user expects it to run; the runtime by default.
    pub(crate) estimate: Option<Span>,
    /// The time by which it should have ended, on the same clock as `submit`.
    pub(crate) deadline: Option<Span>,
    /// The resources that it must hold alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) locks: Vec<String>,
    /// The tags that a site must have to run it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tags: Vec<String>,
    /// The kind of service that it asks for.
    pub(crate) service: Option<String>,
    /// Who submitted it.
    pub(crate) user: Option<String>,
    /// The nodes over which its cores and GPUs are spread evenly; any number by default.
    pub(crate) nodes: Option<NonZeroU32>,
    /// Whether they may be spread unevenly over those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) uneven: bool,
    /// Its memory: a size for the whole job, `all` of its nodes', or a table with `per_core` or `per_node`.
    pub(crate) memory: Option<MemoryKey>,
    /// Its GPUs, on all its nodes together.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) gpus: u32,
    /// The type that those must have.
    pub(crate) gpu_type: Option<String>,
    /// In its place, how many must be of each type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) gpu_types: BTreeMap<String, u32>,
    /// Whether it shares its nodes with no other job.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) exclusive: bool,
    /// Whether it shares them only with its user's jobs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) exclusive_user: bool,
    /// Whether it may share its cores, in a partition that leaves that to its jobs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) oversubscribe: bool,
    /// Nodes of its home that it must have, such as `n[1-2]`.
    pub(crate) named_nodes: Option<String>,
    /// Nodes of its home that it must not have.
    pub(crate) excluded_nodes: Option<String>,
    /// The tags that each of its nodes must have. Of those in an inner list, one is enough.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) features: Vec<OneOrMore<String>>,
    /// The partitions of its home that it may run in.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<String>")]
    pub(crate) partition: Vec<String>,
    /// The account that it is charged to.
    pub(crate) account: Option<String>,
    /// Its quality of service at home.
    pub(crate) qos: Option<String>,
    /// The reservation of its home that it runs in.
    pub(crate) reservation: Option<String>,
    /// The seats that it takes: names such as `matlab` and `abaqus:4`, or a table of seats by name.
    #[serde(default, deserialize_with = "licenses", skip_serializing_if = "is_default")]
    #[schemars(with = "LicensesKey")]
    pub(crate) licenses: BTreeMap<String, u32>,
    /// What `multifactor` takes off its priority.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) nice: i32,
    /// Whether the queue `slurm` plans it for its partition's time limit, or for a year.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) no_time_limit: bool,
    /// The shortest time limit that it accepts under the queue `slurm`.
    pub(crate) min_time: Option<Span>,
    /// Whether it ends when it is preempted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) no_requeue: bool,
    /// Whether it may leave home; as its home's terms of sharing decide by default.
    pub(crate) movable: Option<bool>,
    /// The input that must reach another site before it queues there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) data: Bytes,
    /// The ids of the jobs that must complete first. With `afterany:` before an id that job need only
    /// end, and with `after:` only start.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
    #[schemars(with = "OneOrMore<Name>")]
    pub(crate) after: Vec<Name>,
    /// It is held until then, on the same clock as `submit`.
    pub(crate) not_before: Option<Span>,
    /// The array that it is a task of.
    pub(crate) array: Option<Name>,
    /// The heterogeneous job that it is a part of. The parts start together.
    pub(crate) heterogeneous: Option<Name>,
    /// How many tasks of its array may be under way at once.
    pub(crate) throttle: Option<NonZeroU32>,
}
