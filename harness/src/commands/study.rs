//! `gridweave study`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use gridweave_core::Role;

use super::command_line::repeat_command;
use super::context::{Context, Note};
use super::execution::{Batch, Execution, shard_is_saved};
use super::request::{Command, Outcome, failed_runs};
use crate::Error;
use crate::deploy::System;
use crate::render::outputs::Outputs;
use crate::render::study::{FILES, StudyReport};
use crate::runs::grid::request::{GridOptions, seed_count};
use crate::scenario::ScenarioRequest;
use crate::study::decision::Brief;

/// From logs to a decision: whether to reconfigure, share, buy or rent, with a report for the board
#[derive(Debug, clap::Args)]
pub struct Request {
    /// Write report.html, study.json, a scenario for each option and the files to deploy into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show each site's verdict under the choice; as CSV, under every policy for sharing
    #[arg(long)]
    sites: bool,
    /// The sites' batch system, which every option must suit [default: as the logs show, or else slurm]
    #[arg(long, value_enum, value_name = "NAME")]
    system: Option<System>,
    /// Rank only these schedulers, and those of real systems [default: all but random and round-robin]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    scheduler: Vec<String>,
    /// Give means over this many seeds, counting up from --seed
    #[arg(long, value_name = "N", value_parser = seed_count)]
    seeds: Option<NonZeroU32>,
    /// Split the jobs into N equal spans, to choose on half of them and confirm on the rest [default: 10]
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
        let Self {
            out,
            sites,
            system,
            scheduler,
            seeds,
            periods,
            no_calibrate,
            scenario,
            execution,
        } = self;
        let (scenario, out) = (cx.load(&scenario)?, out.as_deref());
        let folder =
            out.map(|out| Outputs::new(scenario.inputs()).folder(out, FILES)).transpose()?;
        let workers = execution.workers(out, cx)?;
        let mut options = GridOptions { seeds, periods, ..GridOptions::default() };
        options.policies.by_role.insert(Role::Scheduler, scheduler);
        let brief = Brief::new(&scenario, system, options, repeat_command(&cx.command_line))?;
        if let Some(out) = out.filter(|_| execution.slurm) {
            return execution.submit(&scenario, out, brief.run_count, cx);
        }
        let evaluator = workers.evaluator();
        let brief = brief.validated(!no_calibrate, &evaluator, cx.cancel.as_deref())?;
        if let Some(shard) = execution.shard {
            let (runs, failures) = brief.run_shard(shard, &evaluator)?;
            return Ok(shard_is_saved(shard, runs, cx).failing(failed_runs(&failures)));
        }
        let report = StudyReport::new(brief.run(&evaluator)?, sites)?;
        cx.warn(report.warnings());
        let failure = failed_runs(&report.study.failures);
        let unwritten = out.and_then(|out| report.write_options(out, scenario.inputs()).err());
        let hint = out
            .is_none()
            .then_some(Note::Hint("Add --out DIR for the report and the files to deploy."));
        let outcome =
            Outcome::saved(report, folder).noting(hint).failing(unwritten).failing(failure);
        Ok(outcome.map(Batch::Finished))
    }
}
