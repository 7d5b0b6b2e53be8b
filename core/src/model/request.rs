//! What a job asks of a cluster besides its cores.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bytes::Bytes;
use super::defaults::is_default;
use super::ids::Cores;
use super::time::Span;

/// What a job asks for besides cores and time. Start from the default, and set the fields that differ.
///
/// A site with only cores ignores what concerns nodes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// The nodes over which its cores and GPUs are spread evenly. With none, its cores may be anywhere.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Option<u32>,
    /// Whether they may be spread unevenly, as with Slurm's `--ntasks` and `--gpus`: each of its `nodes`
    /// then needs only one core and, if it has as many GPUs as nodes, one GPU.
    #[serde(skip_serializing_if = "is_default")]
    pub uneven: bool,
    /// The cores that it asked for, where a log gives it more because it took whole nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<Cores>,
    /// Its memory. With none, it gets its partition's default.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Memory>,
    /// Its GPUs, on all its nodes together.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    /// How many of those must be of each type. The others may be of any.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_types: BTreeMap<String, u32>,
    /// Whether it shares its nodes with no other job.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: bool,
    /// Whether it shares them only with its user's jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive_user: bool,
    /// Whether it may share its cores, in a partition that leaves that to its jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub oversubscribe: bool,
    /// Nodes of its home that it must have. If it needs no more nodes than these, it runs on some of them.
    /// A name that the site lacks is ignored. A job that names nodes fits no other site.
    #[serde(skip_serializing_if = "is_default")]
    pub named_nodes: Vec<String>,
    /// Nodes of its home that it must not have.
    #[serde(skip_serializing_if = "is_default")]
    pub excluded_nodes: Vec<String>,
    /// Each of its nodes must have one tag from each of these lists. Slurm's `(a|b)&c` is
    /// `[[a, b], [c]]`.
    #[serde(skip_serializing_if = "is_default")]
    pub features: Vec<Vec<String>>,
    /// The partitions of its home that it may run in. With none, or elsewhere, the site chooses.
    #[serde(skip_serializing_if = "is_default")]
    pub partitions: Vec<String>,
    /// The account that it is charged to.
    #[serde(skip_serializing_if = "is_default")]
    pub account: Option<String>,
    /// Its quality of service at home.
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Option<String>,
    /// The reservation of its home that it runs in.
    #[serde(skip_serializing_if = "is_default")]
    pub reservation: Option<String>,
    /// The seats that it takes of each license. A license that the world does not have is ignored.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: BTreeMap<String, u32>,
    /// What `multifactor` takes off its priority.
    #[serde(skip_serializing_if = "is_default")]
    pub nice: i32,
    /// Whether it has no time limit of its own. The discipline `slurm` then plans it for its partition's
    /// limit, or for a year, whatever its estimate.
    #[serde(skip_serializing_if = "is_default")]
    pub no_time_limit: bool,
    /// The shortest time limit that it accepts. The discipline `slurm` starts it in a gap of that length.
    #[serde(skip_serializing_if = "is_default")]
    pub min_time: Option<Span>,
    /// Whether it ends, and does not start again, when it is preempted.
    #[serde(skip_serializing_if = "is_default")]
    pub no_requeue: bool,
    /// A number that the tasks of one array share. Slurm's passes take them as one entry of the queue.
    #[serde(skip_serializing_if = "is_default")]
    pub array: Option<u64>,
    /// A number that the parts of one heterogeneous job share. Those that wait in one queue start together.
    #[serde(skip_serializing_if = "is_default")]
    pub heterogeneous: Option<u64>,
    /// Whether it may leave home. With none, its home's terms of sharing decide.
    #[serde(skip_serializing_if = "is_default")]
    pub movable: Option<bool>,
    /// The input that must reach another site before it queues there.
    #[serde(skip_serializing_if = "is_default")]
    pub data: Bytes,
    /// Other columns of its log, such as its `name`, for policies to read. The engine ignores them.
    #[serde(skip_serializing_if = "is_default")]
    pub extra: BTreeMap<String, String>,
}

/// How a job asks for memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Memory {
    /// This much on all its nodes together.
    PerJob(Bytes),
    /// This much on each of its nodes.
    PerNode(Bytes),
    /// This much for each of its cores.
    PerCore(Bytes),
    /// All that each of its nodes has.
    All,
}

impl Request {
    /// The memory that a job of so many cores asks for on all its nodes together, if it names a size.
    pub fn total_memory(&self, cores: Cores) -> Option<Bytes> {
        let (each, count) = match self.memory? {
            Memory::PerCore(each) => (each, self.cores.unwrap_or(cores).0),
            Memory::PerNode(each) => (each, self.nodes.unwrap_or(1)),
            Memory::PerJob(all) => (all, 1),
            Memory::All => return None,
        };
        Some(Bytes(each.0.saturating_mul(count.into())))
    }

    /// That of a job that asks for nothing more.
    pub(crate) fn none() -> &'static Self {
        static NONE: std::sync::LazyLock<Request> = std::sync::LazyLock::new(Request::default);
        &NONE
    }

    /// The key whose value is out of range, and the range.
    pub(super) fn fault(&self) -> Option<(&'static str, &'static str)> {
        let memory = match self.memory {
            Some(Memory::PerJob(size) | Memory::PerNode(size) | Memory::PerCore(size)) => size,
            Some(Memory::All) | None => Bytes(0),
        };
        let typed: u64 = self.gpu_types.values().copied().map(u64::from).sum();
        let checks = [
            (self.nodes == Some(0), ("nodes", "must be at least 1")),
            (self.cores == Some(Cores(0)), ("cores", "must be at least 1")),
            (memory > Bytes::LIMIT, ("memory", "must be at most 1024P")),
            (typed > self.gpus.into(), ("gpu_type", "must name no more GPUs than `gpus`")),
            (self.data > Bytes::LIMIT, ("data", "must be at most 1024P")),
            (
                self.licenses.values().any(|&seats| seats == 0),
                ("licenses", "must take at least 1 seat"),
            ),
        ];
        checks.into_iter().find_map(|(is_wrong, fault)| is_wrong.then_some(fault))
    }
}
