//! Bad input is refused with its cause.

use gridweave_coterie::{Coterie, Family, LocalCoterie, ResourceGraph};

use crate::brute_force::{sets, written};

#[test]
fn a_bad_coterie_is_refused_with_the_cause() {
    let three = written("12 13 23");
    let refusals = [
        (Coterie::from_quorums(sets("12 23 34")), "the quorums {1, 2} and {3, 4} share no node"),
        (
            Coterie::from_quorums(sets("123 12")),
            "the quorum {1, 2, 3} is not minimal: it holds the quorum {1, 2}",
        ),
        (Coterie::from_quorums(sets("")), "a coterie needs at least one quorum"),
        (Coterie::from_quorums([[]]), "a quorum is empty"),
        (Coterie::majority([]), "a coterie needs at least one node"),
        (Family::Lovasz.over([]), "a coterie needs at least one node"),
        (Coterie::majority([1, 2, 1]), "node 1 is given twice"),
        (Coterie::weighted_majority([(1, 0)]), "a weighted majority needs at least one vote"),
        (Coterie::tree(0..3, 1), "a tree's fan-out must be 2 or more, not 1"),
        (Coterie::hierarchical(0..8, &[3, 3]), "the fan-outs [3, 3] must multiply to the 8 nodes"),
        (Coterie::cohorts([0..1, 1..1]), "a row is empty"),
        (Coterie::cohorts([0..1, 0..2]), "node 0 is given twice"),
        (Coterie::grid(0..4, 0), "a grid needs at least one column"),
        (three.composite(4, &written("5")), "node 4 is not in the outer coterie"),
        (three.composite(1, &written("2")), "node 2 is given twice"),
    ];
    for (result, message) in refusals {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
}

#[test]
fn a_p_coterie_must_meet_its_coteries() {
    let error = written("12").p_witness(&[written("1"), written("13 14 34")]).unwrap_err();
    assert_eq!(error.to_string(), "the quorums {1, 2} and {3, 4} share no node");
}

#[test]
fn a_bad_local_coterie_is_refused_with_the_cause() {
    let graph = ResourceGraph::new(sets("1 12 2"));
    let refusal = |coteries: &[&str]| {
        let coteries = coteries.iter().map(|text| (!text.is_empty()).then(|| written(text)));
        LocalCoterie::new(&graph, coteries).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(&["1", "12 13", "3"]),
        "processes 1 and 2 share a resource, but their quorums {1, 2} and {3} share no node"
    );
    assert_eq!(refusal(&["1", "", "1"]), "process 1 uses resources, so it needs a coterie");
    assert_eq!(refusal(&["1"]), "3 processes need as many coteries, not 1");
}

#[test]
fn an_edge_must_join_two_processes_of_the_graph() {
    for edge in [(1, 1), (0, 2)] {
        let error = ResourceGraph::from_conflicts(2, [edge]).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("the edge {edge:?} must join two different processes below 2")
        );
    }
}

#[test]
fn a_chance_must_be_from_0_to_1() {
    for chance in [-0.1, 1.5, f64::NAN] {
        let error = written("7").availability(|_| chance).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("the chance that node 7 is up must be from 0 to 1, not {chance}")
        );
    }
}
