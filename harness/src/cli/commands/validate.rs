//! `gridweave validate`.

use std::path::PathBuf;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output::{self, OutputFile};
use crate::render::Versioned;
use crate::study::validation::Validation;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Write validation.json, and report.html with plots, into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioArgs,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let scenario = args.scenario.load()?;
    let files = args
        .out
        .as_deref()
        .map(|out| output::files_in(out, ["validation.json", "report.html"], scenario.inputs()))
        .transpose()?;
    let validation = Validation::new(&scenario, console::cancel_flag().as_deref())?;
    validation.warnings.iter().for_each(console::warn);
    let document = Versioned::new(
        serde_json::json!({ "verdict": validation.verdict().join(" ") }),
        &validation,
    );
    match format {
        Format::Table => console::print(validation.screen())?,
        Format::Json => console::print_json(&document)?,
        Format::Csv => console::print_table(&validation.rows(), format)?,
    }
    let Some([json, report]) = files else { return Ok(()) };
    OutputFile::write_together(&[
        (&json, &output::to_json(&document)?),
        (&report, &validation.page(scenario.name())?),
    ])?;
    console::note(format!("The report is {}", report.path().display()));
    Ok(())
}
