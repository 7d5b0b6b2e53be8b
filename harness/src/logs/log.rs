//! A log that has been read.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use gridweave_core::{Cores, Request, Span, Time};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::clock::date;
use super::jobs::{Jobs, LogJob};
use super::site::LogSite;
use super::skipped::Skipped;
use crate::error::Error;

/// The format of a log, by its name. That is in lower case in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind(pub &'static str);

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.to_lowercase().serialize(serializer)
    }
}

/// The jobs of one file, and an account of the rows that are not among them.
#[derive(Debug, Clone)]
pub struct Log {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) jobs: Jobs,
    pub(super) sites: Vec<LogSite>,
    pub(super) metadata: Metadata,
    pub(super) submits: [Span; 2],
    pub(super) skipped: Vec<Skipped>,
    pub(super) remarks: Vec<String>,
    /// Warnings that start with their own file and line.
    pub(super) doubts: Vec<String>,
}

/// What a reader learns besides jobs.
#[derive(Debug, Clone, Default)]
pub(super) struct Metadata {
    pub(super) epoch: Option<Span>,
    pub(super) cores: Option<Cores>,
    pub(super) steps: u64,
    /// Whether a line stands in for the id of some job.
    pub(super) lacks_ids: bool,
    /// The daily files that were read, if the log is a folder.
    pub(super) files: Vec<PathBuf>,
    /// Whether its users and groups go by numbers or labels that only it uses.
    pub(super) is_anonymous: bool,
    /// What has been added to those, to tell them from another log's.
    pub(super) name_suffix: Option<String>,
    pub(super) is_job_file: bool,
    /// Whether an export may hold only the piece of a job that lies in its window.
    pub(super) may_truncate: bool,
    /// `None` if the format has none.
    pub(super) licenses: Option<BTreeSet<String>>,
}

impl Log {
    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The daily files that were read, if it is a folder.
    pub fn files(&self) -> &[PathBuf] {
        &self.metadata.files
    }

    /// Its format.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its jobs, in the order of the file.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = LogJob<'_>> + Clone {
        self.jobs.iter()
    }

    /// Whether any of its jobs needs a lock.
    pub(crate) fn has_locks(&self) -> bool {
        self.jobs.has_locks()
    }

    /// Whether it was written for a replay, so that its licenses and dependencies hold at any site.
    pub(crate) fn is_job_file(&self) -> bool {
        self.metadata.is_job_file
    }

    /// The job at `position` in [`jobs`](Self::jobs).
    ///
    /// # Panics
    /// If there are not that many jobs.
    #[inline]
    pub fn job(&self, position: usize) -> LogJob<'_> {
        self.jobs.get(position)
    }

    /// The sites that have jobs: numbered ones by number, then the others by name.
    pub fn sites(&self) -> &[LogSite] {
        &self.sites
    }

    /// How long after the start of 1970 (UTC) the log's zero is, if the log tells.
    ///
    /// The zero of a log with dates is its first submit time, whatever the options leave out.
    pub fn epoch(&self) -> Option<Span> {
        self.metadata.epoch
    }

    /// The earliest submit time.
    pub fn first_submit(&self) -> Time {
        Time::ZERO + self.submits[0]
    }

    /// The latest submit time.
    pub fn last_submit(&self) -> Time {
        Time::ZERO + self.submits[1]
    }

    /// The size of the whole machine, if the header gives it and no partition was left out.
    pub fn header_cores(&self) -> Option<Cores> {
        self.metadata.cores
    }

    /// The jobs and the skipped rows together. Comments and Slurm's job steps are not rows.
    pub fn rows_read(&self) -> u64 {
        self.jobs.records.len() as u64 + self.skipped.iter().map(Skipped::count).sum::<u64>()
    }

    /// The rows that are not jobs, by reason.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// What the user should hear before trusting a result, one line each.
    pub fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter().filter(|skipped| !skipped.was_asked_for());
        let skipped = skipped.map(|rows| {
            format!("{}:{}: {rows}", rows.file.as_ref().unwrap_or(&self.name), rows.first_line())
        });
        let remarks = self.remarks.iter().map(|remark| format!("{}: {remark}", self.name));
        skipped.chain(self.doubts.iter().cloned()).chain(remarks).collect()
    }

    /// The date of a time on the log's clock, if the log has dates.
    pub(crate) fn date(&self, time: Time) -> Option<Timestamp> {
        date(self.metadata.epoch? + (time - Time::ZERO))
    }

    /// How many users have jobs.
    pub(crate) fn user_count(&self) -> usize {
        self.jobs.user_count()
    }

    /// What follows the names of its users and groups, if other logs number theirs alike.
    pub(crate) fn name_suffix(&self) -> Option<&str> {
        self.metadata.name_suffix.as_deref()
    }

    /// Each request of each of its sites, with how many jobs have it.
    pub(crate) fn requests(&self) -> impl Iterator<Item = (usize, &Request, u64)> {
        self.jobs.requests()
    }

    /// How many of Slurm's job steps the file has.
    pub(crate) fn steps(&self) -> u64 {
        self.metadata.steps
    }

    /// The Slurm licenses that its jobs ask for, sorted.
    pub(crate) fn licenses(&self) -> impl Iterator<Item = &str> {
        self.metadata.licenses.iter().flatten().map(String::as_str)
    }

    /// This log, or why it has no job.
    pub(crate) fn with_jobs(self) -> Result<Self, Error> {
        if !self.jobs.records.is_empty() {
            return Ok(self);
        }
        let skipped = self.skipped.iter().map(|rows| format!("line {}: {rows}", rows.first_line()));
        let mut causes: Vec<_> = skipped.chain(self.remarks).collect();
        if self.skipped.is_empty() && self.metadata.steps > 0 {
            causes.push("all its rows are job steps, whose `JobID` has a dot, as in `12.0`".into());
        } else if self.skipped.is_empty() {
            causes.push("it has no rows: check the time range of the export that made it".into());
        }
        Err(Error::input(format!("{}: no job to replay\n  {}", self.name, causes.join("\n  "))))
    }
}
