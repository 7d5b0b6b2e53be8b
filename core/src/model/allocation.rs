//! The nodes and the resources that a job is given.

use smallvec::SmallVec;

use super::bytes::Bytes;
use super::ids::{Cores, JobId};

/// What a job held in one attempt, at a site that has a cluster.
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
    /// The pilot that it ran in, by the job that the pilot was sent for.
    pub pilot: Option<JobId>,
    /// Its cores on each of its nodes.
    pub(crate) shares: SmallVec<[Cores; 4]>,
}

impl Allocation {
    /// The index of each of its nodes, with the cores that it had there. A job in a pilot has some of the
    /// pilot's cores, and these are the pilot's.
    pub fn cores_by_node(&self) -> impl Iterator<Item = (usize, Cores)> {
        self.nodes.iter().copied().zip(self.shares.iter().copied())
    }
}
