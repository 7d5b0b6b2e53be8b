//! The command line. Nothing else prints, and nothing else knows clap.

pub(crate) mod commands;
mod console;
pub(crate) mod embedded;
mod flags;
mod slurm;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use self::commands::Command;
use self::console::Format;
use crate::Error;

const EXAMPLES: &str = "\
Examples:
  gridweave study --trace a.txt --trace b.txt From your logs to a decision
  gridweave compare                          Rank the policies on a built-in scenario
  gridweave compare --trace jobs.swf.gz      Rank them on your own log
  gridweave run hot-spot --scheduler least-wait --explain 42";

/// Replay batch logs over a simulated federation and compare policies.
#[derive(Debug, Parser)]
#[command(name = "gridweave", version, after_help = EXAMPLES)]
#[command(subcommand_required = true, arg_required_else_help = true)]
struct Cli {
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Log why each job goes where it does; twice for more. RUST_LOG filters more finely
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

#[derive(Debug, Subcommand)]
enum NoExtra {}

/// Runs the whole `gridweave` command line, with every policy that is linked into the program.
///
/// This is all that a plugin's own binary needs. A crate is linked only if code names it, so add
/// `use my_plugin as _;` if the policies are in another crate.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gridweave_harness::main()
/// }
/// ```
pub fn main() -> ExitCode {
    main_with(|nothing: NoExtra| match nothing {})
}

/// Like [`main`], with the program's own subcommands beside Gridweave's.
///
/// ```no_run
/// #[derive(clap::Subcommand)]
/// enum Chore {
///     /// Say hello
///     Hello,
/// }
///
/// fn main() -> std::process::ExitCode {
///     gridweave_harness::main_with(|Chore::Hello| Ok(println!("hello")))
/// }
/// ```
pub fn main_with<Extra: Subcommand>(execute: impl FnOnce(Extra) -> Result<(), Error>) -> ExitCode {
    let extra = Extra::augment_subcommands(clap::Command::new("extra"));
    let matches = grammar_with(&extra)
        .allow_external_subcommands(extra.is_allow_external_subcommands_set())
        .get_matches();
    let name = matches.subcommand_name().unwrap_or_default();
    let finished = match extra.find_subcommand(name).is_some() || !Command::has_subcommand(name) {
        true => prepare(&matches).and_then(|_| {
            execute(Extra::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
        }),
        false => dispatch(&matches),
    };
    ExitCode::from(exit_code(finished))
}

/// Carries out one of Gridweave's own subcommands.
fn dispatch(matches: &ArgMatches) -> Result<(), Error> {
    let format = prepare(matches)?;
    Command::from_arg_matches(matches).map_err(Error::input)?.execute(format)
}

fn prepare(matches: &ArgMatches) -> Result<Format, Error> {
    let Cli { format, verbose } = Cli::from_arg_matches(matches).map_err(Error::input)?;
    start_logging(verbose);
    // Two plugins with one name are reported before anything uses either.
    gridweave_core::catalog().map_err(Error::failure)?;
    Ok(format)
}

/// Tells the user of an error.
fn exit_code(finished: Result<(), Error>) -> u8 {
    finished
        .inspect_err(|error| console::note(format_args!("error: {error}")))
        .map_or_else(|error| error.exit_code(), |()| 0)
}

/// Every subcommand and flag.
pub(crate) fn grammar() -> clap::Command {
    grammar_with(&clap::Command::new("extra"))
}

/// A program's own subcommand takes the place of one of ours that has its name.
fn grammar_with(extra: &clap::Command) -> clap::Command {
    let own = Command::augment_subcommands(clap::Command::new("own"));
    let own =
        own.get_subcommands().filter(|command| extra.find_subcommand(command.get_name()).is_none());
    let all = own.chain(extra.get_subcommands()).cloned().enumerate();
    Cli::command().subcommands(all.map(|(place, command)| command.display_order(place)))
}

fn start_logging(verbosity: u8) {
    let filter = match verbosity {
        0 if std::env::var_os(EnvFilter::DEFAULT_ENV).is_none() => return,
        0 => EnvFilter::from_default_env(),
        1 => EnvFilter::new("debug"),
        _ => EnvFilter::new("trace"),
    };
    // If the program has a subscriber of its own, that one stays.
    let _ = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .log_internal_errors(false)
        .without_time()
        .try_init();
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_flags_clash() {
        super::grammar().debug_assert();
    }
}
