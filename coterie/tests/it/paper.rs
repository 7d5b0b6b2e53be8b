//! Every example in Jiang's paper, with its misprints corrected, and the two counterexamples.

use gridweave_coterie::{
    Coterie, Family, LocalCoterie, Nodes, ResourceGraph, minimal, pairwise_union,
};

use crate::brute_force::{assert_close, sets, written};

/// The paper counts from 1, so our process i runs on node i + 1.
fn graph(resources: &str) -> ResourceGraph {
    ResourceGraph::on_nodes((1..).zip(sets(resources)))
}

fn figure_1() -> ResourceGraph {
    graph("1 12 2")
}

fn figure_2() -> ResourceGraph {
    graph("12 1 2 1 2")
}

fn local(graph: &ResourceGraph, coteries: &[&str]) -> LocalCoterie {
    LocalCoterie::new(graph, coteries.iter().copied().map(written)).unwrap()
}

#[track_caller]
fn assert_quorums(local: &LocalCoterie, expected: &[&str]) {
    let quorums = |process| local.coterie(process).unwrap().quorums().unwrap();
    let found: Vec<_> = (0..local.graph().processes()).map(quorums).collect();
    assert_eq!(found, expected.iter().copied().map(sets).collect::<Vec<_>>());
}

#[test]
fn the_example_of_definition_1_is_the_majority_of_three() {
    assert_eq!(Coterie::majority(1..=3).unwrap().quorums().unwrap(), sets("12 13 23"));
}

#[test]
fn the_example_of_definition_2_is_a_local_coterie_for_figure_1() {
    assert_quorums(&local(&figure_1(), &["1", "13", "3"]), &["1", "13", "3"]);
}

#[test]
fn kakugawa_and_yamashita_give_each_process_all_its_rivals() {
    let built = LocalCoterie::kakugawa_yamashita(&figure_1());
    assert_quorums(&built, &["12", "123", "23"]);
    assert!(built.witness().unwrap().is_some());
}

#[test]
fn figure_2_has_the_printed_coteries() {
    let (first, second) = ("12 14 24", "13 15 35");
    let unions = pairwise_union(&sets(first), &sets(second));
    assert_eq!(unions, sets("123 125 134 145 1234 1235 1245 1345 2345"));
    let graph = figure_2();
    assert_eq!(graph.users().values().cloned().collect::<Vec<_>>(), sets("124 135"));
    for built in [LocalCoterie::cheng(&graph), LocalCoterie::jiang(&graph, Family::Majority)] {
        assert_quorums(&built, &["123 125 134 145 2345", first, second, first, second]);
        assert_eq!(built.witness(), Ok(None));
    }
}

#[test]
fn figure_2s_first_coterie_is_nondominated_as_a_p_coterie_but_not_as_a_coterie() {
    let first = written("123 125 134 145 2345");
    assert_eq!(first.p_witness(&[written("12 14 24"), written("13 15 35")]), Ok(None));
    assert_eq!(first.witness().unwrap().map(|witness| witness.len()), Some(2));
}

#[test]
fn the_example_of_definition_4_dominates_one_way() {
    let (better, worse) = (written("12 13 14 234"), written("123 124 134 234"));
    assert_eq!(better.dominates(&worse), Ok(true));
    assert_eq!(worse.dominates(&better), Ok(false));
    assert_eq!(better.dominates(&better), Ok(false));
}

#[test]
fn the_example_of_definition_5_dominates_one_way() {
    // As printed, the second list is a local coterie for Figure 1 too.
    let better = local(&figure_1(), &["1", "13", "3"]);
    let worse = local(&figure_1(), &["12", "123", "3"]);
    assert_eq!(better.dominates(&worse), Ok(true));
    assert_eq!(worse.dominates(&better), Ok(false));
    assert_eq!(better.dominates(&better), Ok(false));
    assert_eq!(written("13").dominates(&written("123")), Ok(true));
    assert_eq!(written("13").dominates(&written("12")), Ok(false));
}

#[test]
fn the_example_of_definition_7_has_six_unions_and_three_minimal_ones() {
    let (g, h) = ("12 23 13", "23 34 24");
    let unions = pairwise_union(&sets(g), &sets(h));
    assert_eq!(unions, sets("23 123 124 134 234 1234"));
    assert_eq!(minimal(&unions), sets("23 124 134"));
    assert_eq!(written(g).p_union(&written(h)).quorums().unwrap(), sets("23 124 134"));
}

#[test]
fn the_papers_construction_can_be_dominated_and_the_repair_mends_it() {
    let graph = graph("12 1 1");
    let built = LocalCoterie::jiang(&graph, Family::Majority);
    assert_quorums(&built, &["12 13", "12 13 23", "12 13 23"]);
    let witness = built.witness().unwrap().unwrap();
    assert_eq!((witness.process, witness.nodes), (0, Nodes::from([2, 3])));

    let repaired = LocalCoterie::nondominated(&graph, Family::Majority);
    assert_quorums(&repaired, &["12 13 23"; 3]);
    assert_eq!(repaired.dominates(&built), Ok(true));
    let availability = |local: &LocalCoterie| local.coterie(0).unwrap().availability(|_| 0.9);
    assert_close(availability(&built).unwrap(), 0.891, 1e-12);
    assert_close(availability(&repaired).unwrap(), 0.972, 1e-12);
}

#[test]
fn the_converse_of_theorem_5_fails_for_three_coteries() {
    let parts = ["1", "2", "12"].map(written);
    let union = parts[0].p_union(&parts[1]).p_union(&parts[2]);
    assert_eq!(union.p_witness(&parts), Ok(None));
    assert!(parts[2].witness().unwrap().is_some());
}
