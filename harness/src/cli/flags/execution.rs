//! The flags that say where runs are made: on threads, in a shard or on Slurm.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::at_least_one;
use crate::Error;
use crate::cli::console::{self, Format};
use crate::cli::slurm::{Submission, quote};
use crate::output::plural;
use crate::runs::cache::Cache;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::request::DEFAULT_TIMEOUT;
use crate::runs::pool::Pool;
use crate::runs::shard::Shard;
use crate::scenario::Scenario;

const DEFAULT_SHARDS: usize = 16;

#[derive(Debug, clap::Args)]
pub(crate) struct Execution {
    /// Make this many runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// Save each run here as it ends, and repeat none that is here [default: `runs` in --out]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Run only part I of N, with I from 0; `merge` joins a comparison's parts, and any other
    /// command finishes when it is run again without this flag
    #[arg(long, value_name = "I/N", requires = "out")]
    pub(crate) shard: Option<Shard>,
    /// Submit the shards to Slurm as a job array, with a merge that waits for them
    #[arg(long, requires = "out", conflicts_with = "shard")]
    pub(crate) slurm: bool,
    /// The size of the job array [default: 16]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = at_least_one::<NonZeroUsize>)]
    shards: Option<NonZeroUsize>,
    /// Options for sbatch, as in `-- --partition=short --time=30 --wait`
    #[arg(last = true, value_name = "SBATCH_OPTIONS", requires = "slurm")]
    sbatch: Vec<String>,
}

/// The threads and the saved runs of a command.
pub(crate) struct Workshop {
    pub(crate) pool: Pool,
    pub(crate) saved: Option<PathBuf>,
    cache: Option<Cache>,
}

impl Workshop {
    pub(crate) fn new(
        threads: Option<NonZeroUsize>,
        saved: Option<PathBuf>,
    ) -> Result<Self, Error> {
        Ok(Self {
            pool: console::pool(threads),
            cache: saved.as_deref().map(Cache::open).transpose()?,
            saved,
        })
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { pool: &self.pool, cache: self.cache.as_ref(), timeout: DEFAULT_TIMEOUT }
    }
}

impl Execution {
    pub(crate) fn workshop(&self, out: Option<&Path>) -> Result<Workshop, Error> {
        Workshop::new(self.threads, self.saved(out))
    }

    fn saved(&self, out: Option<&Path>) -> Option<PathBuf> {
        self.runs.clone().or(out.map(|out| out.join("runs")))
    }

    /// Hands the command, which has so many runs to share out, to Slurm.
    pub(crate) fn submit(
        &self,
        scenario: &Scenario,
        out: &Path,
        runs: usize,
        format: Format,
    ) -> Result<(), Error> {
        let submission = Submission {
            arguments: &deciding_arguments(console::arguments().into_iter()).1,
            out,
            runs: &self.saved(Some(out)).unwrap_or_default(),
            shards: self.shards.map_or(DEFAULT_SHARDS, NonZeroUsize::get).min(runs),
            threads: self.threads,
            options: &self.sbatch,
        };
        submit(&submission, scenario, format)
    }
}

/// Says that a shard has put its runs among the saved ones.
pub(crate) fn tell_of_shard(shard: Shard, runs: usize, format: Format) -> Result<(), Error> {
    console::note(format!(
        "shard {shard} has saved {}; run the command without --shard to finish",
        plural(runs, "run")
    ));
    match format {
        Format::Table => Ok(()),
        Format::Json => console::print_json(&json!({ "format": 1, "shard": shard, "runs": runs })),
        Format::Csv => console::print(format!("shard,runs\n{shard},{runs}")),
    }
}

/// The command line that gives the same results again.
pub(crate) fn repeat_command() -> String {
    let (program, arguments) = deciding_arguments(console::arguments().into_iter());
    format!("{program} {}", Vec::from_iter(arguments.iter().map(quote)).join(" "))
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
