//! The papers' experiments.
//!
//! Each paper's module has its own `Flags` and one entry function, which takes them and the
//! [`Settings`] and returns its [`Findings`]. It prints nothing itself.

mod buddy;
mod coterie;
mod findings;
mod pricing;
mod sharing;
mod trust;

use std::num::NonZeroUsize;

pub(crate) use findings::Findings;

use crate::{Error, parallel};

/// What every paper's experiments are told.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Settings {
    /// How many seeds to average over [default: each experiment's own]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Run small versions of the experiments, which are less exact
    #[arg(long, global = true)]
    quick: bool,
    /// How many runs at once [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Settings {
    /// The seeds to run: as many as the user asked for, or else `full`, or `quick` in quick mode.
    fn seeds(&self, full: u64, quick: u64) -> Vec<u64> {
        let count = self.seeds.unwrap_or(self.pick(full, quick));
        (0..count).map(|index| self.seed.wrapping_add(index)).collect()
    }

    /// `full`, or `quick` in quick mode.
    fn pick<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// Applies `work` to every item in parallel, and keeps their order.
    fn map<T: Sync, R: Send>(
        &self,
        label: &str,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        parallel::map(label, parallel::threads(self.threads), items, work)
    }

    /// Runs every case with every seed in parallel. The result has a list for each case, by seed.
    fn replicate<T: Sync, R: Send>(
        &self,
        label: &str,
        cases: &[T],
        seeds: &[u64],
        work: impl Fn(&T, u64) -> Result<R, Error> + Sync,
    ) -> Result<Vec<Vec<R>>, Error> {
        let runs: Vec<_> =
            cases.iter().flat_map(|case| seeds.iter().map(move |&seed| (case, seed))).collect();
        let mut results = self.map(label, &runs, |&(case, seed)| work(case, seed)).into_iter();
        cases.iter().map(|_| results.by_ref().take(seeds.len()).collect()).collect()
    }
}

/// Whose experiments to run.
#[derive(Debug, clap::Subcommand)]
pub(crate) enum Paper {
    /// Nondominated local coteries
    Coterie(coterie::Flags),
    /// Bargained prices and load splitting
    Pricing(pricing::Flags),
    /// Lending among neighbors
    Sharing(sharing::Flags),
    /// Critical friends and CASP
    Trust(trust::Flags),
    /// Buddies and the deadline chain
    Buddy(buddy::Flags),
    /// All five, each with its defaults
    All,
    #[command(external_subcommand)]
    Unknown(Vec<String>),
}

const NAMES: [&str; 5] = ["coterie", "pricing", "sharing", "trust", "buddy"];

impl Paper {
    /// Runs the experiments, and gives each paper's name with what was found.
    pub(crate) fn run(&self, settings: &Settings) -> Result<Vec<(&'static str, Findings)>, Error> {
        Ok(vec![match self {
            Self::Coterie(flags) => ("coterie", coterie::run(flags, settings)?),
            Self::Pricing(flags) => ("pricing", pricing::run(flags, settings)?),
            Self::Sharing(flags) => ("sharing", sharing::run(flags, settings)?),
            Self::Trust(flags) => ("trust", trust::run(flags, settings)?),
            Self::Buddy(flags) => ("buddy", buddy::run(flags, settings)?),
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
