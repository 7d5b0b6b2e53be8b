//! The flags that choose what to compare.

use std::num::NonZeroU32;

use gridweave_core::Span;

use crate::runs::grid::request::GridOptions;
use crate::runs::grid::sweep::Sweep;
use crate::scenario::measure::Measure;
use crate::scenario::parse_span;

// The flags that decide the results. A doc comment here would become the command's help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct GridArgs {
    /// The schedulers to compare, or `all` [default: each one, with its own discovery policy]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    scheduler: Vec<String>,
    /// The discovery policies to compare, or `all`; A+B asks B when A finds nobody
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    discovery: Vec<String>,
    /// The mutex policies to compare, or `all`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    mutex: Vec<String>,
    /// Run this many seeds, counting up from --seed; two or more give intervals
    #[arg(long, value_name = "N", value_parser = seed_count)]
    seeds: Option<NonZeroU32>,
    /// Also rank within each of N equal spans of the log, and give intervals over them
    #[arg(long, value_name = "N")]
    periods: Option<u32>,
    /// Try several values of the load, a scenario's key or a parameter, as in load=0.8,1,1.2,
    /// site.north.cores=64,128 or random-k.k=2..8:2; may be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    sweep: Vec<Sweep>,
    /// What to rank by [default: wait]
    #[arg(long, value_enum, value_name = "MEASURE")]
    rank_by: Option<Measure>,
    /// Rank by a metric that policies report, the lowest first; with max:NAME, the highest
    #[arg(long, value_name = "NAME", conflicts_with = "rank_by")]
    rank_by_metric: Option<String>,
    /// Take differences from `alone`, `pooled` or a combination, as in random+directory
    /// [default: alone]
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Give up a run that takes longer than this by the wall clock [default: 1h]
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    timeout: Option<Span>,
}

impl From<GridArgs> for GridOptions {
    fn from(args: GridArgs) -> Self {
        let GridArgs {
            scheduler,
            discovery,
            mutex,
            seeds,
            periods,
            sweep,
            rank_by,
            rank_by_metric: metric,
            baseline,
            timeout,
        } = args;
        Self {
            scheduler,
            discovery,
            mutex,
            seeds,
            periods,
            sweep,
            rank_by,
            metric,
            baseline,
            timeout,
        }
    }
}

pub(crate) fn seed_count(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "must be a count of seeds, from 1; --seed sets the first")
}
