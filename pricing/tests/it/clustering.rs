//! Chapter 5.

use gridweave_pricing::clustering::{Clusters, SystemGraph};
use gridweave_pricing::{Error, Market, Scheme, fill_first, nash, optimal};
use proptest::prelude::*;

use crate::markets::{assert_feasible, assert_near, markets};

fn complete(capabilities: &[f64], cost: impl Fn(usize, usize) -> f64) -> SystemGraph {
    let pairs = (0..capabilities.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    SystemGraph::new(capabilities, pairs.map(|(a, b)| (a, b, cost(a, b)))).unwrap()
}

fn by_rate(market: &Market, groups: usize) -> Clusters {
    complete(market.rates(), |_, _| 1.0).cluster(groups).unwrap()
}

#[test]
fn the_link_weight_decides_between_likeness_and_nearness() {
    // Two towns, each with a slow and a fast computer.
    let graph = complete(&[1.0, 8.0, 1.0, 8.0], |a, b| if a / 2 == b / 2 { 1.0 } else { 50.0 });
    let groups = |weight| graph.clone().with_link_weight(weight).unwrap().cluster(2).unwrap();
    assert_eq!(groups(0.5).groups(), [[0, 2], [1, 3]]);
    assert_eq!(groups(2.0).groups(), [[0, 1], [2, 3]]);
}

#[test]
fn a_group_is_connected_in_the_graph() {
    let line = SystemGraph::new([1.0, 9.0, 2.0, 2.0], [(0, 1, 1.0), (1, 2, 1.0)]).unwrap();
    assert_eq!(line.cluster(3).unwrap().groups(), [vec![0], vec![1, 2], vec![3]]);
    assert_eq!(line.cluster(1).unwrap().groups(), [vec![0, 1, 2], vec![3]]);
}

#[test]
fn twins_are_split_by_the_size_limit() {
    let graph = complete(&[1.0; 7], |_, _| 0.0).with_max_size(3).unwrap();
    assert_eq!(graph.cluster(1).unwrap().groups(), [vec![0, 1, 2], vec![3, 4, 5], vec![6]]);
}

#[test]
fn groups_of_twins_lose_nothing() {
    let prices = [[2.0, 2.0, 5.0, 5.0, 5.0], [3.0, 3.0, 4.0, 4.0, 4.0]];
    let market = Market::new([10.0, 10.0, 30.0, 30.0, 30.0], [40.0, 35.0], prices).unwrap();
    let clustered = by_rate(&market, 2).allocate(&market, Scheme::Nash, 0).unwrap();
    assert_near(clustered.cost(), nash(&market).unwrap().allocation.cost(), 1e-7);
}

#[test]
fn bad_graphs_are_refused() {
    let refusal = |link| SystemGraph::new([1.0, 2.0], [link]).unwrap_err().to_string();
    assert_eq!(refusal((0, 2, 1.0)), "an end of links[0] is 2.0, but must be below 2");
    assert!(refusal((0, 1, -1.0)).starts_with("the cost of links[0] is -1.0"));
    let graph = complete(&[1.0, 2.0], |_, _| 1.0);
    assert!(graph.cluster(0).is_err());
    let market = Market::new([4.0], [1.0], [[1.0]]).unwrap();
    let result = graph.cluster(1).unwrap().allocate(&market, Scheme::Nash, 0);
    assert!(matches!(result, Err(Error::Length { .. })));
}

proptest! {
    #![proptest_config(crate::markets::config())]

    #[test]
    fn two_phases_find_a_split_if_there_is_one(market in markets(0.8), groups in 1..5_usize) {
        let result = by_rate(&market, groups).allocate(&market, Scheme::Nash, 0);
        prop_assert_eq!(result.is_ok(), fill_first(&market).is_ok());
        if let Ok(allocation) = result {
            assert_feasible(&market, &allocation);
            prop_assert!(allocation.cost() >= optimal(&market).unwrap().lower_bound);
        }
    }

    #[test]
    fn one_group_or_one_per_computer_is_the_plain_scheme(market in markets(1.0)) {
        let plain = Scheme::Gosp.solve(&market, 0).unwrap().cost();
        for groups in [1, market.computers()] {
            let clustered = by_rate(&market, groups).allocate(&market, Scheme::Gosp, 0).unwrap();
            assert_near(clustered.cost(), plain, 1e-8);
        }
    }
}
