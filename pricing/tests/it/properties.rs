//! What must hold on every market.

use gridweave_pricing::{Error, Market, Scheme, best_reply, gosp, nash, optimal};
use proptest::prelude::*;

use crate::markets::{assert_feasible, assert_near, markets, server_cost, system_cost};

/// Hall's condition: every set of servers has deals with more capacity than it needs.
fn has_a_split(market: &Market) -> bool {
    (1..1_u32 << market.servers()).all(|set| {
        let servers = || (0..market.servers()).filter(move |server| set >> server & 1 == 1);
        let usable =
            (0..market.computers()).filter(|&i| servers().any(|j| market.price(j, i).is_some()));
        servers().map(|j| market.arrivals()[j]).sum::<f64>()
            < usable.map(|i| market.rates()[i]).sum()
    })
}

proptest! {
    #![proptest_config(crate::markets::config())]

    #[test]
    fn every_scheme_is_feasible_and_reports_the_cost_of_the_equations(market in markets(1.0), seed: u64) {
        for scheme in Scheme::ALL {
            assert_feasible(&market, &scheme.solve(&market, seed).unwrap());
        }
    }

    #[test]
    fn with_missing_deals_a_split_is_found_exactly_when_one_exists(market in markets(0.6)) {
        for &scheme in Scheme::ALL {
            match scheme.solve(&market, 1) {
                Ok(allocation) => assert_feasible(&market, &allocation),
                Err(Error::TooFewDeals { .. }) => prop_assert!(!has_a_split(&market)),
                Err(Error::Stranded { .. }) => prop_assert!(scheme == Scheme::Gosp && has_a_split(&market)),
                Err(error) => panic!("{scheme}: {error}"),
            }
        }
    }

    /// A server's cost is convex in its own split, so it is enough to try moves between two computers.
    #[test]
    fn no_server_gains_by_deviating_from_nash(market in markets(0.9)) {
        prop_assume!(has_a_split(&market));
        let equilibrium = nash(&market).unwrap();
        prop_assert!(equilibrium.regret < 1e-9);
        let fractions = equilibrium.allocation.fractions();
        for (server, shares) in equilibrium.allocation.shares().iter().enumerate() {
            let cost = server_cost(&market, &fractions, server);
            for &(from, held) in shares {
                for to in 0..market.computers() {
                    for part in [1e-3, 0.1, 1.0] {
                        let mut moved = fractions.clone();
                        moved[server][from] -= part * held;
                        moved[server][to] += part * held;
                        prop_assert!(server_cost(&market, &moved, server) >= cost * (1.0 - 1e-8));
                    }
                }
            }
        }
    }

    #[test]
    fn optimal_lies_between_its_bound_and_every_other_scheme(market in markets(0.9)) {
        prop_assume!(has_a_split(&market));
        let optimum = optimal(&market).unwrap();
        prop_assert!(0.0 < optimum.lower_bound && optimum.lower_bound <= optimum.allocation.cost());
        for scheme in [Scheme::Nash, Scheme::Gosp, Scheme::FillFirst] {
            if let Ok(other) = scheme.solve(&market, 0) {
                prop_assert!(optimum.allocation.cost() <= other.cost() * (1.0 + 1e-12), "{scheme}");
            }
        }
    }

    #[test]
    fn the_multipliers_prove_the_bound(market in markets(1.0)) {
        let optimum = optimal(&market).unwrap();
        let lambda = &optimum.multipliers;
        let profit = |i: usize| {
            let root = |j: usize| (market.k()[i] * market.price(j, i).unwrap()).sqrt();
            let scores = (0..market.servers()).map(|j| (lambda[j] * market.rates()[i]).sqrt() - root(j));
            scores.fold(0.0, f64::max).powi(2)
        };
        let paid: f64 = lambda.iter().zip(market.arrivals()).map(|(l, phi)| l * phi).sum();
        let bound = paid - (0..market.computers()).map(profit).sum::<f64>();
        assert_near(optimum.lower_bound, bound / market.arrivals().iter().sum::<f64>(), 1e-9);
    }

    #[test]
    fn optimal_is_no_worse_than_a_grid_search(
        prices in prop::array::uniform2(prop::array::uniform2(1.0..20.0)),
        arrivals in prop::array::uniform2(0.5..7.0),
    ) {
        let market = Market::new([10.0, 6.0], arrivals, prices).unwrap();
        let row = |step: u32| vec![f64::from(step) / 40.0, 1.0 - f64::from(step) / 40.0];
        let costs = (0..41 * 41).map(|n| system_cost(&market, &[row(n / 41), row(n % 41)]));
        let least = costs.fold(f64::INFINITY, f64::min);
        let optimum = optimal(&market).unwrap();
        prop_assert!(optimum.lower_bound <= least);
        prop_assert!(optimum.allocation.cost() <= least * (1.0 + 1e-4));
    }

    #[test]
    fn for_one_server_the_three_schemes_are_its_best_reply(
        computers in prop::collection::vec((1.0..100.0, 1.0..20.0), 1..10),
        load in 0.01..0.99,
    ) {
        let (rates, prices): (Vec<f64>, Vec<f64>) = computers.into_iter().unzip();
        let arrival = load * rates.iter().sum::<f64>();
        let reply = best_reply(&rates, &prices, arrival).unwrap();
        let market = Market::new(rates, [arrival], [prices]).unwrap();
        let cost = market.evaluate(&[reply]).unwrap().cost();
        assert_near(nash(&market).unwrap().allocation.cost(), cost, 1e-9);
        assert_near(gosp(&market).unwrap().cost(), cost, 1e-9);
        assert_near(optimal(&market).unwrap().lower_bound, cost, 1e-8);
    }
}
