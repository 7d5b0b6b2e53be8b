//! What a job asks of a site's nodes, and what it gets.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::room::Room;
use crate::model::shape::Shape;

/// What a job holds of each of its nodes, in order of node.
pub(crate) type Holding = SmallVec<[(u32, Room); 1]>;

/// The cores and the GPUs of a holding.
#[inline]
pub(crate) fn total(holding: &Holding) -> (u32, u32) {
    holding.iter().fold((0, 0), |sum, (_, part)| {
        (sum.0 + part.cores, part.gpus.total().saturating_add(sum.1))
    })
}

/// What a job needs, and the nodes on which it may get it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demand<'a> {
    /// The site's number for this shape on these nodes, unless something narrows it.
    pub(crate) need: Option<u32>,
    pub(crate) shape: &'a Shape,
    /// Each of them could take its part if it were idle.
    pub(crate) allowed: &'a FixedBitSet,
    /// False if only an idle node will do.
    pub(crate) may_share: bool,
    pub(crate) constraints: Option<&'a Constraints>,
}

/// What narrows one job's choice of nodes at one moment.
#[derive(Debug, Default)]
pub(crate) struct Constraints {
    /// Whether `allowed` takes the place of the nodes that it may otherwise use.
    pub(crate) is_narrowed: bool,
    pub(crate) allowed: FixedBitSet,
    /// The nodes that the job must have, and those that it takes before others, in order.
    pub(crate) required: Vec<usize>,
    pub(crate) preferred: Vec<usize>,
    /// If there are any, the most that it may have of each node.
    pub(crate) caps: Vec<Room>,
    /// If there are any, the rank that an allocator gave each node.
    pub(crate) ranks: Vec<f64>,
}

impl<'a> Demand<'a> {
    /// Whether nodes that give what its shape needs may still not do. Only a spread then tells.
    #[inline]
    pub(crate) fn is_irregular(&self) -> bool {
        self.constraints.is_some() || self.shape.is_irregular()
    }

    /// Its number, if more room can only help it. What was found for one such demand holds for the next.
    #[inline]
    pub(crate) fn plain_need(&self) -> Option<u32> {
        self.need.filter(|_| !self.shape.is_irregular())
    }

    #[inline]
    pub(crate) fn under(self, constraints: &'a Constraints) -> Self {
        let Constraints { is_narrowed, allowed, required, preferred, caps, ranks } = constraints;
        let allowed = if *is_narrowed { allowed } else { self.allowed };
        match required.is_empty() && preferred.is_empty() && caps.is_empty() && ranks.is_empty() {
            true => Self { allowed, need: self.need.filter(|_| !is_narrowed), ..self },
            false => Self {
                allowed,
                need: None,
                may_share: true,
                constraints: Some(constraints),
                ..self
            },
        }
    }
}

/// A number for each of a few nodes.
#[derive(Debug, Clone, Default)]
pub(crate) struct NodeCounts(FxHashMap<u32, u32>);

impl NodeCounts {
    pub(crate) fn get(&self, node: u32) -> u32 {
        self.0.get(&node).copied().unwrap_or(0)
    }

    pub(crate) fn add(&mut self, node: u32, count: u32) {
        *self.0.entry(node).or_default() += count;
    }

    pub(crate) fn remove(&mut self, node: u32, count: u32) {
        match self.get(node) - count {
            0 => self.0.remove(&node),
            left => self.0.insert(node, left),
        };
    }

    /// How many nodes have a number above 0.
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Those nodes, in no order.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.0.keys().map(|&node| node as usize)
    }
}
