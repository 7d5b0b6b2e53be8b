//! Nodes, and the partitions that group them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// With none, jobs get whatever memory they ask for.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Bytes>,
    /// Its GPUs.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: u32,
    /// Their type.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_type: Option<String>,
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
    /// The memory of a job that asks for none.
    #[serde(skip_serializing_if = "is_default")]
    pub default_memory: Option<Memory>,
    /// A QOS whose limits hold for its jobs, and win over those of their own QOS.
    #[serde(skip_serializing_if = "is_default")]
    pub qos: Option<String>,
    /// What becomes of its jobs when those of a higher tier preempt them.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_mode: PreemptMode,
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
        }
    }
}
