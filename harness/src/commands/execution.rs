//! The options that say where runs are made: on threads, in a shard or on Slurm.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::context::Context;
use super::request::Outcome;
use super::slurm::{Submission, Submitted};
use crate::Error;
use crate::output::{Table, plural};
use crate::render::report::{Report, ShortReport};
use crate::runs::cache::Cache;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::request::DEFAULT_TIMEOUT;
use crate::runs::pool::Pool;
use crate::runs::shard::Shard;
use crate::scenario::Scenario;

const DEFAULT_SHARDS: usize = 16;

#[derive(Debug, clap::Args)]
pub(super) struct Execution {
    /// Make this many runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = at_least_one::<NonZeroUsize>)]
    threads: Option<NonZeroUsize>,
    /// Save each run here as it ends, and repeat none that is here [default: `runs` in --out]
    #[arg(long, value_name = "DIR")]
    runs: Option<PathBuf>,
    /// Run only part I of N, with I from 0; `merge` joins a comparison's parts, and any other
    /// command finishes when it is run again without this flag
    #[arg(long, value_name = "I/N", requires = "out")]
    pub(super) shard: Option<Shard>,
    /// Submit the shards to Slurm as a job array, with a merge that waits for them
    #[arg(long, requires = "out", conflicts_with = "shard")]
    pub(super) slurm: bool,
    /// The size of the job array [default: 16]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = at_least_one::<NonZeroUsize>)]
    shards: Option<NonZeroUsize>,
    /// Options for sbatch, as in `-- --partition=short --time=30 --wait`
    #[arg(last = true, value_name = "SBATCH_OPTIONS", requires = "slurm")]
    sbatch: Vec<String>,
}

impl Execution {
    pub(super) fn workers(&self, out: Option<&Path>, cx: &Context) -> Result<Workers, Error> {
        Workers::new(self.threads, self.saved(out).as_deref(), cx)
    }

    pub(super) fn saved(&self, out: Option<&Path>) -> Option<PathBuf> {
        self.runs.clone().or(out.map(|out| out.join("runs")))
    }

    /// Hands the command, which has so many runs to share out, to Slurm.
    pub(super) fn submit<R>(
        &self,
        scenario: &Scenario,
        out: &Path,
        runs: usize,
        cx: &Context,
    ) -> Result<Outcome<Batch<R>>, Error> {
        let submission = Submission {
            cx,
            inputs: scenario.inputs(),
            out,
            runs: &self.saved(Some(out)).unwrap_or_default(),
            shards: self.shards.map_or(DEFAULT_SHARDS, NonZeroUsize::get).min(runs),
            threads: self.threads,
            options: &self.sbatch,
        };
        Ok(Outcome::new(Batch::Unfinished(submit(&submission)?)))
    }
}

fn submit(submission: &Submission<'_>) -> Result<ShortReport, Error> {
    let Submitted { array, merge } = submission.submit()?;
    let (shards, out) = (submission.shards, submission.out.display());
    let text = match submission.waits() {
        true => format!("Jobs {array} and {merge} have ended. The results are in {out}."),
        false => format!(
            "Submitted {shards} shards as job {array}. Job {merge} will merge them into {out}."
        ),
    };
    let fields =
        [("array_job", json!(array)), ("merge_job", json!(merge)), ("shards", json!(shards))];
    Ok(ShortReport::record(text, &fields))
}

/// Says that a shard has put its runs among the saved ones.
pub(super) fn shard_is_saved<R>(shard: Shard, runs: usize, cx: &Context) -> Outcome<Batch<R>> {
    let saved = plural(runs, "run");
    cx.remark(format!(
        "shard {shard} has saved {saved}; run the command without --shard to finish"
    ));
    let fields = [("shard", json!(shard)), ("runs", json!(runs))];
    Outcome::new(Batch::Unfinished(ShortReport::record(String::new(), &fields)))
}

/// The threads and the saved runs of a command.
pub(super) struct Workers {
    pool: Pool,
    cache: Option<Cache>,
}

impl Workers {
    pub(super) fn new(
        threads: Option<NonZeroUsize>,
        saved: Option<&Path>,
        cx: &Context,
    ) -> Result<Self, Error> {
        Ok(Self { pool: cx.pool(threads), cache: saved.map(Cache::open).transpose()? })
    }

    pub(super) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { pool: &self.pool, cache: self.cache.as_ref(), timeout: DEFAULT_TIMEOUT }
    }
}

/// The report of a command whose runs may be shared out.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Batch<R, U = ShortReport> {
    Finished(R),
    /// What one shard did, or what was handed to Slurm.
    Unfinished(U),
}

impl<R: Report> Report for Batch<R> {
    fn text(&self) -> String {
        match self {
            Self::Finished(report) => report.text(),
            Self::Unfinished(report) => report.text(),
        }
    }

    fn document(&self) -> impl Serialize {
        match self {
            Self::Finished(report) => Batch::Finished(report.document()),
            Self::Unfinished(report) => Batch::Unfinished(report.document()),
        }
    }

    fn table(&self) -> Option<Table> {
        match self {
            Self::Finished(report) => report.table(),
            Self::Unfinished(report) => report.table(),
        }
    }

    fn printed_table(&self) -> Option<Table> {
        match self {
            Self::Finished(report) => report.printed_table(),
            Self::Unfinished(report) => report.printed_table(),
        }
    }
}

/// Reads an option that counts something of which there must be some.
pub(super) fn at_least_one<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "must be a whole number, at least 1")
}
