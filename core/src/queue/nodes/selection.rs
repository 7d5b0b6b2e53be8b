//! Which of the nodes that could take a job do.

use std::cmp::Reverse;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::demand::{Demand, Holding};
use super::sets;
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
        return in_order(nodes, shape, best.copied());
    }
    let size = |run: &[Offer]| run.iter().map(|offer| offer.gain).sum::<u32>();
    let mut runs: Vec<_> = runs.map(|run| (weight(&run[0]), size(run), run)).collect();
    let kept = best_first(&mut runs, shape.need());
    in_order(nodes, shape, runs[..kept].iter().flat_map(|run| run.2).copied())
}

/// The nodes that could take their part of a job at some time, where it [can choose](Nodes::are_plain_to) from a set.
///
/// It makes the same choice as [`by_runs`]. Among nodes that are alike, it looks only at those that are shared.
pub(crate) struct Ready<'a, F> {
    pub(crate) nodes: &'a Nodes,
    pub(crate) shape: &'a Shape,
    pub(crate) set: &'a FixedBitSet,
    /// The nodes that are idle then, and what is free on each of the others.
    pub(crate) idle: &'a FixedBitSet,
    pub(crate) shared: F,
}

/// Runs of neighbors, in the order in which a job takes them.
pub(crate) type Runs = SmallVec<[Range<usize>; 4]>;

/// Those nodes as they are now.
#[inline]
pub(crate) fn ready_now<'a>(
    nodes: &'a Nodes,
    shape: &'a Shape,
    set: &'a FixedBitSet,
) -> Ready<'a, impl Fn(usize) -> Room> {
    Ready { nodes, shape, set, idle: nodes.idle(), shared: |node| nodes.free(node) }
}

impl<F: Fn(usize) -> Room> Ready<'_, F> {
    /// What the job gets of them, if they are enough.
    #[inline]
    pub(crate) fn holding(&self) -> Option<Holding> {
        let offer = |node: usize| {
            let free = self.free(node);
            let gain = if self.shape.nodes == 0 { self.shape.usable_cores(free) } else { 1 };
            Offer { node: node as u32, gain, free }
        };
        Some(in_order(self.nodes, self.shape, self.choice()?.into_iter().flatten().map(offer)))
    }

    /// The nodes that it gets, if they are enough.
    #[inline]
    pub(crate) fn choice(&self) -> Option<Runs> {
        match self.shape.nodes {
            0 => self.best_runs(|run| self.sum(run, 1)),
            1 => self.tightest().map(|node| std::iter::once(node..node + 1).collect()),
            _ => self.by_count(),
        }
    }

    /// The same where each node counts as one, whatever is free on it.
    #[inline]
    pub(crate) fn by_count(&self) -> Option<Runs> {
        self.best_runs(|run| run.len() as u32)
    }

    /// Whether they are enough.
    pub(crate) fn are_enough(&self) -> bool {
        let size = |run: Range<usize>| {
            if self.shape.nodes == 0 { self.sum(run, 1) } else { run.len() as u32 }
        };
        let mut lacking = self.shape.need();
        sets::runs(self.set).any(|run| {
            lacking = lacking.saturating_sub(size(run));
            lacking == 0
        })
    }

    #[inline]
    fn free(&self, node: usize) -> Room {
        if self.idle[node] { self.nodes.all(node) } else { (self.shared)(node) }
    }

    /// For how many parts of that many cores a run has room.
    #[inline]
    fn sum(&self, run: Range<usize>, cores: u32) -> u32 {
        let parts = |free| self.shape.usable_cores(free) / cores;
        let Some(all) = self.nodes.alike().filter(|_| run.len() > 2) else {
            return run.map(|node| parts(self.free(node))).sum();
        };
        let (all, size) = (parts(all), run.len() as u32);
        sets::missing(self.idle, run)
            .fold(all * size, |sum, node| sum - all + parts((self.shared)(node)))
    }

    /// The node that a job of one node leaves the least of, in the tightest run.
    #[inline]
    fn tightest(&self) -> Option<usize> {
        let (cores, mut least, mut best) = (self.shape.cores, u32::MAX, 0..0);
        for run in sets::runs(self.set) {
            let size =
                if (run.len() as u32) < least { self.sum(run.clone(), cores) } else { least };
            if size < least {
                (least, best) = (size, run);
            }
            if least == 1 {
                break;
            }
        }
        if best.is_empty() {
            return None;
        }
        let parts = |&node: &usize| self.shape.usable_cores(self.free(node)) / cores;
        match self.nodes.alike() {
            Some(_) => best.clone().take(1).chain(sets::missing(self.idle, best)).min_by_key(parts),
            None => best.min_by_key(parts),
        }
    }

    /// The tightest run that is enough by its `size`, or else the longest ones and then the tightest.
    #[inline]
    fn best_runs(&self, size: impl Fn(Range<usize>) -> u32) -> Option<Runs> {
        let (mut lacking, mut taken) = (self.shape.need(), Runs::new());
        let mut short = SmallVec::<[(u32, Reverse<u32>, u32); 32]>::new();
        let (mut least, mut best) = (u32::MAX, 0..0);
        for run in sets::runs(self.set) {
            // Each node gives at least one.
            let own = if (run.len() as u32) < least { size(run.clone()) } else { least };
            if own < lacking && best.is_empty() {
                short.push((own, Reverse(run.start as u32), run.end as u32));
            } else if (lacking..least).contains(&own) {
                (least, best) = (own, run);
            }
            if least == lacking {
                break;
            }
        }
        if best.is_empty() {
            short.sort_unstable();
            while let Some(&(size, first, end)) = short.last().filter(|run| run.0 < lacking) {
                taken.push(first.0 as usize..end as usize);
                lacking -= size;
                short.pop();
            }
            let enough = short.iter().filter(|run| run.0 >= lacking);
            let &(_, first, end) = enough.min_by_key(|run| (run.0, run.1.0))?;
            best = first.0 as usize..end as usize;
        }
        let last = best.clone().find(|&node| {
            lacking = lacking.saturating_sub(size(node..node + 1));
            lacking == 0
        });
        taken.push(best.start..last? + 1);
        Some(taken)
    }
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
#[inline]
pub(crate) fn in_order(
    nodes: &Nodes,
    shape: &Shape,
    offers: impl IntoIterator<Item = Offer>,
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
            (cores, count) in (1..200u32, 0..3u32),
            are_alike: bool,
        ) {
            let free: Vec<u32> = stretches.iter().flat_map(|&(free, size)| vec![free; size]).collect();
            let size = |node: usize| if are_alike || node > 0 { 3 } else { 4 };
            let all = (0..free.len()).map(|node| Node::new(node.to_string(), size(node))).collect();
            let cluster = Cluster { nodes: all, ..Cluster::default() };
            let site = (SiteId::new(0), cluster.cores(), &Default::default());
            let layout = Layout::new(cluster.into(), site, &|_| None);
            let nodes = &Nodes::new(&layout);
            let (cores, count) = [(cores, 0), (1, 1), (cores, cores)][count as usize];
            let shape = &Ask { cores, nodes: count, ..Ask::default() }.shape();
            let shared = |node: usize| Room { cores: free[node], ..nodes.all(node) };
            let offers = (0..free.len()).filter_map(|node| Offer::new(nodes, shape, node, shared(node)));
            let offers: Vec<_> = offers.collect();
            let set = &sets::node_set(&layout, offers.iter().map(|offer| offer.node as usize));
            let idle = &sets::node_set(&layout, (0..free.len()).filter(|&node| free[node] == size(node)));
            let general = are_enough(shape, &offers).then(|| by_runs(nodes, shape, &offers));
            let ready = Ready { nodes, shape, set, idle, shared };
            prop_assert_eq!(ready.are_enough(), general.is_some());
            prop_assert_eq!(ready.holding(), general);
        }
    }
}
