//! Coteries whose quorums could never be listed.

use gridweave_coterie::{Coterie, Error, Family, LocalCoterie, Nodes, ResourceGraph};

use crate::brute_force::assert_close;

#[test]
fn a_majority_of_1001_picks_501_live_nodes() {
    let majority = Coterie::majority(0..1001).unwrap();
    assert_eq!(majority.pick((0..1001).step_by(2)), Some((0..1001).step_by(2).collect()));
    assert_eq!(majority.pick((0..1001).rev()), Some((500..1001).collect()));
    assert_eq!(majority.pick(0..500), None);
}

#[test]
fn a_p_union_of_large_majorities_picks_a_majority_of_each_and_nothing_spare() {
    let ranges = [0..1001, 400..1401, 800..1801];
    let [a, b, c] = ranges.clone().map(|nodes| Coterie::majority(nodes).unwrap());
    let union = a.p_union(&b).p_union(&c);
    let is_enough = |nodes: &Nodes| ranges.iter().all(|r| nodes.range(r.clone()).count() > 500);
    let quorum = union.pick((0..1801).filter(|node| node % 3 != 0)).unwrap();
    assert!(is_enough(&quorum) && quorum.iter().all(|node| node % 3 != 0));
    assert!(quorum.iter().all(|&node| !is_enough(&(&quorum - &Nodes::from([node])))));
    assert_eq!(union.pick(0..1300), None);
}

#[test]
fn a_majority_of_1001_is_analyzed_exactly() {
    let majority = Coterie::majority(0..1001).unwrap();
    let mut term = 1e-160;
    // The binomial terms up to a common factor, which keeps them within range.
    let (mut all, mut enough) = (0.0, 0.0);
    for up in 0..=1001 {
        all += term;
        enough += if up > 500 { term } else { 0.0 };
        term *= f64::from(1001 - up) / f64::from(up + 1) * 0.52 / 0.48;
    }
    assert_close(majority.availability(|_| 0.52).unwrap(), enough / all, 1e-12);
    assert_eq!(majority.resilience(), Ok(500));
    assert_eq!(majority.quorum_sizes(), Ok(501..=501));
    assert_eq!(majority.witness(), Ok(None));
    assert_close(majority.optimal_strategy().unwrap().load(), 501.0 / 1001.0, 1e-12);
}

#[test]
fn a_tree_of_1023_is_analyzed_exactly() {
    let tree = Coterie::tree(0..1023, 2).unwrap();
    let taller = |below: f64, _| 0.6 * (1.0 - (1.0 - below).powi(2)) + 0.4 * below.powi(2);
    assert_close(tree.availability(|_| 0.6).unwrap(), (1..10).fold(0.6, taller), 1e-12);
    assert_eq!(tree.resilience(), Ok(9));
    assert_eq!(tree.quorum_sizes(), Ok(10..=512));
    assert_eq!(tree.witness(), Ok(None));
}

#[test]
fn the_deepest_diagram_fits_the_stack_of_a_thread() {
    let chain = Family::Level.over(0..4095).unwrap();
    assert_eq!(chain.quorum_sizes(), Ok(2..=2048));
    assert_eq!(chain.dominates(&chain.p_union(&Coterie::majority([0]).unwrap())), Ok(true));
}

#[test]
fn an_answer_that_would_explode_is_refused_with_the_limit() {
    let refusal = |error: Error| {
        assert!(matches!(error, Error::TooLarge { .. }));
        error.to_string().replace("the exact answer is over the limit of ", "")
    };
    let majority = |nodes| Coterie::majority(nodes).unwrap();
    assert_eq!(refusal(majority(0..101).quorums().unwrap_err()), "100000 listed quorums");
    assert_eq!(
        refusal(majority(0..5001).witness().unwrap_err()),
        "4096 nodes in a decision diagram"
    );
    let tree = Coterie::tree(0..255, 2).unwrap();
    assert_eq!(refusal(tree.optimal_strategy().unwrap_err()), "128 nodes in a linear program");
    let union = majority(0..1001).p_union(&majority(500..1501));
    assert_eq!(refusal(union.availability(|_| 0.9).unwrap_err()), "1500000 decision diagram steps");
}

#[test]
fn the_counterexample_is_repaired_among_1001_processes() {
    let graph = ResourceGraph::new((0..1001).map(|process| 0..if process == 0 { 2 } else { 1 }));
    let built = LocalCoterie::jiang(&graph, Family::Majority);
    assert_eq!(built.coterie(0).unwrap().pick(1..1001), None);
    let repaired = built.repaired();
    assert_eq!(repaired.skipped_repairs(), [0; 0]);
    assert_eq!(repaired.coterie(0).unwrap().pick(1..1001), Some((1..=501).collect()));
}

#[test]
fn a_long_chain_of_rivals_is_repaired_in_full() {
    let ring = ResourceGraph::from_conflicts(1000, (0..1000).map(|seat| (seat, (seat + 1) % 1000)));
    let local = LocalCoterie::nondominated(&ring.unwrap(), Family::Majority);
    assert_eq!(local.skipped_repairs(), [0; 0]);
    let coteries = (0..1000).map(|seat| local.coterie(seat).cloned());
    assert_eq!(LocalCoterie::new(local.graph(), coteries).unwrap().witness(), Ok(None));
}

#[test]
fn a_repair_that_is_too_large_is_reported_and_leaves_a_safe_coterie() {
    let pairs = (0..40).flat_map(|a| (0..a).map(move |b| [a, b]));
    let graph = ResourceGraph::new(pairs);
    let local = LocalCoterie::nondominated(&graph, Family::Majority);
    assert!(!local.skipped_repairs().is_empty());
    let skipped = local.skipped_repairs()[0];
    let quorum = local.coterie(skipped).unwrap().pick(0..780).unwrap();
    for &rival in &graph.users()[&graph.resources_of(skipped)[0]] {
        let others = (0..780).filter(|node| !quorum.contains(node));
        assert_eq!(local.coterie(rival).unwrap().pick(others), None);
    }
}
