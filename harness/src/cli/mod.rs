//! The command line. Nothing else prints, and nothing else knows clap.

mod commands;
mod console;
mod flags;
mod slurm;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use self::commands::Command;
use self::console::Format;
use crate::Error;

const EXAMPLES: &str = "\
Examples:
  gridweave compare                          Rank the policies on a built-in scenario
  gridweave compare --trace jobs.swf.gz      Rank them on your own log
  gridweave run hot-spot --scheduler least-wait --explain 42";

/// Replay batch logs over a simulated federation and compare policies.
#[derive(Debug, Parser)]
#[command(name = "gridweave", version, after_help = EXAMPLES)]
struct Cli<Extra: Subcommand> {
    #[command(subcommand)]
    command: Either<Extra>,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Log why each job goes where it does; twice for more. RUST_LOG filters more finely
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

#[derive(Debug, Subcommand)]
enum Either<Extra: Subcommand> {
    #[command(flatten)]
    Own(Box<Command>),
    #[command(flatten)]
    Extra(Extra),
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
    let cli = Cli::parse();
    start_logging(cli.verbose);
    // Two plugins with one name are reported before anything uses either.
    let catalog = gridweave_core::catalog().map_err(Error::failure);
    let finished = catalog.and_then(|_| match cli.command {
        Either::Own(command) => command.execute(cli.format),
        Either::Extra(command) => execute(command),
    });
    match finished {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::note(format_args!("error: {error}"));
            ExitCode::from(error.exit_code())
        }
    }
}

/// Every subcommand and flag.
pub(crate) fn grammar() -> clap::Command {
    Cli::<NoExtra>::command()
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
