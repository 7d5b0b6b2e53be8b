//! The definitions, applied to every subset of a few nodes. A set is a bit mask.

use gridweave_coterie::{Coterie, Nodes};
use proptest::prelude::*;

pub(crate) type Set = u32;

pub(crate) fn nodes(set: Set) -> Nodes {
    (0..32).filter(|node| set >> node & 1 == 1).collect()
}

pub(crate) fn mask(nodes: &Nodes) -> Set {
    nodes.iter().map(|node| 1 << node).sum()
}

/// Reads `12 13` as {{1, 2}, {1, 3}}.
pub(crate) fn sets(text: &str) -> Vec<Nodes> {
    let digits = |word: &str| word.bytes().map(|digit| usize::from(digit - b'0')).collect();
    text.split_whitespace().map(digits).collect()
}

/// The coterie that [`sets`] reads.
pub(crate) fn written(text: &str) -> Coterie {
    Coterie::from_quorums(sets(text)).unwrap()
}

pub(crate) fn coterie(quorums: &[Set]) -> Coterie {
    Coterie::from_quorums(quorums.iter().copied().map(nodes)).unwrap()
}

/// The library's list of quorums, in ascending order.
pub(crate) fn listed(coterie: &Coterie) -> Vec<Set> {
    let mut quorums: Vec<Set> = coterie.quorums().unwrap().iter().map(mask).collect();
    quorums.sort_unstable();
    quorums
}

pub(crate) fn holds_one(set: Set, family: &[Set]) -> bool {
    family.iter().any(|member| member & !set == 0)
}

pub(crate) fn meets_all(set: Set, family: &[Set]) -> bool {
    family.iter().all(|member| member & set != 0)
}

pub(crate) fn all_meet(first: &[Set], second: &[Set]) -> bool {
    first.iter().all(|&set| meets_all(set, second))
}

/// Min, in ascending order.
pub(crate) fn min(family: impl IntoIterator<Item = Set>) -> Vec<Set> {
    let mut family: Vec<Set> = family.into_iter().collect();
    family.sort_unstable();
    let mut kept = Vec::new();
    for set in family {
        if !holds_one(set, &kept) {
            kept.push(set);
        }
    }
    kept
}

pub(crate) fn p_union(first: &[Set], second: &[Set]) -> Vec<Set> {
    min(first.iter().flat_map(|a| second.iter().map(move |b| a | b)))
}

/// Definitions 4 and 6, for families in ascending order.
pub(crate) fn dominates(better: &[Set], worse: &[Set]) -> bool {
    better != worse && worse.iter().all(|&quorum| holds_one(quorum, better))
}

/// Whether a set holds none of the quorums, and meets all of them and all of `rivals`.
pub(crate) fn is_witness(set: Set, quorums: &[Set], rivals: &[Set]) -> bool {
    !holds_one(set, quorums) && meets_all(set, quorums) && meets_all(set, rivals)
}

/// Every family of subsets of `count` nodes in which no set holds another, in ascending order.
pub(crate) fn antichains(count: usize) -> Vec<Vec<Set>> {
    let mut found = vec![Vec::new()];
    for set in 0..1 << count {
        let open = found.iter().filter(|family| !holds_one(set, family));
        let longer: Vec<Vec<Set>> = open.map(|family| [family, &[set][..]].concat()).collect();
        found.extend(longer);
    }
    found
}

/// Every coterie under `count` nodes.
pub(crate) fn coteries(count: usize) -> Vec<Vec<Set>> {
    let mut families = antichains(count);
    families.retain(|family| !family.is_empty() && all_meet(family, family));
    families
}

/// The coterie of those sets that meet all the earlier ones that were kept.
fn greedy_coterie(candidates: impl IntoIterator<Item = Set>) -> Vec<Set> {
    let mut kept = Vec::new();
    for set in candidates {
        if set != 0 && meets_all(set, &kept) {
            kept.push(set);
        }
    }
    min(kept)
}

pub(crate) fn any_coterie(count: usize) -> impl Strategy<Value = Vec<Set>> {
    prop::collection::vec(1..(1 as Set) << count, 1..12).prop_map(greedy_coterie)
}

/// No set can be added to these, since every set was offered.
pub(crate) fn any_nondominated_coterie(count: usize) -> impl Strategy<Value = Vec<Set>> {
    Just((1..1 << count).collect::<Vec<Set>>()).prop_shuffle().prop_map(greedy_coterie)
}

/// The same cases on every run, and no files left behind.
pub(crate) fn cases(cases: u32) -> ProptestConfig {
    let rng_seed = prop::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}
