use gridweave_sharing::Demand;
use proptest::prelude::*;

use crate::assert_near;

#[test]
fn equal_rates_make_each_neighbor_a_coin_toss() {
    let demand = Demand::new(2.0, 2.0).unwrap();
    let distribution: Vec<_> = demand.distribution(3).collect();
    assert_eq!(distribution.len(), 4);
    for (probability, eighths) in distribution.into_iter().zip([1.0, 3.0, 3.0, 1.0]) {
        assert_near(probability, eighths / 8.0, 1e-12);
    }
    assert_near(demand.utilization(3), 7.0 / 8.0, 1e-12);
    assert_eq!(demand.utilization(0), 0.0);
}

#[test]
fn the_distribution_survives_sets_whose_first_term_underflows() {
    assert_near(Demand::new(1.0, 1.0).unwrap().distribution(5000).sum(), 1.0, 1e-9);
}

#[test]
fn bad_rates_and_unreachable_utilizations_are_refused() {
    for (arrival, end) in [(0.0, 1.0), (1.0, -1.0), (f64::NAN, 1.0), (1e300, 1e-300)] {
        assert!(Demand::new(arrival, end).is_err());
    }
    let error = Demand::new(0.3, 1.0).unwrap().neighbors_for(1.0).unwrap_err();
    assert_eq!(error.to_string(), "the utilization is 1, but must be at least 0 and below 1");
    assert!(Demand::new(1e-30, 1.0).unwrap().neighbors_for(0.5).is_err());
}

proptest! {
    #[test]
    fn flows_balance_across_every_cut(arrival in 0.05..5.0, end in 0.05..5.0, n in 1..40usize) {
        let demand = Demand::new(arrival, end).unwrap();
        let pi: Vec<_> = demand.distribution(n).collect();
        assert_near(pi.iter().sum(), 1.0, 1e-9);
        assert_near(demand.utilization(n), 1.0 - pi[0], 1e-9);
        for i in 0..n {
            let up = (n - i) as f64 * arrival * pi[i];
            assert_near((i + 1) as f64 * end * pi[i + 1] / up, 1.0, 1e-9);
        }
    }

    #[test]
    fn the_inverse_gives_the_fewest_neighbors(arrival in 0.01..1.0, n in 0..30usize) {
        let demand = Demand::new(arrival, 1.0).unwrap();
        let utilization = demand.utilization(n);
        prop_assert_eq!(demand.neighbors_for(utilization), Ok(n));
        prop_assert_eq!(demand.neighbors_for(utilization.next_up()), Ok(n + 1));
    }
}
