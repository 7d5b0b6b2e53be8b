//! The flags that choose a scenario and override it.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_core::{Discipline, Site, Span};

use super::Scenario;
use super::assignment::Assignment;
use super::file::check_load_factor;
use super::origin::Origin;
use super::replay::Clock;
use super::spelling::parse_span;
use crate::logs::ReadOptions;
use crate::{Error, output};

// Shared by `run` and `compare`. A doc comment here would become their help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ScenarioArgs {
    /// A scenario file, or a built-in scenario: default, balanced, hot-spot, follow-the-sun,
    /// lock-heavy, priced, dishonest, crashes or arbiter-down
    pub(super) scenario: Option<PathBuf>,
    /// Replay this log in place of the scenario's jobs; repeat for several, `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub(super) trace: Vec<PathBuf>,
    /// Make each log one site of N cores; give one size, or one for each log
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Site::MAX_CORES.0)))]
    pub(super) cores: Vec<u32>,
    /// How every site serves its queue [default: easy]
    #[arg(long, value_parser = discipline())]
    pub(super) queue: Option<Discipline>,
    /// Decides generated jobs and every random choice [default: 1]
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
    /// Make jobs arrive this many times as fast [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = load_factor, allow_negative_numbers = true)]
    pub(super) load_factor: Option<f64>,
    /// Leave out of the metrics the jobs submitted within this long of the first
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub(super) warm_up: Option<Span>,
    /// How several logs are lined up in time [default: common]
    #[arg(long, value_enum)]
    pub(super) clock: Option<Clock>,
    /// Set a parameter of a policy, named or by its role, such as random-k.k=5; may be repeated
    #[arg(long, value_name = "POLICY.KEY=VALUE")]
    pub(super) set: Vec<Assignment>,
    #[command(flatten)]
    pub(super) read: ReadOptions,
}

impl ScenarioArgs {
    /// Reads the scenario and its logs, and prints their warnings and the sizes that were chosen.
    pub(crate) fn load(&self) -> Result<Scenario, Error> {
        let origin = match (&self.scenario, &self.trace[..]) {
            (Some(path), _) => Origin::open(path)?,
            (None, []) => Origin::default_scenario()?,
            (None, traces) => {
                let names: Vec<_> = traces.iter().map(|trace| trace.to_string_lossy()).collect();
                Origin::parse(&names.join(" + "), "")?
            }
        };
        let scenario = Scenario::load(origin, self)?;
        scenario.notes().iter().for_each(output::note);
        Ok(scenario)
    }
}

fn discipline() -> impl TypedValueParser<Value = Discipline> {
    PossibleValuesParser::new(["fcfs", "easy", "conservative"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn load_factor(text: &str) -> Result<f64, String> {
    check_load_factor(text.parse().map_err(|_| "must be a number such as 1.2")?)
}
