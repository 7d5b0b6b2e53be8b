//! The subcommands, one file each.

mod calibrate;
mod check;
mod compare;
mod completions;
mod init;
mod inspect;
mod list;
mod merge;
pub(crate) mod new_plugin;
mod price;
mod quorum;
mod reproduce;
mod run;
mod schema;
mod study;
mod tune;
mod validate;

use crate::Error;
use crate::cli::console::Format;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// From logs to a decision on sharing, with a report for the board
    Study(study::Args),
    /// Run one combination of policies
    Run(run::Args),
    /// Run many combinations on the same jobs and rank them
    Compare(compare::Args),
    /// Join the shards of a comparison
    Merge(merge::Args),
    /// Replay each site alone, beside the waits that its log recorded
    Validate(validate::Args),
    /// Fit each site's rules to its log, and write them as a scenario
    Calibrate(calibrate::Args),
    /// Search a policy's parameters on some periods, and judge them on the others
    Tune(tune::Args),
    /// Show what a log holds, and what was skipped and why
    Inspect(inspect::Args),
    /// Write a commented scenario for some logs
    Init(init::Args),
    /// List every policy, with its parameters and defaults
    List(list::Args),
    /// Test policies in seeded worlds with crashes and partitions
    Check(check::Args),
    /// Write a crate with a small working policy and its tests
    NewPlugin(new_plugin::Args),
    /// Repeat a paper's experiments and test its claims
    Reproduce(reproduce::Args),
    /// Build and analyze a local coterie
    Quorum(quorum::Args),
    /// Split load at least cost
    Price(price::Args),
    /// Print a JSON Schema for scenario files
    Schema(schema::Args),
    /// Print a shell completion script
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn execute(self, format: Format) -> Result<(), Error> {
        match self {
            Self::Study(args) => study::execute(args, format),
            Self::Validate(args) => validate::execute(args, format),
            Self::Calibrate(args) => calibrate::execute(args, format),
            Self::Tune(args) => tune::execute(args, format),
            Self::NewPlugin(args) => new_plugin::scaffold(&args, None),
            Self::Run(args) => run::execute(args, format),
            Self::Compare(args) => compare::execute(args, format),
            Self::Merge(args) => merge::execute(args, format),
            Self::Inspect(args) => inspect::execute(args, format),
            Self::Init(args) => init::execute(args, format),
            Self::List(args) => list::execute(args, format),
            Self::Check(args) => check::execute(args, format),
            Self::Reproduce(args) => reproduce::execute(args, format),
            Self::Quorum(args) => quorum::execute(args, format),
            Self::Price(args) => price::execute(args, format),
            Self::Schema(args) => schema::execute(args, format),
            Self::Completions(args) => completions::execute(args, format),
        }
    }
}
