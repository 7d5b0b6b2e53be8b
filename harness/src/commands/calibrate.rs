//! `gridweave calibrate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::context::{Context, Note};
use super::execution::{Workers, at_least_one};
use super::request::{Command, Outcome};
use crate::Error;
use crate::render::calibration::CalibrationReport;
use crate::render::outputs::Outputs;
use crate::scenario::ScenarioRequest;
use crate::study::calibration::Calibration;

/// Fit each site's rules to its log, and write them as a scenario
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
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
    scenario: ScenarioRequest,
}

impl Command for Request {
    const NAME: &str = "calibrate";
    type Report = CalibrationReport;

    fn execute(self, cx: &Context) -> Result<Outcome<CalibrationReport>, Error> {
        let scenario = cx.load(&self.scenario)?;
        let file =
            self.out.as_ref().map(|path| Outputs::new(scenario.inputs()).file(path)).transpose()?;
        if file.is_some() && cx.stream_among(scenario.inputs()).is_some() {
            return Err(Error::input(
                "the scenario must name its log, which is a stream: save it as a file first",
            ));
        }
        let workers = Workers::new(self.threads, self.runs.as_deref(), cx)?;
        cx.remark("Fitting each site to its recorded waits.");
        let calibration = Calibration::new(&scenario, &workers.evaluator())?;
        let written =
            file.map_or(Ok("Add --out FILE to keep the fitted scenario.".into()), |file| {
                file.write(calibration.to_toml(file.path())?)?;
                Ok(format!("The fitted scenario is {}", file.path().display()))
            });
        let outcome = Outcome::new(CalibrationReport { calibration, file: self.out });
        Ok(outcome.noting(written.clone().map(Note::Remark)).failing(written.err()))
    }
}
