//! The nodes and the resources that a job is given.

use super::bytes::Bytes;
use super::ids::Cores;

/// What a job held in its last attempt, at a site that has a cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// The index of its partition in the site's cluster.
    pub partition: Option<usize>,
    /// The indexes of its nodes in the site's cluster, in order.
    pub nodes: Vec<usize>,
    /// Its cores, which on whole nodes are more than it asked for.
    pub cores: Cores,
    /// Its GPUs.
    pub gpus: u32,
    /// Its memory, on the nodes that count it.
    pub memory: Bytes,
}
