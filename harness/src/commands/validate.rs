//! `gridweave validate`.

use std::path::PathBuf;

use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::render::outputs::Outputs;
use crate::render::validation::FILES;
use crate::scenario::ScenarioRequest;
use crate::study::promise::Promise;
use crate::study::validation::Validation;

/// Replay each site alone, beside the waits that its log recorded
///
/// With the scenario of a study's option and a --trace for each later log, it also says whether the promised gain came.
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
    /// Write validation.json, and report.html with plots, into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioRequest,
}

impl Command for Request {
    const NAME: &str = "validate";
    type Report = Validation;

    fn execute(self, cx: &Context) -> Result<Outcome<Validation>, Error> {
        let scenario = cx.load(&self.scenario)?;
        let folder =
            self.out.map(|out| Outputs::new(scenario.inputs()).folder(&out, FILES)).transpose()?;
        let mut validation = Validation::new(&scenario, cx.cancel.as_deref())?;
        // The scenario's own logs are from before the change.
        if let Some(promise) =
            scenario.spec().promise.as_ref().filter(|_| !self.scenario.trace.is_empty())
        {
            let today = ScenarioRequest { scenario: Some(promise.today.clone()), ..self.scenario };
            let today = today.load(&cx.catalog, &cx.tables)?;
            validation.promise =
                Some(Promise::new(promise, [&today, &scenario], cx.cancel.as_deref())?);
        }
        cx.warn(&validation.warnings);
        let named = (validation, scenario.name().to_owned());
        Ok(Outcome::saved(named, folder).map(|(validation, _)| validation))
    }
}
