//! `gridweave price`: splitting the load of a market that a file describes.

mod file;
mod report;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_pricing::{Optimal, Scheme, nash};

use self::file::MarketFile;
use self::report::{Solution, Split};
use super::context::Context;
use super::execution::at_least_one;
use super::request::{Command, Outcome};
use crate::Error;

const EXAMPLE: &str = "\
FILE gives each computer's processing rate, each server's arrival rate, and a row of prices for
each server. A price of null or false is a pair that must not be used. `k` scales each computer's
cost and may be left out:

  {\"rates\": [10, 6, 4], \"arrivals\": [7, 5], \"prices\": [[5, 5, 7], [9, 1, 2]], \"k\": [1, 2, 1]}

To bargain for the prices, replace `prices` by the most that each server pays and the least that
each computer takes, within a public range:

  \"bargaining\": {\"low\": 1, \"high\": 20, \"buyers\": [14, 9], \"sellers\": [4, 6, 10]}";

/// Split load at least cost
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Request {
    /// The market, as JSON or TOML; `-` reads standard input
    file: PathBuf,
    /// How to split the load
    #[arg(long, default_value = "optimal", value_parser = schemes())]
    scheme: Scheme,
    /// Group the computers into N clusters, then split among and within them
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    clusters: Option<NonZeroUsize>,
    /// Stop `optimal` once it is proven within this share of the optimum [default: 0.0001]
    #[arg(long, value_name = "SHARE", conflicts_with = "clusters", allow_negative_numbers = true)]
    gap: Option<f64>,
    /// The seed of `fill-random`
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

fn schemes() -> impl TypedValueParser<Value = Scheme> {
    PossibleValuesParser::new(Scheme::ALL.iter().map(|scheme| scheme.name())).try_map(|name| {
        Scheme::ALL.iter().copied().find(|scheme| scheme.name() == name).ok_or("unknown scheme")
    })
}

impl Command for Request {
    const NAME: &str = "price";
    type Report = Split;

    fn execute(self, cx: &Context) -> Result<Outcome<Split>, Error> {
        if let Some(gap) = self.gap {
            if self.scheme != Scheme::Optimal {
                return Err(Error::input(format!("--gap is for `optimal`, not `{}`", self.scheme)));
            }
            if !(gap.is_finite() && gap >= 0.0) {
                return Err(Error::input(format!(
                    "--gap is {gap}, but must be finite and at least 0"
                )));
            }
        }
        let file = MarketFile::read(&self.file)?;
        let mut solution = solve(&self, &file).map_err(|error| file.explain(&error))?;
        if let Some((asked, reached)) = self.gap.zip(solution.gap)
            && reached > asked
        {
            cx.warn([format!("the search ended at a gap of {reached:.1e}, above --gap {asked}")]);
        }
        solution.prices = file.bargained_prices();
        Ok(Outcome::new(Split { market: file.market().clone(), solution }))
    }
}

fn solve(request: &Request, file: &MarketFile) -> Result<Solution, gridweave_pricing::Error> {
    let (market, scheme) = (file.market(), request.scheme);
    if let Some(groups) = request.clusters {
        let clusters = file.graph()?.cluster(groups.get())?;
        let solution = Solution::new(scheme, &clusters.allocate(market, scheme, request.seed)?);
        return Ok(Solution { clusters: Some(clusters.groups().to_vec()), ..solution });
    }
    Ok(match scheme {
        Scheme::Nash => {
            let found = nash(market)?;
            let (rounds, regret) = (Some(found.rounds), Some(found.regret));
            Solution { rounds, regret, ..Solution::new(scheme, &found.allocation) }
        }
        Scheme::Optimal => {
            let search = request.gap.into_iter().fold(Optimal::default(), Optimal::gap);
            let found = search.solve(market)?;
            Solution {
                lower_bound: Some(found.lower_bound),
                gap: Some(found.gap()),
                multipliers: Some(found.multipliers),
                ..Solution::new(scheme, &found.allocation)
            }
        }
        _ => Solution::new(scheme, &scheme.solve(market, request.seed)?),
    })
}
