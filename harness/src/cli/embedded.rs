//! The command line inside another program, which has loaded this code as a library.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Args, FromArgMatches};

pub use super::console::Printed;
use super::console::Session;
use super::flags::scenario::ScenarioArgs;
use super::{dispatch, exit_code, grammar, slurm};
use crate::Error;
use crate::logs::ReadOptions;
use crate::runs::{cache, pool};
use crate::scenario::Scenario;

/// Says which file holds this code, which words start the command line anew, and how to enter a thread.
pub fn embed(library: PathBuf, launcher: Vec<String>, host: fn(&mut (dyn FnMut() + Send))) {
    pool::HOST.get_or_init(|| host);
    cache::LIBRARY.get_or_init(|| library);
    slurm::LAUNCHER.get_or_init(|| launcher);
}

/// Runs a command line that prints, and gives its exit code. The first word is the program.
pub fn main(arguments: Vec<String>, cancel: Arc<AtomicBool>) -> u8 {
    let matches = grammar().try_get_matches_from(&arguments);
    let session = Session { arguments, cancel, printed: None };
    session
        .hold(|| match matches {
            Ok(matches) => exit_code(dispatch(&matches)),
            Err(error) => error.print().map_or(1, |()| error.exit_code() as u8),
        })
        .0
}

/// Runs a command line that prints nothing. It stops soon after `cancel` is set.
pub fn call(arguments: Vec<String>, cancel: Arc<AtomicBool>) -> (Result<(), Error>, Printed) {
    let matches = grammar().try_get_matches_from(&arguments).map_err(usage);
    Session { arguments, cancel, printed: Some(Printed::default()) }.hold(|| dispatch(&matches?))
}

/// The scenario that these arguments of `run` describe.
pub fn scenario(arguments: Vec<String>) -> Result<Scenario, Error> {
    let args: ScenarioArgs = parse(&arguments)?;
    Session { arguments, cancel: Arc::default(), printed: Some(Printed::default()) }
        .hold(|| args.load())
        .0
}

/// How these flags say to read a log.
pub fn read_options(arguments: &[String]) -> Result<ReadOptions, Error> {
    parse(arguments)
}

fn parse<A: Args + FromArgMatches>(arguments: &[String]) -> Result<A, Error> {
    let grammar = A::augment_args(clap::Command::new("gridweave").no_binary_name(true));
    A::from_arg_matches(&grammar.try_get_matches_from(arguments).map_err(usage)?).map_err(usage)
}

/// What clap says, without its advice for a shell.
fn usage(error: clap::Error) -> Error {
    let text = error.render().to_string();
    let lines = text
        .lines()
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    Error::input(Vec::from_iter(lines).join("\n").trim().trim_start_matches("error: "))
}
