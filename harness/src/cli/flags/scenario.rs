//! The flags that choose a scenario and override it.

use crate::Error;
use crate::cli::console;
use crate::scenario::{Scenario, ScenarioRequest};

// Shared by `run` and `compare`. A doc comment here would become their help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ScenarioArgs {
    #[command(flatten)]
    request: ScenarioRequest,
}

impl ScenarioArgs {
    /// Reads the scenario and its logs, and prints their warnings and the sizes that were chosen.
    pub(crate) fn load(&self) -> Result<Scenario, Error> {
        self.request.load().inspect(print_notes)
    }

    /// As [`load`](Self::load), but `--priority` may name several orders.
    pub(crate) fn load_to_compare(&self) -> Result<Scenario, Error> {
        self.request.load_to_compare().inspect(print_notes)
    }
}

fn print_notes(scenario: &Scenario) {
    scenario.notes().iter().for_each(console::note);
}
