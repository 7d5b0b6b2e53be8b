//! Nodes, and the partitions that group them.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resources::Weights;
use super::rules::PreemptMode;
use crate::model::bytes::Bytes;
use crate::model::defaults::is_default;
use crate::model::ids::Cores;
use crate::model::request::Memory;
use crate::model::time::Span;

/// One machine of a cluster. Start from [`Node::new`].
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Unique in its cluster.
    pub name: String,
    /// At least 1.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Cores,
    /// If it is above 1, its `cores` are threads, of which a job gets this many at a time: two jobs never
    /// share a physical core.
    #[serde(skip_serializing_if = "is_default")]
    pub threads: u32,
    /// With none, jobs get whatever memory they ask for.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Bytes>,
    /// Its GPUs; at most 65,535.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    /// How many of those are of each type. The others have none.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_types: BTreeMap<String, u32>,
    /// Its features. It has its site's tags too.
    #[serde(skip_serializing_if = "is_default")]
    pub tags: BTreeSet<String>,
    /// Nodes of a lower weight are used first.
    #[serde(skip_serializing_if = "is_default")]
    pub weight: u32,
}

impl Node {
    /// A node with that many cores and nothing else.
    pub fn new(name: impl Into<String>, cores: impl Into<Cores>) -> Self {
        Self { name: name.into(), cores: cores.into(), ..Self::default() }
    }

    /// How many of its `cores` a job gets at a time.
    pub(crate) fn core_step(&self) -> u32 {
        // Threads that are kept for the system can leave a count that whole cores do not make up.
        if self.threads > 1 && self.cores.0.is_multiple_of(self.threads) { self.threads } else { 1 }
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let typed: u64 = self.gpu_types.values().copied().map(u64::from).sum();
        if self.cores == Cores(0) || self.memory.is_some_and(|memory| memory > Bytes::LIMIT) {
            Err("must have a core, and at most 1024P of memory")
        } else if self.gpus > u16::MAX.into() || typed > self.gpus.into() {
            Err("must have at most 65,535 GPUs, and types for no more than they have")
        } else {
            Ok(())
        }
    }
}

/// A queue over some of the nodes. Partitions may overlap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Partition {
    /// Unique in its cluster.
    pub name: String,
    /// The names of its nodes; all nodes if there are none.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Vec<String>,
    /// Whether it is tried first for a job that names no partition.
    #[serde(skip_serializing_if = "is_default")]
    pub default: bool,
    /// The jobs of a higher tier go first, whatever the queue order says; 1 by default.
    pub tier: u32,
    /// Its factor in `multifactor`, relative to the other partitions'; 1 by default.
    pub priority: u32,
    /// It takes no job with a longer estimate.
    #[serde(skip_serializing_if = "is_default")]
    pub time_limit: Option<Span>,
    /// It takes no job that needs more nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub max_nodes: Option<u32>,
    /// Whether every job takes whole nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: bool,
    /// Whether a node has the jobs of one user at a time.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive_user: bool,
    /// Lets several of its jobs share a core.
    #[serde(skip_serializing_if = "is_default")]
    pub oversubscribe: Option<Oversubscribe>,
    /// The most cores of one node that its jobs may hold together.
    #[serde(skip_serializing_if = "is_default")]
    pub max_cores_per_node: Option<u32>,
    /// A job that asks for more memory than this for each core gets more cores.
    #[serde(skip_serializing_if = "is_default")]
    pub max_memory_per_core: Option<Bytes>,
    /// The memory of a job that asks for none.
    #[serde(skip_serializing_if = "is_default")]
    pub default_memory: Option<Memory>,
    /// A QOS whose limits hold for its jobs, and win over those of their own QOS.
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Option<String>,
    /// What becomes of its jobs when those of a higher tier preempt them.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_mode: PreemptMode,
    /// How long such a job keeps its cores once it has been chosen.
    #[serde(skip_serializing_if = "is_default")]
    pub grace_time: Span,
    /// What fair share and limits on `billing` charge for its jobs. With none, it is their cores.
    #[serde(skip_serializing_if = "is_default")]
    pub billing: Option<Weights>,
    /// If there are any, it takes only the jobs of these accounts, and of those within them.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_accounts: Vec<String>,
    /// Otherwise it takes all but the jobs of these.
    #[serde(skip_serializing_if = "is_default")]
    pub deny_accounts: Vec<String>,
    /// If there are any, it takes only the jobs that have one of these qualities of service.
    #[serde(skip_serializing_if = "is_default")]
    pub allow_qos: Vec<String>,
    /// Otherwise it takes all but the jobs that have one of these.
    #[serde(skip_serializing_if = "is_default")]
    pub deny_qos: Vec<String>,
    /// Whether it takes only those of the site's own jobs that name it. That stands for a partition that is
    /// down, or is kept for root, for reservations or for some groups.
    #[serde(skip_serializing_if = "is_default")]
    pub restricted: bool,
}

impl Partition {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let shared =
            self.oversubscribe.map(|(Oversubscribe::Force(jobs) | Oversubscribe::Yes(jobs))| jobs);
        if shared.is_some_and(|jobs| !(1..=1024).contains(&jobs)) {
            Err("must `oversubscribe` a core with 1 to 1,024 jobs")
        } else if self.max_memory_per_core == Some(Bytes(0)) {
            Err("must have a `max_memory_per_core` above 0")
        } else if !self.billing.as_ref().is_none_or(Weights::are_valid) {
            Err("must have `billing` weights from 0 to 1e12")
        } else {
            Ok(())
        }
    }
}

/// How many jobs of a partition may be on one core. Sharing slows none of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Oversubscribe {
    /// This many of any of its jobs.
    Force(u32),
    /// This many of those that [ask](crate::Request::oversubscribe) to share.
    Yes(u32),
}

impl Default for Partition {
    fn default() -> Self {
        Self {
            name: String::new(),
            nodes: Vec::new(),
            default: false,
            tier: 1,
            priority: 1,
            time_limit: None,
            max_nodes: None,
            exclusive: false,
            default_memory: None,
            qos: None,
            preempt_mode: PreemptMode::default(),
            exclusive_user: false,
            oversubscribe: None,
            max_cores_per_node: None,
            max_memory_per_core: None,
            grace_time: Span::ZERO,
            billing: None,
            allow_accounts: Vec::new(),
            deny_accounts: Vec::new(),
            allow_qos: Vec::new(),
            deny_qos: Vec::new(),
            restricted: false,
        }
    }
}
