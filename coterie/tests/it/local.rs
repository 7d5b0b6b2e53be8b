//! Local coteries: their constructions, the exact test and the repair.

use gridweave_coterie::{Construction, Family, LocalCoterie, ResourceGraph};
use proptest::prelude::*;

use crate::brute_force::*;

/// Each process's quorums.
type Lists = Vec<Vec<Set>>;

fn graph(uses: &[Set]) -> ResourceGraph {
    ResourceGraph::new(uses.iter().copied().map(nodes))
}

fn lists(local: &LocalCoterie) -> Lists {
    (0..local.graph().processes())
        .map(|p| local.coterie(p).map(listed).unwrap_or_default())
        .collect()
}

fn checked(uses: &[Set], lists: &Lists) -> Option<LocalCoterie> {
    let coteries = lists.iter().map(|list| (!list.is_empty()).then(|| coterie(list)));
    LocalCoterie::new(&graph(uses), coteries).ok()
}

/// The quorums of a process and of all its rivals.
fn rival_quorums(uses: &[Set], lists: &Lists, process: usize) -> Vec<Set> {
    let rivals = (0..uses.len()).filter(|&other| uses[other] & uses[process] != 0);
    rivals.flat_map(|rival| lists[rival].clone()).collect()
}

fn is_local_coterie(uses: &[Set], lists: &Lists) -> bool {
    (0..uses.len()).all(|p| {
        lists[p].is_empty() == (uses[p] == 0) && all_meet(&lists[p], &rival_quorums(uses, lists, p))
    })
}

fn has_witness(uses: &[Set], lists: &Lists) -> bool {
    (0..uses.len()).filter(|&process| uses[process] != 0).any(|process| {
        let rivals = rival_quorums(uses, lists, process);
        (0..1 << uses.len()).any(|set| is_witness(set, &lists[process], &rivals))
    })
}

/// Definition 5.
fn lists_dominate(better: &Lists, worse: &Lists) -> bool {
    better != worse && better.iter().zip(worse).all(|(b, w)| b == w || dominates(b, w))
}

#[test]
fn validation_the_test_and_the_repair_agree_with_the_definitions_on_all_lists_for_three() {
    let all = coteries(3);
    for uses in [[1, 3, 2], [3, 1, 1], [3, 6, 5], [1, 1, 2]] {
        let digits =
            |code: usize| [1, all.len(), all.len().pow(2)].map(|unit| code / unit % all.len());
        let every = (0..all.len().pow(3)).map(|code| digits(code).map(|d| all[d].clone()).to_vec());
        let (valid, invalid): (Vec<_>, Vec<_>) = every.partition(|l| is_local_coterie(&uses, l));
        assert!(invalid.iter().all(|lists| checked(&uses, lists).is_none()));
        let is_dominated = |lists: &Lists| valid.iter().any(|other| lists_dominate(other, lists));
        for before in &valid {
            let local = checked(&uses, before).unwrap();
            assert_eq!(local.witness().unwrap().is_some(), is_dominated(before));
            let after = lists(&local.repaired());
            assert!(valid.contains(&after) && !is_dominated(&after));
            assert_eq!(lists_dominate(&after, before), is_dominated(before));
        }
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn every_construction_is_a_local_coterie_and_the_test_is_exact(
        uses in prop::collection::vec(0..16 as Set, 1..8),
        family in prop::sample::select(Family::ALL),
    ) {
        for construction in Construction::ALL {
            let local = construction.build(&graph(&uses), family);
            let lists = lists(&local);
            prop_assert!(is_local_coterie(&uses, &lists));
            // Read back from the lists, nothing is taken as proven.
            for local in [local, checked(&uses, &lists).unwrap()] {
                let witness = local.witness().unwrap();
                prop_assert_eq!(witness.is_some(), has_witness(&uses, &lists));
                if let Some(witness) = witness {
                    let rivals = rival_quorums(&uses, &lists, witness.process);
                    prop_assert!(is_witness(mask(&witness.nodes), &lists[witness.process], &rivals));
                }
            }
        }
    }

    #[test]
    fn a_repair_ends_nondominated_and_takes_no_quorum_away(
        uses in prop::collection::vec(0..32 as Set, 1..9),
        family in prop::sample::select(Family::ALL),
        construction in prop::sample::select(Construction::ALL),
    ) {
        let built = construction.build(&graph(&uses), family);
        let repaired = built.clone().repaired();
        let (before, after) = (lists(&built), lists(&repaired));
        prop_assert!(repaired.skipped_repairs().is_empty());
        prop_assert!(is_local_coterie(&uses, &after) && !has_witness(&uses, &after));
        prop_assert_eq!(lists_dominate(&after, &before), has_witness(&uses, &before));
        prop_assert_eq!(repaired.dominates(&built), Ok(before != after));
    }
}

#[test]
fn a_conflict_graph_has_a_resource_for_each_edge() {
    let ring = ResourceGraph::from_conflicts(4, [(0, 1), (1, 2), (2, 0)]).unwrap();
    assert_eq!(ring, graph(&[0b101, 0b011, 0b110, 0]));
    assert!(LocalCoterie::nondominated(&ring, Family::Majority).coterie(3).is_none());
}

#[test]
fn a_node_with_several_kinds_of_job_is_one_arbiter() {
    let graph = ResourceGraph::on_nodes([(1, [7]), (1, [7]), (2, [7]), (3, [7])]);
    let local = LocalCoterie::nondominated(&graph, Family::Majority);
    assert_eq!(local.coterie(1).unwrap().quorums().unwrap(), sets("12 13 23"));
}

#[test]
fn a_resource_may_have_arbiters_that_do_not_use_it() {
    let arbiters = |resource, _: &_| Ok(written(["56 57 67", "8"][resource]));
    let local = LocalCoterie::from_resources(&graph(&[1, 3]), arbiters).unwrap();
    assert_eq!(local.coterie(1).unwrap().quorums().unwrap(), sets("568 578 678"));
}
