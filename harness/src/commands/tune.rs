//! `gridweave tune`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use super::context::Context;
use super::execution::{Batch, Execution, shard_is_saved};
use super::request::{Command, Outcome};
use crate::Error;
use crate::ranking::periods::measure_for;
use crate::render::outputs::Outputs;
use crate::render::tuning::FILES;
use crate::runs::grid::request::seed_count;
use crate::scenario::ScenarioRequest;
use crate::scenario::measure::Measure;
use crate::study::tuning::{Search, Tuning, Vary, starting_point};

/// Search a policy's parameters on some periods, and judge them on the others
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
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
    scenario: ScenarioRequest,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

impl Command for Request {
    const NAME: &str = "tune";
    type Report = Batch<Tuning>;

    fn execute(self, cx: &Context) -> Result<Outcome<Batch<Tuning>>, Error> {
        let Self { vary, trials, periods, seeds, rank_by: measure, execution, .. } = self;
        if measure_for(measure) != measure {
            return Err(Error::input(format!(
                "--rank-by: only a whole run has a {}, and no period",
                measure.title()
            )));
        }
        if seeds.get() > 1000 {
            return Err(Error::input("--seeds must be at most 1,000"));
        }
        let (scenario, out) = (&cx.load(&self.scenario)?, self.out.as_deref());
        let start = starting_point(scenario, [self.scheduler, self.discovery, self.mutex], &vary)?;
        scenario.check_settings_are_used([&start])?;
        let seeds =
            (0..seeds.get()).map(|step| scenario.seed().wrapping_add(step.into())).collect();
        let search = Search { scenario, start, varied: &vary, trials, periods, seeds, measure };
        let runs = search.first_runs()?;
        let folder =
            out.map(|out| Outputs::new(scenario.inputs()).folder(out, FILES)).transpose()?;
        if let Some(out) = out.filter(|_| execution.slurm) {
            return execution.submit(scenario, out, runs, cx);
        }
        let workers = execution.workers(out, cx)?;
        if let Some(shard) = execution.shard {
            return Ok(shard_is_saved(shard, search.run_shard(shard, &workers.evaluator())?, cx));
        }
        Ok(Outcome::saved(search.run(&workers.evaluator())?, folder).map(Batch::Finished))
    }
}
