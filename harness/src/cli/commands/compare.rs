//! `gridweave compare`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::execution::{Execution, Workshop, repeat_command};
use crate::cli::flags::grid::GridArgs;
use crate::cli::flags::results::{Presentation, check};
use crate::cli::flags::scenario::ScenarioArgs;
use crate::output::{self, OutputFile, Table, plural, row};
use crate::ranking::results::Results;
use crate::runs::grid::finished::GridRuns;
use crate::runs::grid::jobs_out::JobsOut;
use crate::runs::grid::{Grid, shards};
use crate::runs::shard::Shard;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten, next_help_heading = "What to compare")]
    grid: GridArgs,
    #[command(flatten, next_help_heading = "Results")]
    presentation: Presentation,
    /// Write a CSV row for each job: a file for each run in this folder, or one file if it ends in .csv
    #[arg(long, value_name = "PATH")]
    jobs_out: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Scenario")]
    scenario: ScenarioArgs,
    #[command(flatten, next_help_heading = "Where to run")]
    execution: Execution,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let Args { grid, presentation, jobs_out, scenario, execution } = args;
    if let Some(path) = &jobs_out {
        check_jobs_out(path, execution.slurm || execution.shard.is_some())?;
    }
    let scenario = scenario.load_to_compare()?;
    let mut grid = Grid::new(&scenario, &grid.into(), repeat_command())?;
    grid.idle_sweep().into_iter().for_each(console::warn);
    if let Some(path) = &jobs_out {
        presentation.out.as_deref().map(output::create_folder).transpose()?;
        grid = grid.writing_jobs(JobsOut::new(path, scenario.inputs())?);
    }
    let out = presentation.out.as_deref();
    let Workshop { pool, saved, .. } = execution.workshop(out)?;
    if let Some((shard, out)) = execution.shard.zip(out) {
        output::create_folder(out)?;
        let file = OutputFile::new(out.join(shard.file_name()), scenario.inputs())?;
        return keep_shard(shard, grid.run_shard(shard, &pool, saved.as_deref())?, &file, format);
    }
    let files = presentation.files(scenario.inputs())?;
    if let Some(out) = out.filter(|_| execution.slurm) {
        return execution.submit(&scenario, out, grid.run_count(), format);
    }
    presentation.present(&Results::new(grid.run(&pool, saved.as_deref())?), files, format)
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
    format: Format,
) -> Result<(), Error> {
    let (runs, failures, path) = (part.runs.len(), part.failures(), file.path().to_string_lossy());
    shards::write(file, shard, part)?;
    console::note(format!("shard {shard}, with {}, is {path}", plural(runs, "run")));
    match format {
        Format::Table => {}
        Format::Json => console::print_json(
            &json!({"format": 1, "shard": shard, "file": path, "runs": runs, "failures": failures}),
        )?,
        Format::Csv => {
            let mut table = Table::new(["shard", "file", "runs", "failures"]);
            table.push(row![shard.to_string(), &*path, runs, failures.len()]);
            console::print_table(&table, format)?;
        }
    }
    check(&failures)
}
