//! The papers that `reproduce` knows, each with its own flags.

use std::path::PathBuf;

use crate::Error;
use crate::cli::flags::value_enum;
use crate::papers::pricing::Prices;
use crate::papers::{Findings, Settings, buddy, coterie, pricing, sharing, trust};

/// Whose experiments to run.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum Paper {
    /// Nondominated local coteries
    Coterie,
    /// Bargained prices and load splitting
    Pricing(PricingFlags),
    /// Lending among neighbors
    Sharing(SharingFlags),
    /// Critical friends and CASP
    Trust,
    /// Buddies and the deadline chain
    Buddy(BuddyFlags),
    /// All five, each with its defaults
    All,
    #[command(external_subcommand)]
    Unknown(Vec<String>),
}

const NAMES: [&str; 5] = ["coterie", "pricing", "sharing", "trust", "buddy"];

impl Paper {
    /// Runs the experiments, and gives each paper's name with what was found.
    pub(crate) fn run(self, settings: &Settings) -> Result<Vec<(&'static str, Findings)>, Error> {
        Ok(vec![match self {
            Self::Coterie => ("coterie", coterie::run(settings)?),
            Self::Pricing(flags) => ("pricing", pricing::run(&flags.options(), settings)?),
            Self::Sharing(flags) => ("sharing", sharing::run(&flags.options(), settings)?),
            Self::Trust => ("trust", trust::run(settings)?),
            Self::Buddy(flags) => ("buddy", buddy::run(&flags.options(), settings)?),
            Self::All => {
                let each = NAMES.iter().map(|name| Self::with_defaults(name)?.run(settings));
                return Ok(each.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect());
            }
            Self::Unknown(words) => {
                let (name, names) = (words.first().map_or("", String::as_str), NAMES.join(", "));
                return Err(Error::input(format!("unknown paper `{name}`; choose {names} or all")));
            }
        }])
    }

    fn with_defaults(name: &str) -> Result<Self, Error> {
        let command =
            <Self as clap::Subcommand>::augment_subcommands(clap::Command::new("reproduce"));
        let matches = command.try_get_matches_from(["reproduce", name]).map_err(Error::failure)?;
        clap::FromArgMatches::from_arg_matches(&matches).map_err(Error::failure)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct PricingFlags {
    /// Where the prices come from
    #[arg(long, value_enum, default_value_t)]
    prices: Prices,
}

impl PricingFlags {
    fn options(self) -> pricing::Options {
        let Self { prices } = self;
        pricing::Options { prices }
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct SharingFlags {
    /// Use your own organizations: a CSV with a row for each, and the columns `capacity` (in any
    /// unit) and `utilization` (such as 0.3 or 30%)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["organizations", "spread", "utilization"])]
    csv: Option<PathBuf>,
    /// How many organizations to generate [default: 1153]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    organizations: Option<u32>,
    /// The standard deviation of the logarithm of their capacities [default: 0.4, a fit]
    #[arg(long, value_name = "SIGMA", allow_negative_numbers = true)]
    spread: Option<f64>,
    /// Their utilization, which is the rate at which they enter demand [default: 0.3]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    utilization: Option<f64>,
    /// How often each organization explores and selects [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rounds: Option<u32>,
}

impl SharingFlags {
    fn options(self) -> sharing::Options {
        let Self { csv, organizations, spread, utilization, rounds } = self;
        sharing::Options { csv, organizations, spread, utilization, rounds }
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct BuddyFlags {
    /// Computers in each of the 24 time zones
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=500))]
    per_zone: u32,
}

impl BuddyFlags {
    fn options(self) -> buddy::Options {
        let Self { per_zone } = self;
        buddy::Options { per_zone }
    }
}

value_enum!(Prices {
    Bargained = "bargained": "Each pair bargains, as in the thesis",
    Independent = "independent": "Each pair's price is drawn on its own",
});
