//! `gridweave study`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use gridweave_core::Role;

use super::command_line::repeat_command;
use super::context::{Context, Note};
use super::execution::{Batch, Execution, shard_is_saved};
use super::request::{Command, Outcome, failed_runs};
use crate::Error;
use crate::render::outputs::Outputs;
use crate::render::study::{FILES, StudyReport};
use crate::runs::grid::request::{GridOptions, seed_count};
use crate::scenario::ScenarioRequest;
use crate::study::decision::{Model, Study};

/// From logs to a decision on sharing, with a report for the board
#[derive(Debug, clap::Args)]
pub struct Request {
    /// Write report.html, study.json, the comparison's results and the scenario as studied into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show each site's verdict under the recommendation; as CSV, under every combination
    #[arg(long)]
    sites: bool,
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
    scenario: ScenarioRequest,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

impl Command for Request {
    const NAME: &str = "study";
    type Report = Batch<StudyReport>;

    fn execute(self, cx: &Context) -> Result<Outcome<Batch<StudyReport>>, Error> {
        let Self { out, sites, scheduler, seeds, periods, no_calibrate, scenario, execution } =
            self;
        let (scenario, out) = (cx.load(&scenario)?, out.as_deref());
        let folder =
            out.map(|out| Outputs::new(scenario.inputs()).folder(out, FILES)).transpose()?;
        let workers = execution.workers(out, cx)?;
        let mut options = GridOptions { seeds, periods, ..GridOptions::default() };
        options.policies.by_role.insert(Role::Scheduler, scheduler);
        // A mistake in the options is found before the sites are fitted.
        let runs = Model::grid(&scenario, options.clone(), String::new())?.run_count();
        if let Some(out) = out.filter(|_| execution.slurm) {
            return execution.submit(&scenario, out, runs, cx);
        }
        let evaluator = workers.evaluator();
        let model = Model::new(&scenario, !no_calibrate, &evaluator, cx.cancel.as_deref())?;
        let grid = Model::grid(&model.scenario, options, repeat_command(&cx.command_line))?;
        if let Some(shard) = execution.shard {
            let part = grid.run_shard(shard, &evaluator)?;
            return Ok(
                shard_is_saved(shard, part.runs.len(), cx).failing(failed_runs(&part.failures()))
            );
        }
        let (lineup, runs) = (grid.lineup(), grid.run(&evaluator)?);
        let study = Study::new(model, lineup, runs, &evaluator)?;
        cx.warn(study.results.warnings());
        let failure = failed_runs(&study.results.failures());
        let hint = out.is_none().then_some(Note::Hint("Add --out DIR for the report."));
        let outcome = Outcome::saved(study, folder).noting(hint).failing(failure);
        Ok(outcome.map(|study| Batch::Finished(StudyReport { study, by_site: sites })))
    }
}
