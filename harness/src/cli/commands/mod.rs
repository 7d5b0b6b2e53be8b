//! The subcommands, one file each.

mod check;
mod compare;
mod completions;
mod init;
mod inspect;
mod list;
mod merge;
mod price;
mod quorum;
mod reproduce;
mod run;
mod schema;

use crate::Error;
use crate::cli::console::Format;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Run one combination of policies
    Run(run::Args),
    /// Run many combinations on the same jobs and rank them
    Compare(compare::Args),
    /// Join the shards of a comparison
    Merge(merge::Args),
    /// Show what a log holds, and what was skipped and why
    Inspect(inspect::Args),
    /// Write a commented scenario for some logs
    Init(init::Args),
    /// List every policy, with its parameters and defaults
    List(list::Args),
    /// Test policies in seeded worlds with crashes and partitions
    Check(check::Args),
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
