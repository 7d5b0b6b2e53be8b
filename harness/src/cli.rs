//! The command line.

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::output::Format;

/// Replay batch logs over a simulated federation and compare policies.
#[derive(Debug, Parser)]
#[command(name = "gridweave", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
}

/// Runs the whole `gridweave` command line, with every policy that is linked into the program.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    match cli.command.execute(cli.format) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(error.exit_code())
        }
    }
}
