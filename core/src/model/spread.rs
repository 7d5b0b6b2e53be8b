//! Splitting a job over nodes that need not take equal parts.

use std::cmp::Reverse;

use super::room::{Gpus, Room};
use super::shape::Shape;

/// A node that could take a part of a job.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vacant {
    pub(crate) node: u32,
    pub(crate) free: Room,
    pub(crate) all: Room,
}

impl Shape {
    /// What it would hold of which of these nodes, if they are enough. It gets the first `required` in any
    /// case, and then the first of the others that will do, or else those with the most to give.
    pub(crate) fn spread(&self, nodes: &mut [Vacant], required: usize) -> Option<Vec<(u32, Room)>> {
        if nodes.len() < required {
            return None;
        }
        let cores = |node: &Vacant| self.usable_cores(node.free);
        let gpus = |node: &Vacant| {
            let typed = node.free.gpus.0.iter().zip(self.typed_gpus).filter(|lane| lane.1 > 0);
            (typed.map(|lane| u32::from(*lane.0)).sum::<u32>(), node.free.gpus.total())
        };
        self.split(nodes, required)
            .or_else(|| {
                nodes[required..].sort_by_key(|node| Reverse((cores(node), gpus(node))));
                self.split(nodes, required)
            })
            .or_else(|| {
                nodes[required..].sort_by_key(|node| Reverse((gpus(node), cores(node))));
                self.split(nodes, required)
            })
    }

    /// Splits it over the first of these nodes: as evenly as may be, unless its cores may be anywhere.
    fn split(&self, nodes: &[Vacant], required: usize) -> Option<Vec<(u32, Room)>> {
        let count = match self.nodes {
            0 => {
                let mut sums = nodes.iter().scan(0, |sum, node| {
                    *sum += u64::from(self.usable_cores(node.free));
                    Some(*sum)
                });
                (sums.position(|sum| sum >= self.cores.into())? + 1).max(required)
            }
            count => count as usize,
        };
        let most = self.max_nodes.unwrap_or(self.cores) as usize;
        let nodes = nodes.get(..count).filter(|_| (required..=most).contains(&count))?;
        let usable = nodes.iter().map(|node| self.usable_cores(node.free));
        let cores =
            if self.nodes == 0 { fill(self.cores, usable) } else { level(self.cores, usable)? };
        let mut gpus = vec![Gpus::default(); count];
        for (lane, &typed) in self.typed_gpus.iter().enumerate().filter(|lane| *lane.1 > 0) {
            let parts = level(typed, nodes.iter().map(|node| node.free.gpus.0[lane].into()))?;
            gpus.iter_mut().zip(parts).for_each(|(own, part)| own.0[lane] = part as u16);
        }
        let left = nodes.iter().zip(&gpus).map(|(node, own)| node.free.gpus.total() - own.total());
        let untyped = level(self.untyped_gpus(), left)?;
        let part = |(index, node): (usize, &Vacant)| {
            let gpus = gpus[index].with_any(untyped[index], node.free.gpus);
            (node.node, self.holding(cores[index], gpus, node.all))
        };
        Some(nodes.iter().enumerate().map(part).collect())
    }
}

/// Parts of `total` that fill the `caps` in turn, but leave at least 1 for each.
fn fill(mut total: u32, caps: impl ExactSizeIterator<Item = u32>) -> Vec<u32> {
    let later = (0..caps.len() as u32).rev();
    let part = |(cap, later): (u32, u32)| {
        let part = cap.min(total - later);
        total -= part;
        part
    };
    caps.zip(later).map(part).collect()
}

/// Parts of `total` that are as equal as the `caps` allow, if those add up to it.
fn level(total: u32, caps: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
    let mut parts: Vec<u32> = caps.collect();
    let mut smallest_first: Vec<usize> = (0..parts.len()).collect();
    smallest_first.sort_by_key(|&index| parts[index]);
    let mut left = total;
    for (index, sharers) in smallest_first.into_iter().zip((1..=parts.len() as u32).rev()) {
        parts[index] = parts[index].min(left.div_ceil(sharers));
        left -= parts[index];
    }
    (left == 0).then_some(parts)
}
