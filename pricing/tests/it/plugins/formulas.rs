//! On one-core sites with Poisson arrivals and exponential runtimes, the engine must measure what
//! equations 2.1 to 2.3 predict for the library's split.

use gridweave_core::{Network, SiteId, Span, Time, World};
use gridweave_pricing::bargaining::Rules;
use gridweave_pricing::{Market, Scheme};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde_json::json;

use super::{run, scheduler, site, stream};

const RATES: [f64; 3] = [10.0, 6.0, 4.0];
const LIST_PRICES: [f64; 3] = [5.0, 3.0, 2.0];
const ARRIVALS: [f64; 2] = [7.0, 5.0];
const SEEDS: u64 = 10;
/// Student's t for 99% with nine degrees of freedom.
const T: f64 = 3.25;

/// At home a job pays the list price, and elsewhere the outcome of the documented game.
fn market() -> Market {
    let price = |server: usize, computer: usize| {
        let list = LIST_PRICES[computer];
        let rules = Rules::new(list / 2.0, list * 1.25).unwrap().with_rungs(9).unwrap();
        if server == computer {
            Some(list)
        } else {
            rules.bargain(list * 1.25, list).unwrap().price
        }
    };
    Market::new(RATES, ARRIVALS, [0, 1].map(|j| [0, 1, 2].map(|i| price(j, i)))).unwrap()
}

fn world(seed: u64) -> World {
    let (mut world, mut rng) = (World::builder(), Xoshiro256PlusPlus::seed_from_u64(seed));
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        let mut site = site(name, 1, LIST_PRICES[index]);
        site.speed = RATES[index];
        world.site(site);
    }
    for (home, rate) in ARRIVALS.into_iter().enumerate() {
        stream(&mut world, SiteId::new(home), (rate, 1.0), 0.0..3000.0, &mut rng);
    }
    world.network(Network::with_latency(Span::from_micros(1)));
    world.build().unwrap()
}

/// The mean response time, the mean of price × response time, and the mean bill in price × seconds.
fn measure(world: &World, scheme: Scheme, seed: u64) -> [f64; 3] {
    let parameters = json!({"interval": "10s", "window": "1h", "drain": "0s", "offers": 0});
    let outcome = run(world, &scheduler(scheme.name(), parameters), seed);
    let (mut sums, mut count) = ([0.0; 3], 0.0);
    for record in &outcome.records {
        let (submit, ran) = (world.job(record.job).submit(), record.end - record.start);
        if submit >= Time::from_secs(600) && !ran.is_zero() {
            let (response, bill) = ((record.end - submit).as_secs_f64(), record.cost * 3600.0);
            let values = [response, bill / ran.as_secs_f64() * response, bill];
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            count += 1.0;
        }
    }
    sums.map(|sum| sum / count)
}

#[test]
fn measured_response_times_costs_and_bills_agree_with_the_formulas() {
    let (market, worlds) = (market(), (1..=SEEDS).map(world).collect::<Vec<_>>());
    for scheme in [Scheme::Nash, Scheme::Gosp, Scheme::Optimal, Scheme::FillFirst] {
        let split = scheme.solve(&market, 0).unwrap();
        let mut bill = 0.0;
        for (server, shares) in split.shares().iter().enumerate() {
            for &(computer, part) in shares {
                let jobs = part * ARRIVALS[server] / ARRIVALS.iter().sum::<f64>();
                bill += jobs * market.price(server, computer).unwrap() / RATES[computer];
            }
        }
        let runs: Vec<_> =
            worlds.iter().zip(1..).map(|(w, seed)| measure(w, scheme, seed)).collect();
        let expected = [split.mean_response_time(), split.cost(), bill];
        // Under `fill-first` the loads are the library's, but whose jobs they are depends on who
        // claimed first, and so do the prices.
        let checked = if scheme == Scheme::FillFirst { 1 } else { 3 };
        for (index, name) in ["response time", "cost", "bill"].iter().enumerate().take(checked) {
            let (count, expected) = (SEEDS as f64, expected[index]);
            let mean = runs.iter().map(|run| run[index]).sum::<f64>() / count;
            let squares: f64 = runs.iter().map(|run| (run[index] - mean).powi(2)).sum();
            let margin = T * (squares / (count - 1.0) / count).sqrt();
            println!("{scheme} {name}: {mean:.4} ± {margin:.4}, formula {expected:.4}");
            assert!(
                (mean - expected).abs() <= margin && margin < 0.1 * expected,
                "{scheme} {name}"
            );
        }
    }
}
