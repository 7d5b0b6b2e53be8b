//! `gridweave study`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::execution::{Execution, repeat_command, tell_of_shard};
use crate::cli::flags::grid::seed_count;
use crate::cli::flags::results::check;
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output::{self, OutputFile};
use crate::runs::grid::request::GridOptions;
use crate::study::decision::{Model, Study};

const FILES: [&str; 5] =
    ["report.html", "study.json", "results.json", "results.csv", "studied.toml"];

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write report.html, study.json, the comparison's results and the scenario as studied into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Try only these schedulers, and those that can be deployed [default: all but random and round-robin]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    scheduler: Vec<String>,
    /// Run this many seeds, counting up from --seed
    #[arg(long, value_name = "N", value_parser = seed_count)]
    seeds: Option<NonZeroU32>,
    /// Take the answer's range from N equal spans of the log [default: 10]
    #[arg(long, value_name = "N")]
    periods: Option<u32>,
    /// Study the sites as they are given, even if their waits are far from the recorded ones
    #[arg(long)]
    no_calibrate: bool,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioArgs,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let Args { out, scheduler, seeds, periods, no_calibrate, scenario, execution } = args;
    let (scenario, out) = (scenario.load()?, out.as_deref());
    let files = out.map(|out| output::files_in(out, FILES, scenario.inputs())).transpose()?;
    let workshop = execution.workshop(out)?;
    let options = GridOptions { scheduler, seeds, periods, ..GridOptions::default() };
    // A mistake in the options is found before the sites are fitted.
    let runs = Model::grid(&scenario, options.clone(), String::new())?.run_count();
    if let Some(out) = out.filter(|_| execution.slurm) {
        return execution.submit(&scenario, out, runs, format);
    }
    let evaluator = workshop.evaluator();
    let model =
        Model::new(&scenario, !no_calibrate, &evaluator, console::cancel_flag().as_deref())?;
    let grid = Model::grid(&model.scenario, options, repeat_command())?;
    if let Some(shard) = execution.shard {
        let part = grid.run_shard(shard, &workshop.pool, workshop.saved.as_deref())?;
        return tell_of_shard(shard, part.runs.len(), format).and(check(&part.failures()));
    }
    let study = Study::new(
        &model,
        grid.lineup(),
        grid.run(&workshop.pool, workshop.saved.as_deref())?,
        &evaluator,
    )?;
    study.results.warnings().into_iter().for_each(console::warn);
    let written = files.as_ref().map(|files| write(&study, files)).transpose();
    match format {
        Format::Table => console::print(study.screen())?,
        Format::Json => console::print_json(&study.document())?,
        Format::Csv => console::print_raw(&study.results.to_csv())?,
    }
    written?;
    match files {
        Some([report, ..]) => console::note(format!("The report is {}", report.path().display())),
        None if format == Format::Table => console::note("Add --out DIR for the report."),
        None => {}
    }
    check(&study.results.failures())
}

fn write(study: &Study<'_>, files: &[OutputFile; FILES.len()]) -> Result<(), Error> {
    let texts = [
        study.page()?,
        output::to_json(&study.document())?,
        output::to_json(&study.results)?,
        study.results.to_csv(),
        study.model.scenario.to_toml(Some(files[4].path()), true)?,
    ];
    OutputFile::write_together(&Vec::from_iter(files.iter().zip(texts.iter().map(String::as_str))))
}
