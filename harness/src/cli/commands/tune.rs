//! `gridweave tune`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use serde_json::json;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::execution::{Execution, tell_of_shard};
use crate::cli::flags::grid::seed_count;
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output;
use crate::ranking::periods::measure_for;
use crate::render::Versioned;
use crate::scenario::measure::Measure;
use crate::study::tuning::{Search, Vary, starting_point};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A parameter and its range or its values, as in random-k.k=1..8, casp.inform_every=10s..1h or
    /// lending.strategy=equal,proportional; may be repeated
    #[arg(long, value_name = "POLICY.KEY=RANGE", required = true)]
    vary: Vec<Vary>,
    /// The scheduler [default: the one that is varied, or the scenario's, or least-wait]
    #[arg(long, value_name = "NAME")]
    scheduler: Option<String>,
    /// The discovery policy [default: the one that is varied, or the scheduler's own]
    #[arg(long, value_name = "NAME")]
    discovery: Option<String>,
    /// The mutex policy [default: the one that is varied, or central]
    #[arg(long, value_name = "NAME")]
    mutex: Option<String>,
    /// Try at most this many sets of values
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(1..=1000))]
    trials: u32,
    /// Split the jobs into N equal spans of time: the first half to tune on, and the rest to judge on
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u32).range(2..=1000))]
    periods: u32,
    /// Run each set with this many seeds, counting up from --seed
    #[arg(long, value_name = "N", default_value = "1", value_parser = seed_count)]
    seeds: NonZeroU32,
    /// What to lower: a figure of waits, the slowdown or the cost
    #[arg(long, value_enum, value_name = "MEASURE", default_value = "wait")]
    rank_by: Measure,
    /// Write tuning.json and the saved runs into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioArgs,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let Args {
        vary,
        scheduler,
        discovery,
        mutex,
        trials,
        periods,
        seeds,
        rank_by,
        out,
        scenario,
        execution,
    } = args;
    if measure_for(rank_by) != rank_by {
        return Err(Error::input(format!(
            "--rank-by: only a whole run has a {}, and no period",
            rank_by.title()
        )));
    }
    if seeds.get() > 1000 {
        return Err(Error::input("--seeds must be at most 1,000"));
    }
    let (scenario, out) = (scenario.load()?, out.as_deref());
    let start = starting_point(&scenario, [scheduler, discovery, mutex], &vary)?;
    scenario.check_settings_are_used([&start])?;
    let seeds = (0..seeds.get()).map(|step| scenario.seed().wrapping_add(step.into())).collect();
    let search = Search {
        scenario: &scenario,
        start,
        varied: &vary,
        trials,
        periods,
        seeds,
        measure: rank_by,
    };
    let runs = search.first_runs()?;
    let file =
        out.map(|out| output::files_in(out, ["tuning.json"], scenario.inputs())).transpose()?;
    if let Some(out) = out.filter(|_| execution.slurm) {
        return execution.submit(&scenario, out, runs, format);
    }
    let workshop = execution.workshop(out)?;
    if let Some(shard) = execution.shard {
        return tell_of_shard(shard, search.run_shard(shard, &workshop.evaluator())?, format);
    }
    let tuning = search.run(&workshop.evaluator())?;
    let document = Versioned::new(json!({ "verdict": tuning.verdict() }), &tuning);
    match format {
        Format::Table => console::print(tuning.screen())?,
        Format::Json => console::print_json(&document)?,
        Format::Csv => console::print_table(&tuning.table(), format)?,
    }
    file.map_or(Ok(()), |[file]| file.write(output::to_json(&document)?))
}
