//! Which of the nodes that could take a job do.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::machines::{Holding, Machines};
use crate::model::shape::{Room, Shape};

/// A node that could take its part of a job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    pub(super) node: u32,
    /// What it gives towards the job's need.
    pub(super) gain: u32,
    /// Its free cores, as far as it has the memory for them.
    pub(super) free_cores: u32,
}

impl Offer {
    #[inline]
    pub(super) fn new(machines: &Machines, shape: &Shape, node: usize, free: Room) -> Option<Self> {
        let gain = shape.gain(free, machines.all(node).cores);
        (gain > 0).then(|| Self { node: node as u32, gain, free_cores: shape.usable_cores(free) })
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
    let mut runs: Vec<_> = runs.map(|run| (weight(&run[0]), size(run), run)).collect();
    let kept = best_first(&mut runs, shape.need());
    in_order(machines, shape, runs[..kept].iter().flat_map(|run| run.2))
}

/// The same choice of `count` of these `nodes`, which all have one weight. The others are taken out.
pub(super) fn keep_runs(nodes: &mut FixedBitSet, count: u32) {
    let mut runs: SmallVec<[(u32, u32, usize); 32]> = SmallVec::new();
    for (index, mut bits) in nodes.as_slice().iter().copied().enumerate() {
        while bits != 0 {
            let skipped = bits.trailing_zeros();
            let (first, size) = (
                index * usize::BITS as usize + skipped as usize,
                (bits >> skipped).trailing_ones(),
            );
            match runs.last_mut() {
                Some(last) if last.2 + last.1 as usize == first => last.1 += size,
                _ => runs.push((0, size, first)),
            }
            bits &= usize::MAX.unbounded_shl(skipped + size);
        }
    }
    let kept = best_first(&mut runs, count);
    nodes.clear();
    runs[..kept].iter().fold(count, |lacking, &(_, size, first)| {
        nodes.insert_range(first..first + size.min(lacking) as usize);
        lacking.saturating_sub(size)
    });
}

/// Puts first the runs to take, each given with its weight and size, and gives how many they are.
fn best_first<T>(runs: &mut [(u32, u32, T)], need: u32) -> usize {
    let (mut lacking, mut taken) = (need, 0);
    loop {
        let merit =
            |&(weight, size, _): &(u32, u32, T)| (weight, size < lacking, size.abs_diff(lacking));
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
