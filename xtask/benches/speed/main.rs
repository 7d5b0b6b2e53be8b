//! `cargo xtask bench`: speed and scale, beside the same models on simcore.
//!
//! Times are CPU seconds, and the least of several runs in which the two sides take turns.

mod growth;
mod measure;
mod messages;
mod peer;
mod policies;
mod replay;
mod scale;

use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

type Part = (&'static str, fn() -> Result);

const PARTS: [Part; 6] = [
    // It is first, while this process is small.
    ("growth", growth::run),
    ("replay", replay::run),
    ("messages", messages::run),
    ("policies", policies::run),
    ("scale", scale::sizes),
    ("threads", scale::threads),
];

fn main() -> Result<ExitCode> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [command, log, cores, queue] = &args[..]
        && command == "simcore"
    {
        println!("{}", peer::mean_wait(log, cores.parse()?, queue == "easy")?);
        return Ok(ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    let Some((_, chosen)) = args.split_last().filter(|(last, _)| *last == "--bench") else {
        return Ok(ExitCode::SUCCESS);
    };
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: no part is named {unknown:?}; there are {}", names.join(", "));
        return Ok(ExitCode::from(2));
    }
    for (name, part) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n{name}");
            part()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
