//! Reading logs, `inspect` and `init`.

mod csv;
mod doubts;
mod encodings;
mod formats;
mod init;
mod inspect;
mod misread;
mod parquet;
mod pbs;
mod properties;
mod real;
mod refusals;
mod requests;
mod sacct;
mod selection;
mod study;

use std::io::{Cursor, Write};
use std::path::Path;

use gridweave_harness::Error;
use gridweave_harness::logs::{self, Log, ReadOptions};

use crate::support::{self, Finished};

/// The path of one of the files in `logs/cases`.
fn case(name: &str) -> String {
    format!("{}/tests/it/logs/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn case_text(name: &str) -> String {
    std::fs::read_to_string(case(name)).unwrap()
}

/// Options, spelled as in a scenario.
fn options(toml: &str) -> ReadOptions {
    toml::from_str(toml).unwrap()
}

fn try_read(bytes: impl AsRef<[u8]>, toml: &str) -> Result<Log, Error> {
    logs::read_from("log", Cursor::new(bytes.as_ref().to_vec()), &options(toml))
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Log {
    try_read(bytes, "").unwrap()
}

/// The message for a log that must be refused as bad input.
#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>, toml: &str) -> String {
    let error = try_read(bytes, toml).map(|log| jobs(&log)).unwrap_err();
    assert_eq!(error.exit_code(), 2, "{error}");
    error.to_string()
}

/// What every format tells of a job. Times are in seconds.
#[derive(Debug, Clone, PartialEq)]
struct Job {
    id: String,
    submit: f64,
    runtime: f64,
    estimate: f64,
    cores: u32,
}

fn job(id: &str, submit: f64, runtime: f64, estimate: f64, cores: u32) -> Job {
    Job { id: id.into(), submit, runtime, estimate, cores }
}

fn jobs(log: &Log) -> Vec<Job> {
    let plain = log.jobs().map(|job| Job {
        id: job.id().to_string(),
        submit: job.submit().as_secs_f64(),
        runtime: job.runtime().as_secs_f64(),
        estimate: job.estimate().as_secs_f64(),
        cores: job.cores().0,
    });
    plain.collect()
}

fn ids(log: &Log) -> Vec<String> {
    log.jobs().map(|job| job.id().to_string()).collect()
}

fn site_names(log: &Log) -> Vec<&str> {
    log.sites().iter().map(|site| site.name().unwrap_or_default()).collect()
}

fn core_seconds(log: &Log) -> f64 {
    log.sites().iter().map(|site| site.core_seconds()).sum()
}

/// The mean recorded wait, to a hundredth of a second.
fn mean_wait(log: &Log) -> Option<f64> {
    let waits = || log.jobs().filter_map(|job| job.recorded_wait());
    let total: f64 = waits().map(|wait| wait.as_secs_f64()).sum();
    waits().next().map(|_| (100.0 * total / waits().count() as f64).round() / 100.0)
}

/// Each reason for skipping, with its count and its first line.
fn skipped(log: &Log) -> Vec<(&str, u64, u64)> {
    log.skipped().iter().map(|rows| (rows.reason(), rows.count(), rows.first_line())).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A temporary folder in which commands run.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        folder
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Runs `gridweave` with the words of `line`.
    fn run(&self, line: &str) -> Finished {
        support::finish(support::command().current_dir(self.path()).args(line.split(' ')))
    }
}
