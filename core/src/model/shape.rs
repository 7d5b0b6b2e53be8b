//! What a job needs of each of its nodes.

use super::request::Memory;
use super::room::{Gpus, Room};

/// A job's request, in the terms in which nodes are chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ask {
    pub(crate) cores: u32,
    /// The nodes that it is spread over; 0 if its cores may be anywhere.
    pub(crate) nodes: u32,
    /// The most nodes that such a job may get, unless that binds nothing.
    pub(crate) max_nodes: Option<u32>,
    pub(crate) gpus: u32,
    /// Those of them that must be of one type.
    pub(crate) typed_gpus: [u32; Gpus::LANES],
    pub(crate) memory: Option<Memory>,
    pub(crate) is_exclusive: bool,
    pub(crate) is_uneven: bool,
}

/// An [`Ask`], with the least that it needs of any one node.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    ask: Ask,
    least_cores: u32,
    least_gpus: u32,
    least_typed: Gpus,
    memory_per_node: u64,
    memory_per_core: u64,
    takes_all_memory: bool,
}

impl std::ops::Deref for Shape {
    type Target = Ask;

    #[inline]
    fn deref(&self) -> &Ask {
        &self.ask
    }
}

impl Ask {
    pub(super) fn untyped_gpus(&self) -> u32 {
        self.gpus - self.typed_gpus.iter().sum::<u32>()
    }

    pub(crate) fn shape(self) -> Shape {
        let ask = Self { cores: self.cores.max(self.nodes), ..self };
        let is_even = ask.nodes > 0 && !ask.is_uneven;
        let (memory_per_node, memory_per_core) = match ask.memory {
            None | Some(Memory::All) => (0, 0),
            Some(Memory::PerJob(all)) if is_even => (all.0 / u64::from(ask.nodes), 0),
            Some(Memory::PerJob(all)) => (0, all.0 / u64::from(ask.cores)),
            Some(Memory::PerNode(each)) => (each.0, 0),
            Some(Memory::PerCore(each)) => (0, each.0),
        };
        let least = |all: u32| match is_even {
            true => all.div_ceil(ask.nodes),
            false => u32::from(ask.nodes > 0 && all >= ask.nodes),
        };
        let typed = ask.typed_gpus.map(least);
        Shape {
            ask,
            least_cores: least(ask.cores).max(1),
            least_gpus: match is_even {
                true => typed.iter().sum::<u32>() + least(ask.untyped_gpus()),
                false => least(ask.gpus),
            },
            least_typed: Gpus(typed.map(|count| count.try_into().unwrap_or(u16::MAX))),
            memory_per_node,
            memory_per_core,
            takes_all_memory: ask.memory == Some(Memory::All),
        }
    }
}

impl Shape {
    /// The fewest cores that it takes of a node.
    #[inline]
    pub(crate) fn least_cores(&self) -> u32 {
        self.least_cores
    }

    /// Whether nodes that [give](Self::gain) what it needs may still not hold it. Only a
    /// [spread](Self::spread) then tells.
    #[inline]
    pub(crate) fn is_irregular(&self) -> bool {
        self.is_uneven || self.max_nodes.is_some()
    }

    /// What the nodes must [give](Self::gain) in all: a number of nodes, or of cores.
    #[inline]
    pub(crate) fn need(&self) -> u32 {
        if self.nodes == 0 { self.cores } else { self.nodes }
    }

    /// What a node that has `all` gives towards the [need](Self::need) while `free` is free.
    #[inline(always)]
    pub(crate) fn gain(&self, free: Room, all: Room) -> u32 {
        if free.cores < self.least_cores
            || free.memory < self.memory_on(self.least_cores)
            || self.is_exclusive && free.cores < all.cores
            || self.takes_all_memory && free.memory < all.memory
            || self.least_gpus > 0 && !self.finds_gpus(free.gpus)
        {
            0
        } else if self.nodes > 0 {
            1
        } else {
            self.usable_cores(free)
        }
    }

    #[inline]
    fn finds_gpus(&self, free: Gpus) -> bool {
        self.least_gpus <= free.total() && self.least_typed.zip(free, u16::min) == self.least_typed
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

    /// What a regular shape holds of its `index`th node, which has `all`, has `free` GPUs, and gives `gain`.
    #[inline]
    pub(crate) fn share(&self, index: u32, gain: u32, free: Gpus, all: Room) -> Room {
        let part = |whole: u32| whole / self.nodes + u32::from(index < whole % self.nodes);
        let gpus = match self.gpus {
            0 => Gpus::default(),
            _ => Gpus(self.typed_gpus.map(|count| part(count) as u16))
                .with_any(part(self.untyped_gpus()), free),
        };
        self.holding(if self.nodes == 0 { gain } else { part(self.cores) }, gpus, all)
    }

    /// What it holds of a node that has `all`, if it uses these cores and GPUs there.
    #[inline]
    pub(super) fn holding(&self, cores: u32, gpus: Gpus, all: Room) -> Room {
        let memory = match all.memory {
            Room::UNCOUNTED => 0,
            all if self.takes_all_memory => all,
            _ => self.memory_on(cores),
        };
        Room { cores: if self.is_exclusive { all.cores } else { cores }, gpus, memory }
    }

    /// The memory that it asks for, were it on that many nodes.
    pub(super) fn memory_over(&self, nodes: u64) -> u64 {
        self.memory_on(self.cores).saturating_add(self.memory_per_node.saturating_mul(nodes - 1))
    }
}
