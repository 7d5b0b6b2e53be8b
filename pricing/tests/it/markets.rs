//! Random markets, and the equations written out plainly to check the crate against.

use gridweave_pricing::{Allocation, Market};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run. Set `PROPTEST_CASES` for more.
pub(crate) fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Up to 6 servers and 8 computers at loads up to 0.97. A pair has a deal with chance `deals`.
pub(crate) fn markets(deals: f64) -> impl Strategy<Value = Market> {
    (1..=6_usize, 1..=8_usize).prop_flat_map(move |(servers, computers)| {
        let list = |count, low: f64, high| prop::collection::vec(low..high, count);
        let price = (0.0..1.0, 0.5..20.0).prop_map(move |(u, p)| (u < deals).then_some(p));
        let prices = prop::collection::vec(prop::collection::vec(price, computers), servers);
        let sizes = list(servers, 0.05, 1.0);
        (list(computers, 1.0, 100.0), list(computers, 0.5, 4.0), sizes, prices, 0.01..0.97)
            .prop_map(|(rates, k, sizes, prices, load)| {
                let scale = load * rates.iter().sum::<f64>() / sizes.iter().sum::<f64>();
                let arrivals: Vec<f64> = sizes.iter().map(|size| size * scale).collect();
                Market::new(rates, arrivals, prices).unwrap().with_k(k).unwrap()
            })
    })
}

/// Equation 2.2, or infinity if a computer in use is overloaded or has no deal.
pub(crate) fn server_cost(market: &Market, fractions: &[Vec<f64>], server: usize) -> f64 {
    let term = |i: usize| {
        let load: f64 = fractions.iter().zip(market.arrivals()).map(|(s, phi)| s[i] * phi).sum();
        let price = market.price(server, i).unwrap_or(f64::INFINITY);
        market.k()[i] * price * fractions[server][i] / (market.rates()[i] - load).max(0.0)
    };
    (0..market.computers()).filter(|&i| fractions[server][i] > 0.0).map(term).sum()
}

/// Equation 2.3.
pub(crate) fn system_cost(market: &Market, fractions: &[Vec<f64>]) -> f64 {
    let costs =
        (0..market.servers()).map(|j| market.arrivals()[j] * server_cost(market, fractions, j));
    costs.sum::<f64>() / market.arrivals().iter().sum::<f64>()
}

/// Checks equations 2.5 to 2.7, and the reported costs against 2.2 and 2.3.
#[track_caller]
pub(crate) fn assert_feasible(market: &Market, allocation: &Allocation) {
    let fractions = allocation.fractions();
    for (server, row) in fractions.iter().enumerate() {
        assert!(row.iter().all(|part| (0.0..=1.0).contains(part)), "{row:?}");
        assert_near(row.iter().sum(), 1.0, 1e-12);
        assert_near(
            allocation.server_costs()[server],
            server_cost(market, &fractions, server),
            1e-9,
        );
    }
    assert_near(allocation.cost(), system_cost(market, &fractions), 1e-9);
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not {expected}");
}
