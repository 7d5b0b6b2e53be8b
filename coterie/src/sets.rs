//! Families of sets that are written out in full.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use crate::error::require;
use crate::{Error, Nodes};

/// G ⊗ H of Jiang's Definition 7: every union of a set of `g` and a set of `h`, each once.
///
/// [`Coterie::p_union`](crate::Coterie::p_union) gives Min(G ⊗ H) without listing anything.
pub fn pairwise_union(g: &[Nodes], h: &[Nodes]) -> Vec<Nodes> {
    sorted(g.iter().flat_map(|a| h.iter().map(move |b| a | b)).collect())
}

/// Jiang's Min: the sets that hold no other set of the family, each once.
pub fn minimal(family: &[Nodes]) -> Vec<Nodes> {
    let family = sorted(family.to_vec());
    let index = Index::new(&family);
    let mut redundant = FixedBitSet::with_capacity(family.len());
    for position in 0..family.len() {
        if !redundant.contains(position) {
            redundant.union_with(&index.supersets_of(position));
        }
    }
    redundant.zeroes().map(|position| family[position].clone()).collect()
}

/// The order in which sets are listed: small ones first, ties by their nodes, no repeats.
pub(crate) fn sorted(mut family: Vec<Nodes>) -> Vec<Nodes> {
    family.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
    family.dedup();
    family
}

/// Checks the two properties of Definition 1 on a family without repeats.
pub(crate) fn check_coterie(quorums: &[Nodes]) -> Result<(), Error> {
    require(!quorums.is_empty(), || "a coterie needs at least one quorum".into())?;
    require(quorums.iter().all(|quorum| !quorum.is_empty()), || "a quorum is empty".into())?;
    let index = Index::new(quorums);
    for (position, quorum) in quorums.iter().enumerate() {
        if let Some(other) = index.sets_that_meet(position).zeroes().next() {
            return Err(Error::Disjoint(quorum.clone(), quorums[other].clone()));
        }
        if let Some(other) = index.supersets_of(position).ones().next() {
            return Err(Error::NotMinimal(quorums[other].clone(), quorum.clone()));
        }
    }
    Ok(())
}

/// For each node, the sets that hold it. One set is compared with 64 others at a time.
struct Index<'a> {
    family: &'a [Nodes],
    holders: BTreeMap<usize, FixedBitSet>,
}

impl<'a> Index<'a> {
    fn new(family: &'a [Nodes]) -> Self {
        let mut holders = BTreeMap::new();
        for (position, set) in family.iter().enumerate() {
            for &node in set {
                let none = || FixedBitSet::with_capacity(family.len());
                holders.entry(node).or_insert_with(none).insert(position);
            }
        }
        Self { family, holders }
    }

    fn sets_that_meet(&self, position: usize) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.family.len());
        self.family[position].iter().for_each(|node| found.union_with(&self.holders[node]));
        found
    }

    /// The other sets that hold this one.
    fn supersets_of(&self, position: usize) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(self.family.len());
        found.insert_range(..);
        found.remove(position);
        self.family[position].iter().for_each(|node| found.intersect_with(&self.holders[node]));
        found
    }
}
