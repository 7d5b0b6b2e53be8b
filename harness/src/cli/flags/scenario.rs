//! The flags that choose a scenario and override it.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_core::{Discipline, Site, Span};

use crate::Error;
use crate::cli::console;
use crate::logs::ReadOptions;
use crate::scenario::{Assignment, Clock, Overrides, Scenario, check_load_factor, parse_span};

// Shared by `run` and `compare`. A doc comment here would become their help text.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ScenarioArgs {
    /// A scenario file, or a built-in scenario: default, balanced, hot-spot, follow-the-sun,
    /// lock-heavy, priced, dishonest, crashes, arbiter-down or all-five
    scenario: Option<PathBuf>,
    /// Replay this log in place of the scenario's jobs; repeat for several, `-` is standard input
    #[arg(long, value_name = "FILE")]
    trace: Vec<PathBuf>,
    /// Make each log one site of N cores; give one size, or one for each log
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Site::MAX_CORES.0)))]
    cores: Vec<u32>,
    /// Make each log one site, from the Slurm files in this folder; give one for each log
    #[arg(long, value_name = "DIR")]
    cluster: Vec<PathBuf>,
    /// How every site serves its queue [default: easy, or slurm with --cluster]
    #[arg(long, value_parser = discipline())]
    queue: Option<Discipline>,
    /// The order of every queue, such as shortest-first; `compare` takes several, or `all`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    priority: Vec<String>,
    /// Stack these filters on the scheduler, in place of the scenario's; `none` for no filter
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter: Vec<String>,
    /// Decides generated jobs and every random choice [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Make jobs arrive this many times as fast [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = load_factor, allow_negative_numbers = true)]
    load_factor: Option<f64>,
    /// Leave out of the metrics the jobs submitted within this long of the first
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    warm_up: Option<Span>,
    /// How several logs are lined up in time [default: common]
    #[arg(long, value_enum)]
    clock: Option<Clock>,
    /// Set a parameter of a policy, named or by its role, such as random-k.k=5; may be repeated
    #[arg(long, value_name = "POLICY.KEY=VALUE")]
    set: Vec<Assignment>,
    /// Give each paper's policy the paper's own rules, where --set and the scenario do not say
    #[arg(long)]
    as_published: bool,
    #[command(flatten)]
    read: ReadOptions,
}

impl ScenarioArgs {
    /// Reads the scenario and its logs, and prints their warnings and the sizes that were chosen.
    pub(crate) fn load(&self) -> Result<Scenario, Error> {
        if self.priority.len() > 1 || self.priority == ["all"] {
            return Err(Error::input(
                "--priority takes one queue order here; `compare` takes several",
            ));
        }
        self.load_to_compare()
    }

    /// As [`load`](Self::load), but `--priority` may name several orders.
    pub(crate) fn load_to_compare(&self) -> Result<Scenario, Error> {
        let Self {
            scenario,
            trace,
            cores,
            cluster,
            queue,
            priority,
            filter,
            seed,
            load_factor,
            warm_up,
            clock,
            set,
            as_published,
            read,
        } = self.clone();
        let overrides = Overrides {
            trace,
            cores,
            cluster,
            queue,
            priority,
            filter,
            seed,
            load_factor,
            warm_up,
            clock,
            set,
            as_published,
            read,
        };
        let scenario = Scenario::open_with(scenario.as_deref(), &overrides)?;
        scenario.notes().iter().for_each(console::note);
        Ok(scenario)
    }
}

fn discipline() -> impl TypedValueParser<Value = Discipline> {
    PossibleValuesParser::new(["fcfs", "easy", "conservative", "slurm"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn load_factor(text: &str) -> Result<f64, String> {
    check_load_factor(text.parse().map_err(|_| "must be a number such as 1.2")?)
}
