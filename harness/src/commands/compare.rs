//! `gridweave compare`.

use std::path::{Path, PathBuf};

use gridweave_core::Span;
use serde_json::json;

use super::command_line::repeat_command;
use super::context::{Context, Note};
use super::execution::{Batch, Execution};
use super::request::{Command, Outcome, failed_runs};
use crate::Error;
use crate::output::{self, OutputFile, Table, plural, row};
use crate::ranking::results::{ChangeRange, Results};
use crate::render::comparison::{ComparisonReport, FILES};
use crate::render::folder::Folder;
use crate::render::outputs::Outputs;
use crate::render::report::ShortReport;
use crate::runs::grid::finished::GridRuns;
use crate::runs::grid::jobs_out::JobsOut;
use crate::runs::grid::request::GridOptions;
use crate::runs::grid::{Grid, shards};
use crate::runs::shard::Shard;
use crate::scenario::{ScenarioRequest, parse_span};

/// Run many combinations on the same jobs and rank them
#[derive(Debug, clap::Args)]
pub struct Request {
    #[command(flatten, next_help_heading = "What to compare")]
    grid: GridOptions,
    #[command(flatten, next_help_heading = "Results")]
    presentation: Presentation,
    /// Write a CSV row for each job: a file for each run in this folder, or one file if it ends in .csv
    #[arg(long, value_name = "PATH")]
    jobs_out: Option<PathBuf>,
    /// Give --jobs-out a row for every attempt of a job, and not only for its last
    #[arg(long, requires = "jobs_out")]
    every_attempt: bool,
    /// Begin the report's timeline of jobs this long after the first submission [default: 0s]
    #[arg(long, value_name = "DURATION", value_parser = parse_span, requires = "out")]
    timeline_from: Option<Span>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioRequest,
    /// More scenarios with the same jobs, to rank beside the first in place of policies
    #[arg(value_name = "OTHER", help_heading = "Scenario")]
    others: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

impl Command for Request {
    const NAME: &str = "compare";
    type Report = Batch<ComparisonReport>;

    fn execute(self, cx: &Context) -> Result<Outcome<Self::Report>, Error> {
        let Self {
            grid: options,
            presentation,
            jobs_out,
            every_attempt,
            timeline_from,
            scenario,
            others,
            execution,
        } = self;
        if let Some(path) = &jobs_out {
            check_jobs_out(path, execution.slurm || execution.shard.is_some())?;
        }
        let load_other =
            |path: PathBuf| cx.load(&ScenarioRequest { scenario: Some(path), ..scenario.clone() });
        let others = others.into_iter().map(load_other).collect::<Result<Vec<_>, _>>()?;
        let (scenario, out) =
            (scenario.load_to_compare(&cx.catalog, &cx.tables)?, presentation.out.as_deref());
        if !options.each_trace {
            cx.tell_of(&scenario);
        }
        let inputs =
            Vec::from_iter(others.iter().chain([&scenario]).flat_map(|own| own.inputs().to_vec()));
        let mut grid = Grid::among(&scenario, &others, &options, repeat_command(&cx.command_line))?;
        grid.logs().for_each(|log| cx.tell_of(log));
        cx.warn(grid.idle_sweep());
        let mut outputs = Outputs::new(&inputs);
        // A shard writes no report, and only makes the folder.
        out.map(output::create_folder).transpose()?;
        let folder =
            if execution.shard.is_none() { presentation.folder(&mut outputs)? } else { None };
        if let Some(path) = &jobs_out {
            JobsOut::is_one_file(path).then(|| outputs.file(path)).transpose()?;
            grid = grid.writing_jobs(JobsOut::new(path, &inputs)?, every_attempt);
        }
        // A saved run may be wanted for a page later.
        if execution.saved(out).is_some() {
            grid = grid.with_timeline(timeline_from.unwrap_or(Span::ZERO));
        }
        let workers = execution.workers(out, cx)?;
        if let Some((shard, out)) = execution.shard.zip(out) {
            let file = outputs.file(&out.join(shard.file_name()))?;
            return keep_shard(shard, grid.run_shard(shard, &workers.evaluator())?, &file, cx);
        }
        if let Some(out) = out.filter(|_| execution.slurm) {
            return execution.submit(&scenario, out, grid.run_count(), cx);
        }
        let mut results = Results::new(grid.run(&workers.evaluator())?);
        results.ranges = ChangeRange::all(&scenario, (&options, &results), &workers.evaluator())?;
        Ok(presentation.rank(results, folder, cx).map(Batch::Finished))
    }
}

/// The options that `merge` has too.
#[derive(Debug, clap::Args)]
pub(super) struct Presentation {
    /// Write results.json, results.csv and report.html into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show each site's verdict under the winner; as CSV, under every combination
    #[arg(long)]
    sites: bool,
}

impl Presentation {
    pub(super) fn folder(
        &self,
        outputs: &mut Outputs<'_>,
    ) -> Result<Option<Folder<Results>>, Error> {
        self.out.as_deref().map(|out| outputs.folder(out, FILES)).transpose()
    }

    /// Gives all the results that there are, and then fails if any run did.
    pub(super) fn rank(
        &self,
        results: Results,
        folder: Option<Folder<Results>>,
        cx: &Context,
    ) -> Outcome<ComparisonReport> {
        let hint = match results.design.is_one_machine {
            true => "Add --out DIR for a report with charts.",
            false => "Add --out DIR for a report with charts and each site's verdict.",
        };
        cx.warn(results.warnings());
        let failure = failed_runs(&results.failures());
        let caveats = results.caveats_in_a_list().map(Note::Caveats);
        Outcome::saved(results, folder)
            .noting(caveats)
            .noting(self.out.is_none().then_some(Note::Hint(hint)))
            .failing(failure)
            .map(|results| ComparisonReport { results, by_site: self.sites })
    }
}

fn check_jobs_out(path: &Path, is_sharded: bool) -> Result<(), Error> {
    let cause = match path {
        _ if path == Path::new("-") => "a file or a folder, since results go to standard output",
        _ if is_sharded && JobsOut::is_one_file(path) => {
            "a folder, since shards cannot share a file"
        }
        _ => return Ok(()),
    };
    Err(Error::input(format!("--jobs-out needs {cause}")))
}

/// Writes a shard's file and says where it is. Then it fails if any run did.
fn keep_shard(
    shard: Shard,
    part: GridRuns,
    file: &OutputFile,
    cx: &Context,
) -> Result<Outcome<Batch<ComparisonReport>>, Error> {
    let (runs, failures, path) = (part.runs.len(), part.failures(), file.path().to_string_lossy());
    shards::write(file, shard, part)?;
    cx.remark(format!("shard {shard}, with {}, is {path}", plural(runs, "run")));
    let document =
        json!({"format": 1, "shard": shard, "file": path, "runs": runs, "failures": failures});
    let mut table = Table::new(["shard", "file", "runs", "failures"]);
    table.push(row![shard.to_string(), &*path, runs, failures.len()]);
    let report = ShortReport { text: String::new(), document, table: Some(table) };
    Ok(Outcome::new(Batch::Unfinished(report)).failing(failed_runs(&failures)))
}
