//! A rate, a price or an arrival rate of 0.

use gridweave_pricing::bargaining::Rules;
use gridweave_pricing::clustering::SystemGraph;
use gridweave_pricing::{Error, Market, Scheme, best_reply, nash, optimal};
use proptest::prelude::*;

use crate::markets::{assert_near, config, markets};

#[test]
fn a_computer_that_is_down_and_a_server_with_no_jobs_change_nothing_for_the_others() {
    let plain = Market::new([10.0, 6.0], [7.0, 5.0], [[5.0, 5.0], [9.0, 1.0]]).unwrap();
    let prices = [[5.0, 1.0, 5.0], [900.0, 1.0, 2.0], [9.0, 1.0, 1.0]];
    let padded = Market::new([10.0, 0.0, 6.0], [7.0, 0.0, 5.0], prices).unwrap();
    for scheme in Scheme::ALL {
        let (expected, found) =
            (scheme.solve(&plain, 1).unwrap(), scheme.solve(&padded, 1).unwrap());
        assert_eq!(found.cost(), expected.cost(), "{scheme}");
        assert_eq!(found.loads(), [expected.loads()[0], 0.0, expected.loads()[1]]);
        assert_eq!(found.response_times()[1], f64::INFINITY);
        assert_eq!(found.fractions()[1], [0.0, 0.0, 1.0], "where its first job would cost least");
    }
    assert_near(optimal(&padded).unwrap().lower_bound, optimal(&plain).unwrap().lower_bound, 1e-9);
}

#[test]
fn a_free_computer_takes_all_that_fits_and_is_never_full() {
    let market = |arrival| Market::new([10.0, 10.0], [arrival], [[0.0, 1.0]]).unwrap();
    let light = optimal(&market(6.0)).unwrap();
    assert_eq!(light.allocation.fractions(), [[1.0, 0.0]]);
    assert_eq!((light.allocation.cost(), light.gap()), (0.0, 0.0));

    // With the free computer full, 4 of 14 jobs would cost 1 / (10 - 4) each.
    let (heavy, infimum) = (optimal(&market(14.0)).unwrap(), 4.0 / 14.0 / 6.0);
    assert!((9.9..10.0).contains(&heavy.allocation.loads()[0]));
    assert!(heavy.lower_bound <= infimum);
    assert_near(heavy.allocation.cost(), infimum, 0.03);
}

#[test]
fn a_market_with_no_jobs_costs_nothing() {
    let market = Market::new([4.0], [0.0, 0.0], [[Some(2.0)], [None]]).unwrap();
    for scheme in Scheme::ALL {
        let found = scheme.solve(&market, 1).unwrap();
        assert_eq!((found.cost(), found.mean_response_time()), (0.0, 0.0));
        assert_eq!(found.fractions(), [[1.0], [0.0]]);
        assert_eq!(market.evaluate(&found.fractions()).unwrap(), found);
    }
}

#[test]
fn an_error_names_servers_by_their_own_numbers() {
    let prices = [[Some(1.0), Some(1.0)], [Some(1.0), None]];
    let market = Market::new([0.0, 9.0], [0.0, 2.0], prices).unwrap();
    assert!(matches!(nash(&market), Err(Error::TooFewDeals { servers, .. }) if servers == [1]));
}

#[test]
fn best_replies_and_bargains_take_zeros() {
    assert_eq!(best_reply(&[0.0, 10.0, 10.0], &[1.0, 0.0, 1.0], 2.0).unwrap(), [0.0, 1.0, 0.0]);
    assert_eq!(best_reply(&[10.0, 10.0], &[4.0, 1.0], 0.0).unwrap(), [0.0, 1.0]);
    assert_eq!(Rules::new(0.0, 10.0).unwrap().bargain(0.0, 0.0).unwrap().price, Some(0.0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..config() })]

    #[test]
    fn every_scheme_gives_a_feasible_split_above_the_bound(
        market in markets(1.0),
        is_zero in prop::collection::vec(prop::bool::weighted(0.2), 62),
    ) {
        let mut is_zero = is_zero.into_iter();
        let mut thin = |value: f64| if is_zero.next().unwrap() { 0.0 } else { value };
        let rates: Vec<_> = market.rates().iter().map(|&rate| thin(rate)).collect();
        let arrivals: Vec<_> = market.arrivals().iter().map(|&arrival| thin(arrival)).collect();
        let prices: Vec<Vec<_>> = (0..market.servers())
            .map(|j| (0..market.computers()).map(|i| thin(market.price(j, i).unwrap())).collect())
            .collect();
        prop_assume!(arrivals.iter().sum::<f64>() < 0.98 * rates.iter().sum::<f64>());
        let market = Market::new(rates.clone(), arrivals, prices).unwrap();
        let bound = optimal(&market).unwrap().lower_bound;
        let line = (1..rates.len()).map(|i| (i - 1, i, 1.0));
        let clusters = SystemGraph::new(&rates, line).unwrap().cluster(3).unwrap();
        for &scheme in Scheme::ALL {
            for found in [scheme.solve(&market, 1), clusters.allocate(&market, scheme, 1)] {
                let found = found.unwrap();
                prop_assert_eq!(market.evaluate(&found.fractions()).unwrap().cost(), found.cost());
                prop_assert!(bound <= found.cost());
            }
        }
    }
}
