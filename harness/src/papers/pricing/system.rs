//! The system of section 4.5: 20 servers, and 32 computers of eight rates.

use gridweave_pricing::bargaining::Rules;
use gridweave_pricing::clustering::{Clusters, SystemGraph};
use gridweave_pricing::{Error, Market};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SERVERS: usize = 20;
const SITES: usize = 3;
/// Each processing rate, and how many computers have it.
pub(super) const CLASSES: [(f64, usize); 8] =
    [(10.0, 7), (20.0, 6), (30.0, 5), (40.0, 4), (50.0, 3), (70.0, 3), (80.0, 2), (100.0, 2)];

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Prices {
    /// Each pair bargains, as in the thesis.
    #[default]
    Bargained,
    /// Each pair's price is drawn on its own.
    Independent,
}

impl Prices {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Bargained => "buyers who pay at most 10 to 20, sellers who take at least 1 to 10",
            Self::Independent => "prices uniform from 5 to 15",
        }
    }
}

/// The public range of prices.
pub(super) fn rules() -> Result<Rules, Error> {
    Rules::new(1.0, 20.0)
}

/// One seed has the same prices and the same shares of the load at every utilization.
pub(super) fn market(prices: Prices, utilization: f64, seed: u64) -> Result<Market, Error> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw = |count: usize, low: f64, high: f64| -> Vec<f64> {
        (0..count).map(|_| rng.random_range(low..high)).collect()
    };
    let rates = rates();
    let computers = rates.len();
    let sizes = draw(SERVERS, 1.0, 5.0);
    let scale = utilization * rates.iter().sum::<f64>() / sizes.iter().sum::<f64>();
    let arrivals: Vec<f64> = sizes.iter().map(|size| size * scale).collect();
    match prices {
        Prices::Bargained => {
            let (buyers, sellers) = (draw(SERVERS, 10.0, 20.0), draw(computers, 1.0, 10.0));
            Market::new(rates, arrivals, rules()?.prices(&buyers, &sellers)?)
        }
        Prices::Independent => {
            Market::new(rates, arrivals, (0..SERVERS).map(|_| draw(computers, 5.0, 15.0)))
        }
    }
}

/// Chapter 5's groups, with the computers dealt in turn to the sites.
pub(super) fn clusters() -> Result<Clusters, Error> {
    let rates = rates();
    let link = |a: usize, b: usize| (a, b, if a % SITES == b % SITES { 1.0 } else { 10.0 });
    let links = (0..rates.len()).flat_map(|a| (0..a).map(move |b| link(a, b)));
    SystemGraph::new(&rates, links)?.cluster(2 * SITES)
}

fn rates() -> Vec<f64> {
    CLASSES.iter().flat_map(|&(rate, count)| std::iter::repeat_n(rate, count)).collect()
}
