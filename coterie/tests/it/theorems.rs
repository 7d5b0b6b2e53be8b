//! Jiang's Theorems 1 to 5, against the definitions.

use std::sync::LazyLock;

use gridweave_coterie::{Coterie, minimal, pairwise_union};
use proptest::prelude::*;

use crate::brute_force::*;

static UNDER_FIVE: LazyLock<Vec<Vec<Set>>> = LazyLock::new(|| coteries(5));

fn count_nondominated(candidates: impl IntoIterator<Item = Vec<Set>>) -> usize {
    let checked =
        candidates.into_iter().map(|sets| Coterie::from_quorums(sets.into_iter().map(nodes)));
    checked.flatten().filter(|coterie| coterie.witness().unwrap().is_none()).count()
}

#[test]
fn the_counts_of_nondominated_coteries_are_the_known_ones() {
    let counts = [1, 2, 3, 4, 5].map(|count| count_nondominated(antichains(count)));
    assert_eq!(counts, [1, 2, 4, 12, 81]);
    // Six nodes have 7.8 million antichains. But a nondominated coterie follows from its quorums
    // without the last node: those with it are the sets that meet them all.
    let completed = antichains(5).into_iter().map(|without| {
        let with = (0..32).filter(|&set| meets_all(set, &without)).map(|set| set | 32);
        min(with.chain(without.iter().copied()))
    });
    assert_eq!(count_nondominated(completed), 2646);
}

#[test]
fn theorem_1_a_coterie_is_dominated_exactly_if_it_has_a_witness() {
    for quorums in &*UNDER_FIVE {
        let witness = coterie(quorums).witness().unwrap();
        assert_eq!(witness.is_some(), UNDER_FIVE.iter().any(|other| dominates(other, quorums)));
        assert!(witness.is_none_or(|witness| is_witness(mask(&witness), quorums, &[])));
    }
}

#[test]
fn domination_is_definition_4_for_every_pair_under_four_nodes() {
    let all: Vec<_> = coteries(4).into_iter().map(|quorums| (coterie(&quorums), quorums)).collect();
    for (first, first_quorums) in &all {
        for (second, second_quorums) in &all {
            assert_eq!(first.dominates(second), Ok(dominates(first_quorums, second_quorums)));
        }
    }
}

#[test]
fn theorem_5_and_its_converse_hold_for_every_pair_under_four_nodes() {
    let all: Vec<_> = coteries(4).iter().map(|quorums| coterie(quorums)).collect();
    let is_nondominated = |coterie: &Coterie| coterie.witness().unwrap().is_none();
    for (index, g) in all.iter().enumerate() {
        for h in &all[index..] {
            let witness = g.p_union(h).p_witness(&[g.clone(), h.clone()]).unwrap();
            assert_eq!(witness.is_none(), is_nondominated(g) && is_nondominated(h));
        }
    }
}

fn united(parts: &[Coterie]) -> Coterie {
    parts[1..].iter().fold(parts[0].clone(), |union, part| union.p_union(part))
}

/// Moves each coterie up by 0 to 3 nodes, so that they overlap more or less.
fn shifted(part: impl Strategy<Value = Vec<Set>>) -> impl Strategy<Value = Vec<Vec<Set>>> {
    let part = (part, 0..4).prop_map(|(sets, shift)| sets.iter().map(|set| set << shift).collect());
    prop::collection::vec(part, 2..5)
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn theorem_2_a_p_coterie_is_dominated_exactly_if_it_has_a_witness(
        parts in prop::collection::vec(any_coterie(5), 2..4),
        choice: prop::sample::Index,
    ) {
        let rivals = parts.concat();
        let p_coteries: Vec<_> = UNDER_FIVE.iter().filter(|c| all_meet(c, &rivals)).collect();
        let quorums = *choice.get(&p_coteries);
        let parts: Vec<_> = parts.iter().map(|part| coterie(part)).collect();
        let witness = coterie(quorums).p_witness(&parts).unwrap();
        prop_assert_eq!(witness.is_some(), p_coteries.iter().any(|other| dominates(other, quorums)));
        prop_assert!(witness.is_none_or(|witness| is_witness(mask(&witness), quorums, &rivals)));
    }

    #[test]
    fn theorems_3_and_4_a_p_union_is_a_p_coterie(parts in shifted(any_coterie(5))) {
        let coteries: Vec<_> = parts.iter().map(|part| coterie(part)).collect();
        let union = united(&coteries);
        let quorums = listed(&union);
        prop_assert_eq!(&quorums, &parts.iter().fold(vec![0], |union, part| p_union(&union, part)));
        prop_assert!(all_meet(&quorums, &quorums) && all_meet(&quorums, &parts.concat()));
        prop_assert_eq!(union.check_p_coterie(&coteries), Ok(()));

        let lists = coteries.iter().map(|coterie| coterie.quorums().unwrap());
        let written_out = lists.reduce(|g, h| minimal(&pairwise_union(&g, &h)));
        prop_assert_eq!(written_out, union.quorums().ok());
    }

    #[test]
    fn theorem_5_a_p_union_of_nondominated_coteries_is_nondominated(
        parts in shifted(any_nondominated_coterie(5)),
    ) {
        let coteries: Vec<_> = parts.iter().map(|part| coterie(part)).collect();
        let union = united(&coteries);
        let (quorums, rivals) = (listed(&union), parts.concat());
        prop_assert!(!(0..256).any(|set| is_witness(set, &quorums, &rivals)));
        prop_assert_eq!(union.p_witness(&coteries), Ok(None));
    }
}
