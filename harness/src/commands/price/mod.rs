//! `gridweave price`.

mod file;
mod solution;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_pricing::{Optimal, Scheme, nash};

use self::file::MarketFile;
use self::solution::Solution;
use crate::Error;
use crate::output::{self, Format};

const EXAMPLE: &str = "\
FILE gives each computer's processing rate, each server's arrival rate, and a row of prices for
each server. A price of null or false is a pair that must not be used. `k` scales each computer's
cost and may be left out:

  {\"rates\": [10, 6, 4], \"arrivals\": [7, 5], \"prices\": [[5, 5, 7], [9, 1, 2]], \"k\": [1, 2, 1]}

To bargain for the prices, replace `prices` by the most that each server pays and the least that
each computer takes, within a public range:

  \"bargaining\": {\"low\": 1, \"high\": 20, \"buyers\": [14, 9], \"sellers\": [4, 6, 10]}";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub(crate) struct Args {
    /// The market, as JSON or TOML; `-` reads standard input
    file: PathBuf,
    /// How to split the load
    #[arg(long, default_value = "optimal", value_parser = schemes())]
    scheme: Scheme,
    /// Group the computers into N clusters, then split among and within them
    #[arg(long, value_name = "N", value_parser = super::at_least_one::<NonZeroUsize>)]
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

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    if let Some(gap) = args.gap {
        if args.scheme != Scheme::Optimal {
            return Err(Error::input(format!("--gap is for `optimal`, not `{}`", args.scheme)));
        }
        if !(gap.is_finite() && gap >= 0.0) {
            return Err(Error::input(format!("--gap is {gap}, but must be finite and at least 0")));
        }
    }
    let file = MarketFile::read(&args.file)?;
    let mut solution = solve(&args, &file).map_err(|error| file.explain(&error))?;
    if let Some((asked, reached)) = args.gap.zip(solution.gap)
        && reached > asked
    {
        output::warn(format!("the search ended at a gap of {reached:.1e}, above --gap {asked}"));
    }
    solution.prices = file.bargained_prices();
    match format {
        Format::Table => output::print(solution.summary(file.market())),
        Format::Csv => solution.pairs(file.market()).print(format),
        Format::Json => output::print_json(&solution),
    }
}

fn solve(args: &Args, file: &MarketFile) -> Result<Solution, gridweave_pricing::Error> {
    let (market, scheme) = (file.market(), args.scheme);
    if let Some(groups) = args.clusters {
        let clusters = file.graph()?.cluster(groups.get())?;
        let solution = Solution::new(scheme, &clusters.allocate(market, scheme, args.seed)?);
        return Ok(Solution { clusters: Some(clusters.groups().to_vec()), ..solution });
    }
    Ok(match scheme {
        Scheme::Nash => {
            let found = nash(market)?;
            let (rounds, regret) = (Some(found.rounds), Some(found.regret));
            Solution { rounds, regret, ..Solution::new(scheme, &found.allocation) }
        }
        Scheme::Optimal => {
            let search = args.gap.into_iter().fold(Optimal::default(), Optimal::gap);
            let found = search.solve(market)?;
            Solution {
                lower_bound: Some(found.lower_bound),
                gap: Some(found.gap()),
                multipliers: Some(found.multipliers),
                ..Solution::new(scheme, &found.allocation)
            }
        }
        _ => Solution::new(scheme, &scheme.solve(market, args.seed)?),
    })
}
