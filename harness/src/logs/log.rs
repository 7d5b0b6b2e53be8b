//! A log that has been read.

use std::fmt;

use gridweave_core::{Cores, Span, Time};
use jiff::Timestamp;
use serde::Serialize;

use super::extras::Extras;
use super::job::LogJob;
use super::record::{Ids, Record, Spans};
use super::site::LogSite;
use super::skipped::Skipped;
use super::ties::AllTies;
use crate::error::Error;

/// The format of a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The Standard Workload Format of the Parallel Workloads Archive.
    Swf,
    /// The format of the Grid Workloads Archive.
    Gwf,
    /// The output of Slurm's `sacct`, as text or JSON.
    Sacct,
    /// A JSON workload of the Batsim simulator.
    Batsim,
    /// Gridweave's own job file.
    Csv,
    /// The accounting log of PBS Pro, OpenPBS or Torque.
    Pbs,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Swf => "SWF",
            Self::Gwf => "GWF",
            Self::Sacct => "sacct",
            Self::Batsim => "Batsim",
            Self::Csv => "CSV",
            Self::Pbs => "PBS",
        })
    }
}

/// The jobs of one file, and an account of the rows that are not among them.
#[derive(Debug, Clone)]
pub struct Log {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) records: Vec<Record>,
    pub(super) ids: Ids,
    pub(super) spans: Spans,
    /// What is taken off the instants that the file has.
    pub(super) zero: Span,
    pub(super) users: Vec<String>,
    pub(super) extras: Vec<Extras>,
    pub(super) ties: AllTies,
    pub(super) sites: Vec<LogSite>,
    pub(super) facts: Facts,
    pub(super) submits: [Span; 2],
    pub(super) skipped: Vec<Skipped>,
    pub(super) remarks: Vec<String>,
    /// Warnings that start with their own file and line.
    pub(super) doubts: Vec<String>,
    /// Whether a few of the jobs ran for far longer than they can have.
    pub(super) has_outliers: bool,
}

/// What a reader learns besides jobs.
#[derive(Debug, Clone, Default)]
pub(super) struct Facts {
    pub(super) epoch: Option<Span>,
    pub(super) cores: Option<Cores>,
    pub(super) steps: u64,
    /// Whether a line stands in for the id of some job.
    pub(super) lacks_ids: bool,
    pub(super) licenses: std::collections::BTreeSet<String>,
}

impl Log {
    /// What messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its format.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its jobs, in the order of the file.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = LogJob<'_>> + Clone {
        self.records.iter().enumerate().map(|(position, record)| LogJob {
            log: self,
            record,
            position,
        })
    }

    /// Whether any of its jobs needs a lock.
    pub(crate) fn has_locks(&self) -> bool {
        let locks = |extras: &Extras| !extras.locks.is_empty();
        self.extras.iter().any(locks)
            && self
                .records
                .iter()
                .any(|record| record.extras.among(&self.extras).is_some_and(locks))
    }

    /// The job at `position` in [`jobs`](Self::jobs).
    ///
    /// # Panics
    /// If there are not that many jobs.
    #[inline]
    pub fn job(&self, position: usize) -> LogJob<'_> {
        LogJob { log: self, record: &self.records[position], position }
    }

    /// The sites that have jobs: numbered ones by number, then the others by name.
    pub fn sites(&self) -> &[LogSite] {
        &self.sites
    }

    /// How long after the start of 1970 (UTC) the log's zero is, if the log tells.
    ///
    /// The zero of a log with dates is its first submit time, whatever the options leave out.
    pub fn epoch(&self) -> Option<Span> {
        self.facts.epoch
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
        self.facts.cores
    }

    /// The jobs and the skipped rows together. Comments and Slurm's job steps are not rows.
    pub fn rows_read(&self) -> u64 {
        self.records.len() as u64 + self.skipped.iter().map(Skipped::count).sum::<u64>()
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
        let micros = (time + self.facts.epoch?).as_micros();
        Timestamp::from_microsecond(micros.try_into().ok()?).ok()
    }

    /// How many users have jobs.
    pub(crate) fn user_count(&self) -> usize {
        let mut has_jobs = vec![false; self.users.len()];
        self.records.iter().for_each(|record| has_jobs[record.user as usize] = true);
        self.users.iter().zip(has_jobs).filter(|(name, has)| *has && !name.is_empty()).count()
    }

    /// How many of Slurm's job steps the file has.
    pub(crate) fn steps(&self) -> u64 {
        self.facts.steps
    }

    /// The Slurm licenses that its jobs ask for, sorted.
    pub(crate) fn licenses(&self) -> impl Iterator<Item = &str> {
        self.facts.licenses.iter().map(String::as_str)
    }

    /// This log, or why it has no job.
    pub(crate) fn with_jobs(self) -> Result<Self, Error> {
        if !self.records.is_empty() {
            return Ok(self);
        }
        let skipped = self.skipped.iter().map(|rows| format!("line {}: {rows}", rows.first_line()));
        let mut causes: Vec<_> = skipped.chain(self.remarks).collect();
        if self.skipped.is_empty() && self.facts.steps > 0 {
            causes.push("all its rows are job steps, whose `JobID` has a dot, as in `12.0`".into());
        } else if self.skipped.is_empty() {
            causes.push("it has no rows: check the time range of the export that made it".into());
        }
        Err(Error::input(format!("{}: no job to replay\n  {}", self.name, causes.join("\n  "))))
    }
}

/// Removes the jobs that are not kept.
pub(super) fn retain(records: &mut Vec<Record>, ties: &mut AllTies, is_kept: &[bool]) {
    let mut verdicts = is_kept.iter();
    records.retain(|_| verdicts.next() == Some(&true));
    ties.retain(is_kept);
}
