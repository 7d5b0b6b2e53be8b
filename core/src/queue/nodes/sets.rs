//! Sets of nodes, read a word at a time.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::model::layout::Layout;

const BITS: usize = usize::BITS as usize;

/// These nodes as a set. A site without nodes is its one machine.
pub(crate) fn node_set(layout: &Layout, nodes: impl IntoIterator<Item = usize>) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(layout.cluster.nodes.len().max(1));
    set.extend(nodes.into_iter().chain((!layout.has_nodes()).then_some(0)));
    set
}

/// Whether at least `count` nodes are in both sets.
#[inline]
pub(crate) fn have_in_common(one: &FixedBitSet, other: &FixedBitSet, count: u32) -> bool {
    let both = one.as_slice().iter().zip(other.as_slice()).map(|(one, other)| one & other);
    match count {
        1 => both.fold(0, |any, block| any | block) != 0,
        _ => both.filter(|&block| block != 0).map(usize::count_ones).sum::<u32>() >= count,
    }
}

/// The nodes that are in both sets, in order.
#[inline]
pub(crate) fn common<'a>(
    one: &'a FixedBitSet,
    other: &'a FixedBitSet,
) -> impl Iterator<Item = usize> + 'a {
    ones(one.as_slice().iter().zip(other.as_slice()).map(|(one, other)| one & other))
}

/// The nodes of a set that has these blocks, in order.
#[inline]
pub(super) fn ones(mut blocks: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let (mut read, mut bits) = (0, 0_usize);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while bits == 0 {
                (bits, read) = (blocks.next()?, read + 1);
            }
            let node = (read - 1) * BITS + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(node)
        },
    )
}

/// The nodes of a range that are not in the set, in order.
#[inline]
pub(super) fn missing(set: &FixedBitSet, run: Range<usize>) -> impl Iterator<Item = usize> {
    let (first, last) = (run.start / BITS, (run.end - 1) / BITS);
    let blocks = (first..=last).map(move |index| {
        let from = if index == first { usize::MAX << (run.start % BITS) } else { usize::MAX };
        let until = if index == last {
            usize::MAX >> (BITS - 1 - (run.end - 1) % BITS)
        } else {
            usize::MAX
        };
        !set.as_slice()[index] & from & until
    });
    ones(blocks).map(move |node| first * BITS + node)
}

/// Each run of neighbors, in order.
#[inline]
pub(super) fn runs(set: &FixedBitSet) -> impl Iterator<Item = Range<usize>> {
    let mut inside = 0;
    let mut edges = ones(set.as_slice().iter().map(move |block| {
        block ^ (block << 1 | std::mem::replace(&mut inside, block >> (BITS - 1)))
    }));
    std::iter::from_fn(move || Some(edges.next()?..edges.next().unwrap_or(set.len())))
}
