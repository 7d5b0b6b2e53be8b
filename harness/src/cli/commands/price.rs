//! `gridweave price`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_pricing::Scheme;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::at_least_one;
use crate::papers::pricing::price::{self, Options};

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

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let Args { file, scheme, clusters, gap, seed } = args;
    let split = price::split(&file, &Options { scheme, clusters, gap, seed })?;
    split.warnings.iter().for_each(console::warn);
    match format {
        Format::Table => console::print(split.text()),
        Format::Csv => console::print_table(&split.table(), format),
        Format::Json => console::print_json(split.json()),
    }
}
