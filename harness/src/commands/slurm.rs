//! Submitting a comparison to Slurm: an array of shards, and a merge that waits for them.

use std::fs;
use std::io::{self, ErrorKind};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::command_line::{deciding_arguments, quote};
use super::context::Context;
use crate::Error;
use crate::output::{self, OutputFile};
use crate::runs::cache;

/// A comparison, a study or a search that is ready for `sbatch`.
pub(super) struct Submission<'a> {
    pub(super) cx: &'a Context,
    pub(super) inputs: &'a [PathBuf],
    pub(super) out: &'a Path,
    /// Where finished runs are saved.
    pub(super) runs: &'a Path,
    pub(super) shards: usize,
    /// For each shard. By default, the CPUs that Slurm gives it.
    pub(super) threads: Option<NonZeroUsize>,
    /// The user's own options, for both jobs.
    pub(super) options: &'a [String],
}

/// Slurm's ids for the two jobs.
pub(super) struct Submitted {
    pub(super) array: String,
    pub(super) merge: String,
}

impl Submission<'_> {
    /// Whether `submit` returns only after the merge has ended.
    pub(super) fn waits(&self) -> bool {
        self.separate_options().any(|option| is_wait(&option))
    }

    /// The user's options, with switches that are joined, as in `-QW`, taken apart.
    fn separate_options(&self) -> impl Iterator<Item = String> {
        self.options.iter().flat_map(|option| match option.strip_prefix('-') {
            Some(letters) if letters.len() > 1 && letters.chars().all(|c| "HOQsvW".contains(c)) => {
                letters.chars().map(|letter| format!("-{letter}")).collect()
            }
            _ => vec![option.clone()],
        })
    }

    pub(super) fn submit(&self) -> Result<Submitted, Error> {
        if let Some(input) = self.cx.stream_among(self.inputs) {
            return Err(Error::input(format!(
                "Slurm's jobs cannot read {}, which is a stream: save it as a file first",
                input.display()
            )));
        }
        let is_ours = |option: &&String| {
            ["-a", "--array", "--wrap", "--test-only"].iter().any(|name| option.starts_with(name))
        };
        if let Some(option) = self.options.iter().find(is_ours) {
            return Err(Error::input(format!(
                "sbatch's `{option}` cannot be used with --slurm, which makes and submits the array \
                 itself; --shards sets its size"
            )));
        }
        let folder = self.new_folder()?;
        let (shards, merge) = self.write_scripts(&folder)?;
        let (shard_logs, merge_log) = log_options(&folder.to_string_lossy());
        // With --quiet, sbatch would not tell the ids.
        let options = || self.separate_options().filter(|option| !is_quiet(option));

        let mut sbatch = Command::new("sbatch");
        sbatch.arg("--job-name=gridweave").args(shard_logs);
        sbatch.args(self.threads.map(|threads| format!("--cpus-per-task={threads}")));
        sbatch.args(options().filter(|option| !is_wait(option)));
        sbatch.arg(format!("--array=0-{}", self.shards - 1)).stderr(Stdio::piped());
        let array = job_id(&mut sbatch, &shards, self.cx).map_err(|error| match error {
            SbatchError::ArrayTooLarge => Error::input(format!(
                "Slurm does not take an array of {} jobs: lower --shards to at most its \
                 MaxArraySize, which `scontrol show config` prints",
                self.shards
            )),
            SbatchError::NoId => Error::failure(format!(
                "{error}, so no merge was submitted\nWhen the shards have ended, `sh {}` merges them.",
                quote(&merge)
            )),
            error => Error::failure(error),
        })?;

        // After any ending, so that a lost shard is reported and no job is left pending for ever.
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--job-name=gridweave-merge", &merge_log]);
        sbatch
            .args(options())
            .arg(format!("--dependency=afterany:{array}"))
            .stderr(Stdio::inherit());
        let merge = job_id(&mut sbatch, &merge, self.cx).map_err(|error| {
            Error::failure(format!(
                "{error}\nThe shards are job {array}. When they have ended, `sh {}` merges them.",
                quote(&merge)
            ))
        })?;
        Ok(Submitted { array, merge })
    }

    /// Each submission has its own folder, so that it disturbs none that is still in the queue.
    fn new_folder(&self) -> Result<PathBuf, Error> {
        output::create_folder(self.out)?;
        let out = std::path::absolute(self.out).map_err(Error::failure)?;
        let names = (1..).map(|number| out.join(format!("slurm-{number}")));
        let folder = { names }.find(|folder| !folder.exists()).expect("the numbers do not end");
        output::create_folder(&folder)?;
        Ok(folder)
    }

    /// The jobs run a copy of this program, so that it may be rebuilt while they wait.
    fn write_scripts(&self, folder: &Path) -> Result<(PathBuf, PathBuf), Error> {
        let copy = folder.join("gridweave");
        let program = match &self.cx.launcher {
            Some(words) => Vec::from_iter(words.iter().map(quote)).join(" "),
            None => cache::program_file()
                .and_then(|own| fs::copy(own, &copy))
                .map(|_| quote(&copy))
                .map_err(|error| {
                    Error::failure(format!(
                        "cannot copy this program to {}: {error}",
                        copy.display()
                    ))
                })?,
        };
        let here = std::env::current_dir().map_err(Error::failure)?;
        let start = format!("#!/bin/sh\ncd {} || exit\nexec {program}", quote(&here));
        let write = |name: &str, arguments: String| {
            let file = OutputFile::new(folder.join(name), &[])?;
            file.write(format!("{start} {arguments}\n")).map(|()| file.path().to_owned())
        };
        let (out, runs, own) = (quote(self.out), quote(self.runs), quote(folder));
        let arguments = deciding_arguments(&self.cx.command_line);
        let threads =
            self.threads.map_or("\"${SLURM_CPUS_PER_TASK:-1}\"".into(), |n| n.to_string());
        let shards = format!(
            "{} \\\n    --out={own} --runs={runs} \\\n    --threads={threads} --shard=\"$SLURM_ARRAY_TASK_ID/{}\"",
            arguments.join(" "),
            self.shards
        );
        // The shards of any other command only fill the saved runs, from which it then finishes.
        let merge = match arguments.iter().find(|word| !word.starts_with('-')) {
            Some(command) if command == "compare" => format!("merge {own} --out={out}"),
            _ => format!("{} --out={out} --runs={runs} --threads={threads}", arguments.join(" ")),
        };
        Ok((write("shards.sh", shards)?, write("merge.sh", merge)?))
    }
}

fn is_wait(option: &str) -> bool {
    matches!(option, "--wait" | "-W")
}

/// sbatch takes any start of a long option that fits no other.
fn is_quiet(option: &str) -> bool {
    matches!(option, "--quiet" | "--quie" | "--qui" | "--qu" | "-Q")
}

/// The options that put the shards' logs and the merge's log into `folder`.
///
/// In the name of a log, Slurm reads `%` as the start of a pattern, unless the name has a backslash.
/// Then it fills in no pattern, so the shards share one log, and it drops each backslash that is not
/// doubled.
fn log_options(folder: &str) -> (Vec<String>, String) {
    let (folder, shards, mode) = match folder.contains('\\') {
        true => (folder.replace('\\', r"\\"), "shards", Some("--open-mode=append".into())),
        false => (folder.replace('%', "%%"), "shard-%a", None),
    };
    let log = |name| format!("--output={folder}/{name}.log");
    (std::iter::once(log(shards)).chain(mode).collect(), log("merge"))
}

/// Why `sbatch` gave no job that is queued or has ended well.
#[derive(Debug, thiserror::Error)]
enum SbatchError {
    #[error("--slurm needs `sbatch`, which is not on the PATH")]
    Missing,
    #[error("cannot run sbatch: {0}")]
    NotStarted(io::Error),
    #[error("sbatch did not accept {}", .0.display())]
    Refused(PathBuf),
    #[error("Slurm does not take so large an array")]
    ArrayTooLarge,
    #[error("sbatch succeeded but did not print the job's id")]
    NoId,
    #[error("job {id} failed; the logs are in {}", logs.display())]
    JobFailed { id: String, logs: PathBuf },
}

/// Submits the script. What `sbatch` has to say is passed on to the user.
fn job_id(sbatch: &mut Command, script: &Path, cx: &Context) -> Result<String, SbatchError> {
    let output = sbatch.arg("--parsable").arg(script).stdin(Stdio::null()).output();
    let output = output.map_err(|error| match error.kind() {
        ErrorKind::NotFound => SbatchError::Missing,
        _ => SbatchError::NotStarted(error),
    })?;
    let said = String::from_utf8_lossy(&output.stderr);
    said.lines().for_each(|line| cx.remark(line));
    // The id may be followed by the cluster's name, and a site's wrapper may print before it.
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut starts = printed.lines().rev().filter_map(|line| line.trim().split(';').next());
    match (starts.find(|id| id.parse::<u64>().is_ok()), output.status.success()) {
        (Some(id), true) => Ok(id.to_owned()),
        (Some(id), false) => {
            let logs = script.parent().unwrap_or(script).into();
            Err(SbatchError::JobFailed { id: id.into(), logs })
        }
        (None, true) => Err(SbatchError::NoId),
        (None, false) if said.contains("Invalid job array") => Err(SbatchError::ArrayTooLarge),
        (None, false) => Err(SbatchError::Refused(script.into())),
    }
}
