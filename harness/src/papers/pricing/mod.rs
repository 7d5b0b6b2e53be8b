//! `reproduce pricing`: chapters 3 to 5 of Sonkusale and Tiwari (2009).

mod figures;
mod games;
mod simulated;
mod sweep;
mod system;

use self::sweep::Sweep;
use self::system::Prices;
use super::{Findings, Settings};
use crate::Error;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// Where the prices come from
    #[arg(long, value_enum, default_value_t)]
    prices: Prices,
}

pub(crate) fn run(options: &Options, settings: &Settings) -> Result<Findings, Error> {
    let mut findings = Findings::new(
        "Sonkusale and Tiwari, \"Cost Based Optimization of job allocation in Computational Grids\"",
        settings,
    );
    let seeds = settings.seeds(30, 3);
    let sweep = Sweep::run(options.prices, &seeds, settings)?;
    games::bargaining(&mut findings)?;
    games::equilibrium(&sweep, &mut findings)?;
    figures::cost_by_load(&sweep, &mut findings)?;
    figures::share_by_price(&sweep, &mut findings)?;
    figures::by_rate(&sweep, &mut findings)?;
    findings.note(format!(
        "The thesis gives only the size of its system: 20 servers, and 32 computers of eight rates. \
         The rest is ours, and none of it is a fit: rates from 10 to 100, k = 1, {}, and three \
         sites whose links are ten times as dear between them as within. Figures are means over {} \
         random markets with 95% intervals.",
        options.prices.describe(),
        seeds.len(),
    ));
    findings.note(
        "fill-first and fill-random are the thesis's FCFS and Random. As printed they fill a computer \
         to its rate, at infinite cost, so each needs a cap that the thesis does not give. Ours is \
         (1 + load) / 2 of the rate. The plain one is the load itself, which leaves all computers \
         equally busy. Computers are in order from the slowest.",
    );
    simulated::run(settings, &mut findings)?;
    Ok(findings)
}
