//! Which of the nodes that could take a job do.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::demand::{Demand, Holding};
use super::state::Nodes;
use crate::model::room::Room;
use crate::model::shape::Shape;

/// A node that could take its part of a job.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Offer {
    pub(crate) node: u32,
    /// What it gives towards the job's need.
    pub(crate) gain: u32,
    pub(crate) free: Room,
}

impl Offer {
    #[inline]
    pub(crate) fn new(nodes: &Nodes, shape: &Shape, node: usize, free: Room) -> Option<Self> {
        let gain = shape.gain(free, nodes.all(node));
        (gain > 0).then_some(Self { node: node as u32, gain, free })
    }
}

/// Whether `offers` give what a regular shape needs.
#[inline]
pub(crate) fn are_enough(shape: &Shape, offers: &[Offer]) -> bool {
    offers.iter().map(|offer| u64::from(offer.gain)).sum::<u64>() >= shape.need().into()
}

/// What a job gets of `offers`, which are in order of node, if they are enough.
#[inline]
pub(crate) fn choose(nodes: &Nodes, demand: Demand<'_>, offers: &[Offer]) -> Option<Holding> {
    match demand.is_irregular() {
        true => nodes.spread(demand, offers.iter().map(|offer| (offer.node as usize, offer.free))),
        false => are_enough(demand.shape, offers).then(|| by_runs(nodes, demand.shape, offers)),
    }
}

/// Slurm's choice among `offers`, which are in order of node and are enough.
///
/// It takes runs of neighbors: of the lowest weight, the tightest that is long enough, or else the
/// longest. In its run, a job of one node takes the node that it leaves the least of.
pub(crate) fn by_runs(nodes: &Nodes, shape: &Shape, offers: &[Offer]) -> Holding {
    let weight = |offer: &Offer| nodes.weights().map_or(0, |weights| weights[offer.node as usize]);
    let runs = offers.chunk_by(|a, b| a.node + 1 == b.node && weight(a) == weight(b));
    if shape.nodes == 1 {
        let usable = |offer: &Offer| shape.usable_cores(offer.free) / shape.cores;
        let tightest =
            runs.min_by_key(|run| (weight(&run[0]), run.iter().map(usable).sum::<u32>()));
        let best = tightest.and_then(|run| run.iter().min_by_key(|offer| usable(offer)));
        return in_order(nodes, shape, best);
    }
    let size = |run: &[Offer]| run.iter().map(|offer| offer.gain).sum::<u32>();
    let mut runs: Vec<_> = runs.map(|run| (weight(&run[0]), size(run), run)).collect();
    let kept = best_first(&mut runs, shape.need());
    in_order(nodes, shape, runs[..kept].iter().flat_map(|run| run.2))
}

/// The same choice for a job of one node, among `nodes` that all have one weight. `usable` says how
/// many such jobs a node has room for, which is at least one.
#[inline]
pub(crate) fn tightest(nodes: &FixedBitSet, usable: impl Fn(usize) -> u32) -> usize {
    let (mut least, mut best) = (u32::MAX, 0);
    for (first, size) in runs_of(nodes) {
        if size >= least {
            continue;
        }
        let (mut sum, mut own) = (0, (u32::MAX, first));
        let is_tighter = (first..first + size as usize).all(|node| {
            let usable = usable(node);
            (sum, own) = (sum + usable, own.min((usable, node)));
            sum < least
        });
        if is_tighter {
            (least, best) = (sum, own.1);
        }
        if least == 1 {
            break;
        }
    }
    best
}

/// The same choice of `count` of these `nodes`, which all have one weight. The others are taken out.
pub(crate) fn keep_runs(nodes: &mut FixedBitSet, count: u32) {
    // A run's size and then its first node, as a number that is greatest for the first of the longest.
    let mut runs: SmallVec<[u64; 64]> = SmallVec::new();
    let (size_of, first_of) = (|run: u64| (run >> 32) as u32, |run: u64| !(run as u32) as usize);
    for (first, size) in runs_of(nodes) {
        runs.push(u64::from(size) << 32 | u64::from(!(first as u32)));
        if size == count {
            break;
        }
    }
    nodes.clear();
    let mut lacking = count;
    if runs.iter().all(|&run| size_of(run) < count) {
        runs.sort_unstable();
        while let Some(&longest) = runs.last().filter(|&&run| size_of(run) < lacking) {
            nodes.insert_range(first_of(longest)..first_of(longest) + size_of(longest) as usize);
            lacking -= size_of(longest);
            runs.pop();
        }
    }
    // Shorter runs wrap around, and so come last.
    let slack = |run: u64| (run ^ u64::from(u32::MAX)).wrapping_sub(u64::from(lacking) << 32);
    let first =
        runs.iter().map(|&run| slack(run)).min().expect("the runs are enough") as u32 as usize;
    nodes.insert_range(first..first + lacking as usize);
}

/// The first node and the size of each run of neighbors.
#[inline]
fn runs_of(nodes: &FixedBitSet) -> impl Iterator<Item = (usize, u32)> {
    const BITS: usize = usize::BITS as usize;
    let blocks = nodes.as_slice();
    let (mut read, mut edges, mut inside) = (0, 0_usize, 0);
    let mut next_edge = move || {
        while edges == 0 {
            let block = blocks.get(read).copied().or((inside == 1).then_some(0))?;
            (edges, inside, read) = (block ^ (block << 1 | inside), block >> (BITS - 1), read + 1);
        }
        let edge = (read - 1) * BITS + edges.trailing_zeros() as usize;
        edges &= edges - 1;
        Some(edge)
    };
    std::iter::from_fn(move || {
        let first = next_edge()?;
        Some((first, (next_edge()? - first) as u32))
    })
}

/// Puts first the runs to take, each given with its weight and size, and gives how many they are.
fn best_first(runs: &mut [(u32, u32, &[Offer])], need: u32) -> usize {
    let (mut lacking, mut taken) = (need, 0);
    loop {
        let merit =
            |&(weight, size, _): &(u32, u32, _)| (weight, size < lacking, size.abs_diff(lacking));
        let best = runs[taken..]
            .iter()
            .enumerate()
            .min_by_key(|(_, run)| merit(run))
            .expect("the runs are enough")
            .0;
        // The others keep their order, so that ties go to the first node.
        runs[taken..=taken + best].rotate_right(1);
        if runs[taken].1 >= lacking {
            return taken + 1;
        }
        lacking -= runs[taken].1;
        taken += 1;
    }
}

/// Takes the first of `offers`, which are enough.
pub(crate) fn in_order<'a>(
    nodes: &Nodes,
    shape: &Shape,
    offers: impl IntoIterator<Item = &'a Offer>,
) -> Holding {
    let (mut holding, mut lacking) =
        (Holding::with_capacity(shape.nodes.max(1) as usize), shape.need());
    for (index, offer) in (0..).zip(offers) {
        let gain = offer.gain.min(lacking);
        holding.push(nodes.share(shape, (index, offer.node as usize), gain, offer.free.gpus));
        lacking -= gain;
        if lacking == 0 {
            break;
        }
    }
    assert!(lacking == 0, "a job was given fewer nodes or cores than it needs");
    holding.sort_unstable_by_key(|&(node, _)| node);
    holding
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::layout::Layout;
    use crate::model::shape::Ask;
    use crate::model::{Cluster, Node, SiteId};

    proptest! {
        #[test]
        fn the_choices_on_sets_are_those_of_the_general_rule(
            stretches in prop::collection::vec((0..4u32, 1..40usize), 1..30),
            count in 1..200u32,
        ) {
            let free: Vec<u32> = stretches.iter().flat_map(|&(free, size)| vec![free; size]).collect();
            let mut nodes = FixedBitSet::with_capacity(free.len());
            nodes.extend((0..free.len()).filter(|&node| free[node] > 0));
            prop_assume!(!nodes.is_clear());
            let all = (0..free.len()).map(|node| Node::new(node.to_string(), 4)).collect();
            let cluster = Cluster { nodes: all, ..Cluster::default() };
            let site = (SiteId::new(0), cluster.cores(), &Default::default());
            let state = Nodes::new(&Layout::new(cluster.into(), site, &|_| None), false);
            let offer = |node: usize| Offer { node: node as u32, gain: 1, free: Room::of_cores(free[node]) };
            let offers: Vec<_> = nodes.ones().map(offer).collect();
            let general = |count| {
                let holding = by_runs(&state, &Ask { cores: count, nodes: count, ..Ask::default() }.shape(), &offers);
                holding.iter().map(|part| part.0 as usize).collect::<Vec<_>>()
            };
            prop_assert_eq!(vec![tightest(&nodes, |node| free[node])], general(1));
            let count = (count + 1).min(offers.len() as u32);
            keep_runs(&mut nodes, count);
            prop_assert_eq!(nodes.ones().collect::<Vec<_>>(), general(count));
        }
    }
}
