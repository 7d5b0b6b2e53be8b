//! `gridweave calibrate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde_json::json;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::at_least_one;
use crate::cli::flags::execution::Workshop;
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output::OutputFile;
use crate::render::Versioned;
use crate::study::calibration::Calibration;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write the scenario with the fitted sites to this file
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Make this many runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// Save each run here as it ends, and repeat none that is here
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioArgs,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let scenario = args.scenario.load()?;
    let file =
        args.out.as_ref().map(|path| OutputFile::new(path, scenario.inputs())).transpose()?;
    if file.is_some()
        && scenario.logs().len()
            > scenario.inputs().iter().filter(|input| input.is_file() || input.is_dir()).count()
    {
        return Err(Error::input(
            "the scenario must name its log, which is a stream: save it as a file first",
        ));
    }
    let workshop = Workshop::new(args.threads, args.runs)?;
    console::note("Fitting each site to its recorded waits.");
    let calibration = Calibration::new(&scenario, &workshop.evaluator())?;
    let written = file.as_ref().map(|file| file.write(calibration.text(file.path())?)).transpose();
    match format {
        Format::Table => console::print(calibration.screen())?,
        Format::Json => {
            console::print_json(&Versioned::new(json!({ "file": args.out }), &calibration))?
        }
        Format::Csv => console::print_table(&calibration.table(), format)?,
    }
    written?;
    console::note(args.out.map_or("Add --out FILE to keep the fitted scenario.".into(), |path| {
        format!("The fitted scenario is {}", path.display())
    }));
    Ok(())
}
