//! Markets with known answers.

use gridweave_pricing::{Market, Optimal, fill_first, fill_random, gosp, nash, optimal};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::markets::{assert_feasible, assert_near};

#[derive(Deserialize)]
struct Input {
    rates: Vec<f64>,
    arrivals: Vec<f64>,
    prices: Vec<Vec<f64>>,
    k: Vec<f64>,
}

/// From an independent implementation.
#[derive(Deserialize)]
struct Expected {
    nash_cost: f64,
    nash_server_costs: Vec<f64>,
    one_pass_cost: f64,
    best_known_optimum: f64,
    lower_bound: f64,
    fcfs_cost: f64,
}

fn case(name: &str) -> (Market, Expected) {
    let read = |ending| {
        std::fs::read_to_string(format!(
            "{}/tests/cases/{name}.{ending}",
            env!("CARGO_MANIFEST_DIR")
        ))
    };
    let input: Input = serde_json::from_str(&read("json").unwrap()).unwrap();
    let market = Market::new(input.rates, input.arrivals, input.prices).unwrap();
    (
        market.with_k(input.k).unwrap(),
        serde_json::from_str(&read("expected.json").unwrap()).unwrap(),
    )
}

#[test]
fn the_schemes_match_an_independent_implementation() {
    for (market, expected) in ["tiny", "20x32-load60"].map(case) {
        let equilibrium = nash(&market).unwrap().allocation;
        assert_near(equilibrium.cost(), expected.nash_cost, 1e-7);
        for (&found, cost) in equilibrium.server_costs().iter().zip(expected.nash_server_costs) {
            assert_near(found, cost, 1e-7);
        }
        assert_near(gosp(&market).unwrap().cost(), expected.one_pass_cost, 1e-9);
        assert_near(fill_first(&market).unwrap().cost(), expected.fcfs_cost, 1e-9);
        let optimum = optimal(&market).unwrap();
        assert_near(optimum.allocation.cost(), expected.best_known_optimum, 1e-3);
        assert_near(optimum.lower_bound, expected.lower_bound, 1e-3);
    }
}

#[test]
fn a_split_costs_what_equations_2_1_to_2_4_say() {
    let market = Market::new([10.0, 6.0], [4.0, 2.0], [[2.0, 3.0], [5.0, 1.0]]).unwrap();
    let split = market.with_k([1.0, 2.0]).unwrap().evaluate(&[[0.5, 0.5], [0.0, 1.0]]).unwrap();
    assert_eq!(split.loads(), [2.0, 4.0]);
    assert_eq!(split.response_times(), [0.125, 0.5]);
    assert_eq!(split.server_costs(), [0.125 + 1.5, 1.0]);
    assert_eq!(split.cost(), (4.0 * 1.625 + 2.0) / 6.0);
    assert_eq!(split.mean_response_time(), (0.25 + 2.0) / 6.0);
}

#[test]
fn fill_random_depends_on_its_seed_alone_and_keeps_under_the_cap() {
    let (market, _) = case("20x32-load60");
    let split = fill_random(&market, 1).unwrap();
    assert_eq!(split, fill_random(&market, 1).unwrap());
    assert_ne!(split, fill_random(&market, 2).unwrap());
    assert!(split.loads().iter().zip(market.rates()).all(|(load, rate)| *load <= 0.8 * rate));
}

#[test]
fn a_large_busy_market_is_certified_within_a_tenth_of_a_percent() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw =
        |low: f64, high| (0..600).map(|_| rng.random_range(low..high)).collect::<Vec<_>>();
    let rates = draw(10.0, 100.0);
    let arrivals = [0.9 * rates.iter().sum::<f64>() / 60.0; 60];
    let market = Market::new(rates, arrivals, (0..60).map(|_| draw(5.0, 15.0))).unwrap();
    let optimum = Optimal::default().gap(1e-3).solve(&market).unwrap();
    assert_feasible(&market, &optimum.allocation);
    assert!((0.0..=1e-3).contains(&optimum.gap()), "{}", optimum.gap());
}
