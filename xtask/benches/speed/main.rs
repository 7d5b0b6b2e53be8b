//! `cargo xtask bench`: the measurements behind `docs/results`.
//!
//! Times are CPU seconds, and the least of several runs in which the two sides take turns.

mod calibration;
mod clusters;
mod comparison;
mod features;
mod formats;
mod growth;
mod leaderboard;
mod markdown;
mod measure;
mod messages;
mod peer;
mod policies;
mod replay;
mod scale;
mod truths;

use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use xtask::bench::{Args, CALLER_FOLDER, Part};

use crate::measure::Result;

#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Cli {
    #[command(flatten)]
    args: Args,
}

fn main() -> ExitCode {
    match run(&Vec::from_iter(std::env::args())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(words: &[String]) -> Result {
    if let [_, command, log, cores, queue] = words
        && command == "simcore"
    {
        println!("{}", peer::mean_wait(log, cores.parse()?, queue == "easy")?);
        return Ok(());
    }
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    let Some((_, words)) = words.split_last().filter(|(last, _)| *last == "--bench") else {
        return Ok(());
    };
    let Args { parts, log, truth, selection } = Cli::parse_from(words).args;
    if let Some(folder) = std::env::var_os(CALLER_FOLDER) {
        std::env::set_current_dir(folder)?;
    }
    for part in BTreeSet::from_iter(parts) {
        println!("\n{}", part.to_possible_value().ok_or("the part has no name")?.get_name());
        match part {
            Part::Growth => growth::run(),
            Part::Replay => replay::run(),
            Part::Clusters => clusters::run(),
            Part::Features => features::run(),
            Part::Messages => messages::run(),
            Part::Policies => policies::run(),
            Part::Scale => scale::sizes(),
            Part::Threads => scale::threads(),
            Part::Federations => leaderboard::against_the_best(&selection),
            Part::Rankings => leaderboard::rankings(&selection),
            Part::Calibration => calibration::run(&log),
            Part::Truths => truths::run(&truth),
        }?;
    }
    Ok(())
}
