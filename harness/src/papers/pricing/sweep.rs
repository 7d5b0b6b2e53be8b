//! Every scheme on the same markets, at each utilization.

use gridweave_pricing::clustering::Clusters;
use gridweave_pricing::{
    Allocation, Equilibrium, Fill, Market, Nash, Optimum, Scheme, fill_first, fill_random, gosp,
    nash, optimal,
};

use super::system::{self, Prices};
use crate::Error;
use crate::papers::Settings;
use crate::stats::Estimate;

/// The utilization of the figures that do not vary it.
pub(super) const TYPICAL: f64 = 0.6;

/// Under the printed formula, servers with nearly equal prices trade places for a very long time, at
/// almost no change in cost. So Scheme 1 is taken as settled once no fraction moves by more than this.
pub(super) const SETTLED: f64 = 1e-4;

/// A line in a figure.
#[derive(Clone, Copy)]
pub(super) struct Series {
    pub(super) name: &'static str,
    pub(super) of: fn(&Trial) -> &Allocation,
}

pub(super) const FILL_FIRST: Series = Series { name: "fill-first", of: |trial| &trial.fill_first };
pub(super) const FILL_RANDOM: Series =
    Series { name: "fill-random", of: |trial| &trial.fill_random };
pub(super) const PLAIN_FIRST: Series =
    Series { name: "fill-first, plain cap", of: |trial| &trial.plain_first };
pub(super) const PLAIN_RANDOM: Series =
    Series { name: "fill-random, plain cap", of: |trial| &trial.plain_random };
pub(super) const SCHEME_1: Series =
    Series { name: "Scheme 1 as printed", of: |trial| &trial.scheme_1.allocation };
pub(super) const GOSP: Series = Series { name: "gosp", of: |trial| &trial.gosp };
pub(super) const CLUSTERED: Series =
    Series { name: "clustered gosp", of: |trial| &trial.clustered };
pub(super) const NASH: Series = Series { name: "nash", of: |trial| &trial.nash.allocation };
pub(super) const OPTIMAL: Series =
    Series { name: "optimal", of: |trial| &trial.optimal.allocation };

/// One market, solved in every way.
pub(super) struct Trial {
    pub(super) market: Market,
    pub(super) nash: Equilibrium,
    pub(super) scheme_1: Equilibrium,
    pub(super) optimal: Optimum,
    gosp: Allocation,
    clustered: Allocation,
    fill_first: Allocation,
    fill_random: Allocation,
    plain_first: Allocation,
    plain_random: Allocation,
}

impl Trial {
    fn new(
        market: Market,
        clusters: &Clusters,
        seed: u64,
    ) -> Result<Self, gridweave_pricing::Error> {
        let plain = Fill::default().excess(0.0);
        Ok(Self {
            nash: nash(&market)?,
            scheme_1: Nash::default().as_printed().tolerance(SETTLED).solve(&market)?,
            plain_first: plain.first(&market)?,
            plain_random: plain.random(&market, seed)?,
            optimal: optimal(&market)?,
            gosp: gosp(&market)?,
            clustered: clusters.allocate(&market, Scheme::Gosp, seed)?,
            fill_first: fill_first(&market)?,
            fill_random: fill_random(&market, seed)?,
            market,
        })
    }

    pub(super) fn cost(&self, series: Series) -> f64 {
        (series.of)(self).cost()
    }
}

/// For each utilization, a trial for each seed.
pub(super) struct Sweep(Vec<(f64, Vec<Trial>)>);

impl Sweep {
    pub(super) fn run(prices: Prices, seeds: &[u64], settings: &Settings) -> Result<Self, Error> {
        let loads: &[f64] = settings
            .pick(&[0.1, 0.2, 0.3, 0.4, 0.5, TYPICAL, 0.7, 0.8, 0.9][..], &[0.1, TYPICAL, 0.9]);
        let clusters = system::clusters().map_err(Error::failure)?;
        let trials = settings.replicate("pricing", loads, seeds, |&load, seed| {
            system::market(prices, load, seed)
                .and_then(|market| Trial::new(market, &clusters, seed))
                .map_err(|error| Error::failure(format!("load {load}, seed {seed}: {error}")))
        })?;
        Ok(Self(loads.iter().copied().zip(trials).collect()))
    }

    pub(super) fn loads(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|&(load, _)| load)
    }

    pub(super) fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.0.iter().flat_map(|(_, trials)| trials)
    }

    pub(super) fn at(&self, load: f64) -> impl Iterator<Item = &Trial> {
        self.0.iter().filter(move |entry| entry.0 == load).flat_map(|(_, trials)| trials)
    }

    /// The mean of `measure` at each utilization.
    pub(super) fn curve(&self, measure: impl Fn(&Trial) -> f64) -> Vec<(f64, Estimate)> {
        self.loads().map(|load| (load, Estimate::of(self.at(load).map(&measure)))).collect()
    }

    /// By what share `dear` costs more than `cheap`, market by market.
    pub(super) fn excess(&self, dear: Series, cheap: Series) -> Vec<(f64, Estimate)> {
        self.curve(|trial| trial.cost(dear) / trial.cost(cheap) - 1.0)
    }
}
