//! Availability, resilience, sizes, picks and load.

use gridweave_coterie::{Coterie, Family, Nodes};
use proptest::prelude::*;

use crate::brute_force::*;

const NODES: usize = 8;

/// Listed, structured, weighted and united coteries, which take different paths in the library.
fn any_shape() -> impl Strategy<Value = Coterie> {
    let some_nodes = prop::sample::subsequence((0..NODES).collect::<Vec<_>>(), 1..=NODES);
    let single = prop_oneof![
        any_coterie(NODES).prop_map(|quorums| coterie(&quorums)),
        (prop::sample::select(Family::ALL), some_nodes.prop_shuffle())
            .prop_map(|(family, nodes)| family.over(nodes).unwrap()),
        prop::collection::vec(1..9_u32, 1..=NODES)
            .prop_map(|votes| Coterie::weighted_majority((0..).zip(votes)).unwrap()),
    ];
    prop::collection::vec(single, 1..3)
        .prop_map(|parts| parts.into_iter().reduce(|g, h| g.p_union(&h)).unwrap())
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn availability_is_the_sum_over_all_states_with_a_quorum(
        coterie in any_shape(),
        up in prop::array::uniform8(0.0..=1.0_f64),
    ) {
        let quorums = listed(&coterie);
        let chance = |set: Set| -> f64 {
            (0..NODES).map(|n| if set >> n & 1 == 1 { up[n] } else { 1.0 - up[n] }).product()
        };
        let expected = (0..1 << NODES).filter(|&set| holds_one(set, &quorums)).map(chance).sum();
        assert_close(coterie.availability(|node| up[node]).unwrap(), expected, 1e-12);
    }

    #[test]
    fn resilience_and_sizes_follow_from_the_quorums(coterie in any_shape()) {
        let quorums = listed(&coterie);
        let fatal = (0..1 << NODES).filter(|&down| meets_all(down, &quorums)).map(Set::count_ones);
        prop_assert_eq!(coterie.resilience(), Ok(fatal.min().unwrap() as usize - 1));
        let sizes = || quorums.iter().map(|quorum| quorum.count_ones() as usize);
        prop_assert_eq!(coterie.quorum_sizes(), Ok(sizes().min().unwrap()..=sizes().max().unwrap()));
    }

    #[test]
    fn a_pick_is_a_live_quorum_whenever_there_is_one(coterie in any_shape()) {
        let quorums = listed(&coterie);
        for live in 0..1 << NODES {
            let picked = coterie.pick(nodes(live)).as_ref().map(mask);
            prop_assert_eq!(picked.is_some(), holds_one(live, &quorums));
            prop_assert_eq!(picked.is_some(), coterie.has_quorum(&nodes(live)));
            prop_assert!(picked.is_none_or(|picked| quorums.contains(&picked) && picked & !live == 0));
        }
    }

    #[test]
    fn the_optimal_load_is_that_of_the_linear_program_over_all_quorums(coterie in any_shape()) {
        let quorums = listed(&coterie);
        let strategy = coterie.optimal_strategy().unwrap();
        prop_assert!(strategy.quorums().iter().all(|(used, p)| quorums.contains(&mask(used)) && *p > 0.0));
        assert_close(strategy.quorums().iter().map(|(_, p)| p).sum(), 1.0, 1e-9);
        assert_close(strategy.load(), textbook_load(&quorums), 1e-6);
    }
}

/// The dual of the textbook's program, which microlp is given one violated quorum at a time.
#[test]
fn every_family_has_the_load_that_microlp_finds() {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    for (family, count) in Family::ALL.iter().flat_map(|f| (1..=16).map(move |n| (f, n))) {
        let coterie = family.over(0..count).unwrap();
        let quorums = coterie.quorums().unwrap();
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let prices: Vec<_> = (0..count).map(|_| problem.add_var(1.0, (0.0, 1.0))).collect();
        let total = loop {
            let solution = problem.solve().unwrap().into_solution().unwrap();
            let values: Vec<f64> = prices.iter().map(|&price| solution.var_value(price)).collect();
            let cost = |quorum: &Nodes| quorum.iter().map(|&node| values[node]).sum::<f64>();
            let cheapest = quorums.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap();
            if cost(cheapest) > 1.0 - 1e-7 {
                break values.iter().sum::<f64>();
            }
            let sum = cheapest.iter().map(|&node| (prices[node], 1.0));
            problem.add_constraint(sum, ComparisonOp::Ge, 1.0);
        };
        let strategy = coterie.optimal_strategy().unwrap();
        assert!(strategy.quorums().iter().all(|(quorum, _)| coterie.has_quorum(quorum)));
        assert_close(strategy.load(), 1.0 / total, 1e-6);
    }
}

/// Naor and Wool's definition, with a variable for each quorum.
fn textbook_load(quorums: &[Set]) -> f64 {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let load = problem.add_var(1.0, (0.0, 1.0));
    let uses: Vec<_> = quorums.iter().map(|&set| (set, problem.add_var(0.0, (0.0, 1.0)))).collect();
    problem.add_constraint(uses.iter().map(|&(_, share)| (share, 1.0)), ComparisonOp::Eq, 1.0);
    for node in 0..NODES {
        let through = uses.iter().filter(|(set, _)| set >> node & 1 == 1);
        let terms = through.map(|&(_, share)| (share, 1.0)).chain([(load, -1.0)]);
        problem.add_constraint(terms, ComparisonOp::Le, 0.0);
    }
    problem.solve().unwrap().into_solution().unwrap().var_value(load)
}

#[test]
fn known_systems_have_their_known_loads() {
    let fano = written("123 145 167 246 257 347 356");
    let listed_majority =
        Coterie::from_quorums(Coterie::majority(0..11).unwrap().quorums().unwrap());
    let expected = [
        (Coterie::majority(0..15), 8.0 / 15.0),
        (listed_majority, 6.0 / 11.0),
        (Coterie::grid(0..16, 4), 0.4375),
        (Coterie::grid(0..25, 5), 0.36),
        (Coterie::grid(0..64, 8), 15.0 / 64.0),
        (Coterie::hierarchical(0..81, &[3; 4]), 16.0 / 81.0),
        // Naor and Wool: a binary tree of height h has the load 2 / (h + 2).
        (Coterie::tree(0..63, 2), 2.0 / 7.0),
        (Coterie::tree(0..127, 2), 0.25),
        (Ok(fano), 3.0 / 7.0),
        (Coterie::majority([4]), 1.0),
    ];
    for (coterie, load) in expected {
        assert_close(coterie.unwrap().optimal_strategy().unwrap().load(), load, 1e-6);
    }
}

#[test]
fn a_tree_with_all_nodes_up_picks_the_path_to_the_preferred_leaf() {
    let tree = Coterie::tree(1..=15, 2).unwrap();
    assert_eq!(tree.pick([13, 6, 3].into_iter().chain(1..=15)), Some(Nodes::from([1, 3, 6, 13])));
}
