//! How long `nash` and `optimal` take on one thread, and the gap that `optimal` certifies.
//!
//! `cargo bench -p gridweave-pricing --bench solve`

use std::time::Instant;

use gridweave_pricing::bargaining::Rules;
use gridweave_pricing::{Error, Market, Optimal, nash, optimal};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const RATES: [f64; 8] = [10.0, 20.0, 30.0, 40.0, 50.0, 70.0, 80.0, 100.0];

#[derive(Debug, Clone, Copy)]
enum Prices {
    /// Each pair's is uniform from 5 to 15.
    Independent,
    /// From buyers' values of 8 to 20 and sellers' of 2 to 10, so some pairs have no deal.
    Bargained,
}

fn main() -> Result<(), Error> {
    println!("Load 0.9. Times are CPU time on Linux, and elapsed time elsewhere.");
    for prices in [Prices::Independent, Prices::Bargained] {
        let small = market(20, 32, prices)?;
        let (equilibrium, seconds) = timed(100, || nash(&small));
        let (rounds, millis) = (equilibrium?.rounds, seconds * 1e3);
        println!("nash       20 x     32  {prices:?}: {millis:.2} ms, {rounds} rounds");
        let (optimum, seconds) = timed(5, || optimal(&small));
        let (gap, millis) = (optimum?.gap() * 100.0, seconds * 1e3);
        println!("optimal    20 x     32  {prices:?}: {millis:.0} ms, gap {gap:.3}%");
        let large = market(1000, 10_000, prices)?;
        for goal in [1e-3, 1e-4] {
            let (optimum, seconds) = timed(1, || Optimal::default().gap(goal).solve(&large));
            let (gap, goal) = (optimum?.gap() * 100.0, goal * 100.0);
            println!(
                "optimal 1,000 x 10,000  {prices:?}: {seconds:.2} s, gap {gap:.3}% of {goal}%"
            );
        }
    }
    Ok(())
}

fn market(servers: usize, computers: usize, prices: Prices) -> Result<Market, Error> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw = |count: usize, low: f64, high: f64| -> Vec<f64> {
        (0..count).map(|_| rng.random_range(low..high)).collect()
    };
    let classes = (0..computers).map(|computer| computer % RATES.len());
    let (rates, k): (Vec<f64>, Vec<f64>) = classes.map(|c| (RATES[c], c as f64 + 1.0)).unzip();
    let sizes = draw(servers, 1.0, 5.0);
    let scale = 0.9 * rates.iter().sum::<f64>() / sizes.iter().sum::<f64>();
    let arrivals: Vec<f64> = sizes.iter().map(|size| size * scale).collect();
    let market = match prices {
        Prices::Independent => {
            Market::new(rates, arrivals, (0..servers).map(|_| draw(computers, 5.0, 15.0)))
        }
        Prices::Bargained => {
            let (buyers, sellers) = (draw(servers, 8.0, 20.0), draw(computers, 2.0, 10.0));
            Market::new(rates, arrivals, Rules::new(1.0, 20.0)?.prices(&buyers, &sellers)?)
        }
    };
    market?.with_k(k)
}

/// The result, and the mean seconds of `repeats` calls.
fn timed<T>(repeats: u32, work: impl Fn() -> T) -> (T, f64) {
    let origin = Instant::now();
    let clock = || {
        let text = std::fs::read_to_string("/proc/self/schedstat").unwrap_or_default();
        let nanos = text.split(' ').next().and_then(|field| field.parse::<f64>().ok());
        nanos.map_or(origin.elapsed().as_secs_f64(), |nanos| nanos / 1e9)
    };
    let before = clock();
    let result = (1..repeats).fold(work(), |_, _| std::hint::black_box(work()));
    (result, (clock() - before) / f64::from(repeats))
}
