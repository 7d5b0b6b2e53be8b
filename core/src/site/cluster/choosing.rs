//! Which of the nodes that could take a job do.

use super::machines::{Holding, Machines};
use crate::model::shape::{Room, Shape};

/// A node that could take its part of a job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    pub(super) node: u32,
    /// What it gives towards the job's need.
    pub(super) gain: u32,
    pub(super) free_cores: u32,
}

impl Offer {
    #[inline]
    pub(super) fn new(machines: &Machines, shape: &Shape, node: usize, free: Room) -> Option<Self> {
        let gain = shape.gain(free, machines.all(node).cores);
        (gain > 0).then_some(Self { node: node as u32, gain, free_cores: free.cores })
    }
}

/// Slurm's choice among `offers`, which are in order of node and are enough.
///
/// It takes runs of neighbors: of the lowest weight, the tightest that is long enough, or else the
/// longest. In its run, a job of one node takes the node that it leaves the least of.
pub(super) fn by_runs(machines: &Machines, shape: &Shape, offers: &[Offer]) -> Holding {
    let weight =
        |offer: &Offer| machines.weights().map_or(0, |weights| weights[offer.node as usize]);
    let runs = offers.chunk_by(|a, b| a.node + 1 == b.node && weight(a) == weight(b));
    if shape.nodes == 1 {
        let usable = |offer: &Offer| offer.free_cores / shape.cores;
        let tightest =
            runs.min_by_key(|run| (weight(&run[0]), run.iter().map(usable).sum::<u32>()));
        let best = tightest.and_then(|run| run.iter().min_by_key(|offer| usable(offer)));
        return in_order(machines, shape, best);
    }
    let size = |run: &[Offer]| run.iter().map(|offer| offer.gain).sum::<u32>();
    let mut runs: Vec<(u32, u32, &[Offer])> =
        runs.map(|run| (weight(&run[0]), size(run), run)).collect();
    runs.sort_by_key(|&(weight, size, _)| (weight, std::cmp::Reverse(size)));
    let (mut lacking, mut taken) = (shape.need(), 0);
    while runs[taken].1 < lacking {
        lacking -= runs[taken].1;
        taken += 1;
    }
    let enough = runs[taken..].iter().take_while(|run| run.0 == runs[taken].0 && run.1 >= lacking);
    let last = enough.min_by_key(|run| run.1);
    in_order(machines, shape, runs[..taken].iter().chain(last).flat_map(|run| run.2))
}

/// Takes the first of `offers`, which are enough.
pub(super) fn in_order<'a>(
    machines: &Machines,
    shape: &Shape,
    offers: impl IntoIterator<Item = &'a Offer>,
) -> Holding {
    let (mut holding, mut lacking) =
        (Holding::with_capacity(shape.nodes.max(1) as usize), shape.need());
    for (index, offer) in (0..).zip(offers) {
        let gain = offer.gain.min(lacking);
        holding.push((offer.node, shape.share(index, gain, machines.all(offer.node as usize))));
        lacking -= gain;
        if lacking == 0 {
            break;
        }
    }
    assert!(lacking == 0, "a job was given fewer nodes or cores than it needs");
    holding.sort_unstable_by_key(|&(node, _)| node);
    holding
}
