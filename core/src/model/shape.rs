//! What a job needs of each of its nodes.

use super::request::Memory;
use crate::model::cluster::Node;
use crate::model::cluster::accounts::Usage;

/// The resources of one node: all of them, those that are free, or those that a job holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Room {
    pub(crate) cores: u32,
    pub(crate) gpus: u32,
    pub(crate) memory: u64,
}

impl Room {
    /// The memory of a node that does not count it. Jobs take none of it.
    pub(crate) const UNCOUNTED: u64 = u64::MAX;

    pub(crate) fn of(node: &Node) -> Self {
        let memory = node.memory.map_or(Self::UNCOUNTED, |memory| memory.0);
        Self { cores: node.cores.0, gpus: node.gpus, memory }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            cores: self.cores + other.cores,
            gpus: self.gpus + other.gpus,
            memory: self.memory + other.memory,
        }
    }

    #[inline]
    pub(crate) fn minus(self, other: Self) -> Self {
        Self {
            cores: self.cores.saturating_sub(other.cores),
            gpus: self.gpus.saturating_sub(other.gpus),
            memory: self.memory.saturating_sub(other.memory),
        }
    }

    #[inline]
    pub(crate) fn least(self, other: Self) -> Self {
        Self {
            cores: self.cores.min(other.cores),
            gpus: self.gpus.min(other.gpus),
            memory: self.memory.min(other.memory),
        }
    }
}

/// A job's request, in the terms in which nodes are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) cores: u32,
    /// The nodes that it is spread over evenly; 0 if its cores may be anywhere.
    pub(crate) nodes: u32,
    pub(crate) gpus: u32,
    pub(crate) is_exclusive: bool,
    /// The least that it needs of a node.
    least_cores: u32,
    least_gpus: u32,
    memory_per_node: u64,
    memory_per_core: u64,
}

impl Shape {
    pub(crate) fn new(
        cores: u32,
        nodes: u32,
        gpus: u32,
        memory: Option<Memory>,
        is_exclusive: bool,
    ) -> Self {
        let cores = cores.max(nodes);
        let (memory_per_node, memory_per_core) = match memory {
            None => (0, 0),
            Some(Memory::PerJob(all)) if nodes > 0 => (all.0 / u64::from(nodes), 0),
            Some(Memory::PerJob(all)) => (0, all.0 / u64::from(cores)),
            Some(Memory::PerNode(each)) => (each.0, 0),
            Some(Memory::PerCore(each)) => (0, each.0),
        };
        let (least_cores, least_gpus) =
            if nodes == 0 { (1, 0) } else { (cores.div_ceil(nodes), gpus.div_ceil(nodes)) };
        Self {
            cores,
            nodes,
            gpus,
            is_exclusive,
            least_cores,
            least_gpus,
            memory_per_node,
            memory_per_core,
        }
    }

    /// The fewest cores that it takes of a node.
    #[inline]
    pub(crate) fn least_cores(&self) -> u32 {
        self.least_cores
    }

    /// What the nodes must [give](Self::gain) in all: a number of nodes, or of cores.
    #[inline]
    pub(crate) fn need(&self) -> u32 {
        if self.nodes == 0 { self.cores } else { self.nodes }
    }

    /// What a node of `cores` cores gives towards the [need](Self::need) while `free` is free.
    #[inline]
    pub(crate) fn gain(&self, free: Room, cores: u32) -> u32 {
        if free.cores < self.least_cores
            || free.gpus < self.least_gpus
            || free.memory < self.memory_on(self.least_cores)
            || self.is_exclusive && free.cores < cores
        {
            0
        } else if self.nodes > 0 {
            1
        } else {
            self.usable_cores(free)
        }
    }

    /// The free cores that it has the memory for, on a node that could take its part.
    #[inline]
    pub(crate) fn usable_cores(&self, free: Room) -> u32 {
        if self.memory_on(free.cores) <= free.memory {
            return free.cores;
        }
        ((free.memory - self.memory_per_node) / self.memory_per_core) as u32
    }

    #[inline]
    fn memory_on(&self, cores: u32) -> u64 {
        self.memory_per_node.saturating_add(self.memory_per_core.saturating_mul(cores.into()))
    }

    /// What it holds of its `index`th node, which has `all` and gives it `gain`.
    #[inline]
    pub(crate) fn share(&self, index: u32, gain: u32, all: Room) -> Room {
        let part = |whole: u32| whole / self.nodes + u32::from(index < whole % self.nodes);
        let (cores, gpus) =
            if self.nodes == 0 { (gain, 0) } else { (part(self.cores), part(self.gpus)) };
        let memory = if all.memory == Room::UNCOUNTED { 0 } else { self.memory_on(cores) };
        Room { cores: if self.is_exclusive { all.cores } else { cores }, gpus, memory }
    }

    /// What limits count it as before its nodes are known.
    pub(crate) fn usage(&self) -> Usage {
        let nodes = u64::from(self.nodes.max(1));
        let memory = self
            .memory_on(self.cores)
            .saturating_add(self.memory_per_node.saturating_mul(nodes - 1));
        Usage { jobs: 1, cores: self.cores.into(), nodes, gpus: self.gpus.into(), memory }
    }
}
