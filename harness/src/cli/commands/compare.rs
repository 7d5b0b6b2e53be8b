//! `gridweave compare`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::flags::at_least_one;
use crate::cli::flags::grid::GridArgs;
use crate::cli::flags::results::{Presentation, check};
use crate::cli::flags::scenario::ScenarioArgs;
use crate::cli::slurm::{Submission, quote};
use crate::output::{self, OutputFile, Table, plural, row};
use crate::ranking::results::Results;
use crate::runs::grid::finished::GridRuns;
use crate::runs::grid::jobs_out::JobsOut;
use crate::runs::grid::{Grid, shards};
use crate::runs::shard::Shard;
use crate::scenario::Scenario;

const DEFAULT_SHARDS: usize = 16;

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

#[derive(Debug, clap::Args)]
struct Execution {
    /// Make this many runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// Save each run here as it ends, and repeat none that is here [default: `runs` in --out]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Run only part I of N, with I from 0; `merge` joins the parts
    #[arg(long, value_name = "I/N", requires = "out")]
    shard: Option<Shard>,
    /// Submit the shards to Slurm as a job array, with a merge that waits for them
    #[arg(long, requires = "out", conflicts_with = "shard")]
    slurm: bool,
    /// The size of the job array [default: 16]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = at_least_one::<NonZeroUsize>)]
    shards: Option<NonZeroUsize>,
    /// Options for sbatch, as in `-- --partition=short --time=30 --wait`
    #[arg(last = true, value_name = "SBATCH_OPTIONS", requires = "slurm")]
    sbatch: Vec<String>,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let Args { grid, presentation, jobs_out, scenario, execution } = args;
    if let Some(path) = &jobs_out {
        check_jobs_out(path, execution.slurm || execution.shard.is_some())?;
    }
    let scenario = scenario.load_to_compare()?;
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let (program, arguments) = deciding_arguments(words);
    let command: Vec<_> = arguments.iter().map(quote).collect();
    let mut grid = Grid::new(&scenario, &grid.into(), format!("{program} {}", command.join(" ")))?;
    grid.idle_sweep().into_iter().for_each(console::warn);
    if let Some(path) = &jobs_out {
        presentation.out.as_deref().map(output::create_folder).transpose()?;
        grid = grid.writing_jobs(JobsOut::new(path, scenario.inputs())?);
    }
    let pool = console::pool(execution.threads);
    let out = presentation.out.as_deref();
    let saved = execution.runs.clone().or(out.map(|out| out.join("runs")));
    if let Some((shard, out)) = execution.shard.zip(out) {
        output::create_folder(out)?;
        let file = OutputFile::new(out.join(shard.file_name()), scenario.inputs())?;
        return keep_shard(shard, grid.run_shard(shard, &pool, saved.as_deref())?, &file, format);
    }
    let files = presentation.files(scenario.inputs())?;
    if let (true, Some((out, runs))) = (execution.slurm, out.zip(saved.as_deref())) {
        let submission = Submission {
            arguments: &arguments,
            out,
            runs,
            shards: execution
                .shards
                .map_or(DEFAULT_SHARDS, NonZeroUsize::get)
                .min(grid.run_count()),
            threads: execution.threads,
            options: &execution.sbatch,
        };
        return submit(&submission, &scenario, format);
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

fn submit(submission: &Submission<'_>, scenario: &Scenario, format: Format) -> Result<(), Error> {
    if let Some(input) = scenario.inputs().iter().find(|input| is_stream(input)) {
        return Err(Error::input(format!(
            "Slurm's jobs cannot read {}, which is a stream: save it as a file first",
            input.display()
        )));
    }
    let jobs = submission.submit()?;
    let (shards, out) = (submission.shards, submission.out.display());
    match format {
        Format::Json => console::print_json(
            &json!({"format": 1, "array_job": jobs.array, "merge_job": jobs.merge, "shards": shards}),
        ),
        Format::Csv => console::print(format!(
            "array_job,merge_job,shards\n{},{},{shards}",
            jobs.array, jobs.merge
        )),
        Format::Table if submission.waits() => console::print(format!(
            "Jobs {} and {} have ended. The results are in {out}.",
            jobs.array, jobs.merge
        )),
        Format::Table => console::print(format!(
            "Submitted {shards} shards as job {}. Job {} will merge them into {out}.",
            jobs.array, jobs.merge
        )),
    }
}

/// Standard input counts under any name, even if it comes from a file.
fn is_stream(input: &Path) -> bool {
    ["-", "/dev/stdin", "/dev/fd"].iter().any(|name| input.starts_with(name)) || !input.is_file()
}

/// The program as the user calls it, and its arguments but for those that change no result.
fn deciding_arguments(mut words: impl Iterator<Item = String>) -> (String, Vec<String>) {
    const WITH_VALUE: [&str; 6] =
        ["--out", "--runs", "--threads", "--shard", "--shards", "--format"];
    let path = PathBuf::from(words.next().unwrap_or_default());
    let program = match path.file_stem().unwrap_or_default().to_string_lossy() {
        name if name == "xtask" => "cargo xtask".into(),
        name => quote(&*name),
    };
    let mut words = words.take_while(|word| word != "--");
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if WITH_VALUE.contains(&&*word) => drop(words.next()),
            None if ["--slurm", "--sites"].contains(&&*word) => {}
            Some((flag, _)) if WITH_VALUE.contains(&flag) => {}
            _ => kept.push(word),
        }
    }
    (program, kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_to_repeat_keeps_only_what_decides_the_results() {
        let line = "target/xtask --format json compare a.toml --out=o --seeds 3 --shards 2 --slurm -- -p x";
        let (program, arguments) = deciding_arguments(line.split(' ').map(String::from));
        assert_eq!(
            format!("{program} {}", arguments.join(" ")),
            "cargo xtask compare a.toml --seeds 3"
        );
    }
}
