//! Which scenario to load, and what to change in it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridweave_core::{Catalog, Discipline, Site, Span};

use super::{Assignment, Clock, Overrides, Scenario, check_load_factor, parse_span};
use crate::Error;
use crate::logs::ReadOptions;

// A doc comment here would become the help text of the commands.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ScenarioRequest {
    /// A scenario file, or a built-in scenario: default, balanced, hot-spot, follow-the-sun,
    /// lock-heavy, priced, dishonest, crashes, arbiter-down or all-five
    pub(crate) scenario: Option<PathBuf>,
    /// Replay this log in place of the scenario's jobs; repeat for several, `-` is standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) trace: Vec<PathBuf>,
    /// The content of those logs of `trace` that are no files.
    #[arg(skip)]
    pub(crate) in_memory: BTreeMap<PathBuf, Arc<[u8]>>,
    /// Make each log one site of N cores; give one size, or one for each log
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Site::MAX_CORES.0)))]
    pub(crate) cores: Vec<u32>,
    /// Make each log one site, from the Slurm files in this folder; give one for each log
    #[arg(long, value_name = "DIR")]
    pub(crate) cluster: Vec<PathBuf>,
    /// How every site serves its queue [default: easy, or slurm with --cluster]
    #[arg(long, value_parser = discipline())]
    pub(crate) queue: Option<Discipline>,
    /// The order of every queue, such as shortest-first; `compare` takes several, or `all`
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) priority: Vec<String>,
    /// Stack these filters on the scheduler, in place of the scenario's; `none` for no filter
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) filter: Vec<String>,
    /// Decides generated jobs and every random choice [default: 1]
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// Make jobs arrive this many times as fast [default: 1]
    #[arg(long, value_name = "FACTOR", value_parser = load_factor, allow_negative_numbers = true)]
    pub(crate) load_factor: Option<f64>,
    /// Leave out of the metrics the jobs submitted within this long of the first
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    pub(crate) warm_up: Option<Span>,
    /// How several logs are lined up in time [default: common]
    #[arg(long, value_enum)]
    pub(crate) clock: Option<Clock>,
    /// Set a parameter of a policy, named or by its role, such as random-k.k=5; may be repeated
    #[arg(long, value_name = "POLICY.KEY=VALUE")]
    pub(crate) set: Vec<Assignment>,
    /// Give each paper's policy the paper's own rules, where --set and the scenario do not say
    #[arg(long)]
    pub(crate) as_published: bool,
    #[command(flatten)]
    pub(crate) read: ReadOptions,
    /// The policies that names can stand for, if those are more than the linked ones.
    #[arg(skip)]
    pub(crate) catalog: Option<Catalog>,
}

impl ScenarioRequest {
    /// Reads the scenario and its logs. Its [notes](Scenario::notes) are for the caller to show.
    pub(crate) fn load(&self) -> Result<Scenario, Error> {
        if self.priority.len() > 1 || self.priority == ["all"] {
            return Err(Error::input(
                "--priority takes one queue order here; `compare` takes several",
            ));
        }
        self.load_to_compare()
    }

    /// As [`load`](Self::load), but `priority` may name several orders.
    pub(crate) fn load_to_compare(&self) -> Result<Scenario, Error> {
        let own = self.clone();
        let overrides = Overrides {
            trace: own.trace,
            in_memory: own.in_memory,
            cores: own.cores,
            cluster: own.cluster,
            queue: own.queue,
            priority: own.priority,
            filter: own.filter,
            seed: own.seed,
            load_factor: own.load_factor,
            warm_up: own.warm_up,
            clock: own.clock,
            set: own.set,
            as_published: own.as_published,
            read: own.read,
            catalog: own.catalog,
        };
        Scenario::open_with(self.scenario.as_deref(), &overrides)
    }
}

fn discipline() -> impl TypedValueParser<Value = Discipline> {
    PossibleValuesParser::new(["fcfs", "easy", "conservative", "slurm"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn load_factor(text: &str) -> Result<f64, String> {
    check_load_factor(text.parse().map_err(|_| "must be a number such as 1.2")?)
}
