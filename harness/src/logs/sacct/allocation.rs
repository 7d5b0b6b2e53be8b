//! Which of Slurm's records are jobs, whatever form they came in.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use gridweave_core::Span;
use rustc_hash::FxBuildHasher;

use super::dependencies::Dependencies;
use super::runs::{Ending, Run, Runs};
use super::submission::{Requests, Setting, Submission, is_called};
use crate::error::Error;
use crate::input::{Fault, did_you_mean, quoted};
use crate::logs::clock::{DECADE, is_unset, ran, waited};
use crate::logs::collector::{Collector, Entry};
use crate::logs::log::Kind;
use crate::logs::requirements::Requirements;
use crate::logs::skipped::Reason;

pub(in crate::logs) const SACCT: Kind = Kind("sacct");

/// The start or the end of an allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::logs) enum Event {
    /// The file has no such column.
    Untold,
    /// It has not happened.
    Never,
    At(Span),
}

impl Event {
    fn time(self) -> Option<Span> {
        if let Self::At(time) = self { Some(time) } else { None }
    }
}

/// What a record's `State` says, as far as it matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::logs) enum State {
    Completed,
    Pending,
    Running,
    Resizing,
    Requeued,
    Preempted,
    /// Taken out of the queue or off its nodes.
    Stopped,
    Other,
}

impl State {
    pub(in crate::logs) fn named(text: &str) -> Self {
        if text == "COMPLETED" {
            return Self::Completed;
        }
        match &*text.split([' ', '+']).next().unwrap_or(text).to_ascii_uppercase() {
            "COMPLETED" | "CD" => Self::Completed,
            "PENDING" | "PD" => Self::Pending,
            "RUNNING" | "R" | "SUSPENDED" | "S" => Self::Running,
            "RESIZING" | "RS" => Self::Resizing,
            "REQUEUED" | "RQ" | "NODE_FAIL" | "NF" => Self::Requeued,
            "PREEMPTED" | "PR" => Self::Preempted,
            "CANCELLED" | "CA" | "DEADLINE" | "DL" | "REVOKED" | "RV" => Self::Stopped,
            _ => Self::Other,
        }
    }
}

/// A record that is not a job step.
#[derive(Debug)]
pub(in crate::logs) struct Allocation<'a> {
    pub(in crate::logs) id: &'a str,
    pub(in crate::logs) cluster: &'a str,
    pub(in crate::logs) partition: &'a str,
    pub(in crate::logs) user: &'a str,
    pub(in crate::logs) state: State,
    pub(in crate::logs) nodes: &'a str,
    pub(in crate::logs) submit: Option<Span>,
    pub(in crate::logs) start: Event,
    pub(in crate::logs) end: Event,
    pub(in crate::logs) elapsed: Option<Span>,
    pub(in crate::logs) suspended: Span,
    pub(in crate::logs) limit: Option<Span>,
    pub(in crate::logs) cores: Option<u64>,
    pub(in crate::logs) asked: Submission<'a>,
    /// The header and the cells of the row, if it is text.
    pub(in crate::logs) row: (&'a [String], &'a [Option<&'a str>]),
}

impl Allocation<'_> {
    /// `Elapsed` comes first, since it leaves out suspension and no change of the clocks touches it.
    fn runtime(&self) -> Result<Option<Span>, Fault> {
        match self.elapsed {
            None => Ok(ran(self.start.time(), self.end.time())?.map(|all| all - self.suspended)),
            elapsed => Ok(elapsed),
        }
    }

    fn setting(&self) -> Setting<'_> {
        // The ids of two clusters may be alike, and their jobs may meet in one queue.
        let group = |mark| {
            let (leader, _) = self.id.split_once(mark).filter(|(_, part)| !part.is_empty())?;
            Some(FxBuildHasher.hash_one((self.cluster, self.user, leader)))
        };
        // `JobIDRaw` gives each task a number of its own, but the tasks of an array come together.
        let tasks = Some(self.asked.line.array).filter(|tasks| !tasks.is_empty());
        let alike = tasks
            .map(|tasks| FxBuildHasher.hash_one((self.cluster, self.user, self.submit, tasks)));
        Setting {
            partition: self.partition,
            cores: self.cores.unwrap_or(0),
            array: group('_').or(alike),
            heterogeneous: group('+'),
            was_preempted: self.state == State::Preempted,
        }
    }

    /// `--truncate` ends a job that is still queued with the window, but keeps its later start.
    fn starts_after_its_window(&self) -> bool {
        let (Event::At(start), Event::At(end)) = (self.start, self.end) else { return false };
        let is_on_the_hour = matches!(end.as_micros() / 1_000_000 % 3600, 0 | 3599);
        end < start && self.elapsed.map_or(is_on_the_hour, Span::is_zero)
    }

    fn ending(&self) -> Ending {
        match self.state {
            _ if self.end == Event::Never => Ending::Running,
            State::Running => Ending::Running,
            State::Resizing => Ending::Resized,
            State::Requeued | State::Preempted => Ending::Requeued,
            _ => Ending::Final,
        }
    }

    /// Why this is not an allocation that ran and ended.
    fn unfinished(&self, runtime: Option<Span>) -> Option<Reason> {
        let stopped = self.state == State::Stopped;
        // Some versions of Slurm give a job that is cancelled in the queue its end as its start.
        let had_no_nodes = match self.nodes {
            "" => stopped || self.cores == Some(0),
            nodes => nodes.starts_with("None"),
        };
        if self.state == State::Pending {
            Some(Reason::Pending)
        } else if self.start == Event::Never {
            let ended = stopped || matches!(self.end, Event::At(_));
            Some(if ended { Reason::NeverStarted } else { Reason::Pending })
        } else if self.ending() == Ending::Running {
            Some(Reason::Running)
        } else {
            (runtime == Some(Span::ZERO) && had_no_nodes).then_some(Reason::NeverStarted)
        }
    }
}

/// Turns allocations into jobs.
#[derive(Debug, Default)]
pub(in crate::logs) struct Allocations {
    runs: Runs,
    requests: Requests,
    dependencies: Dependencies,
}

impl Allocations {
    pub(in crate::logs) fn add(
        &mut self,
        line: u64,
        mut job: Allocation<'_>,
        jobs: &mut Collector,
    ) -> Result<(), Error> {
        if job.starts_after_its_window() {
            return jobs.skip(line, Reason::Pending, None);
        }
        if job.start.time().zip(job.submit).is_some_and(|(start, submit)| is_unset(start, submit)) {
            if job.elapsed.is_none_or(|elapsed| elapsed > DECADE) {
                return jobs.skip(line, Reason::StrayTime, Some("it starts in 1970".into()));
            }
            jobs.doubt(line, "a job starts in 1970, so its wait is not known");
            job.start = Event::Untold;
        }
        let runtime = match job.runtime() {
            Ok(runtime) => runtime,
            Err(fault) => return jobs.reject(line, fault),
        };
        let unfinished = job.unfinished(runtime);
        let position = match unfinished {
            Some(reason) => jobs.skip(line, reason, None).map(|()| None)?,
            None => self.add_finished(line, &job, runtime, jobs)?,
        };
        let (start, end) = (job.start.time(), job.end.time());
        let has_whole_id = !job.id.is_empty() && !job.id.ends_with('+');
        if let (Some(submit), Some(runtime), true) = (job.submit, runtime, has_whole_id)
            && (position.is_some() || (unfinished == Some(Reason::Running) && end.is_some()))
        {
            let run = Run { submit, start, end, runtime, ending: job.ending(), position };
            self.runs.add(job.cluster, job.id, run);
        }
        Ok(())
    }

    fn add_finished(
        &mut self,
        line: u64,
        job: &Allocation<'_>,
        runtime: Option<Span>,
        jobs: &mut Collector,
    ) -> Result<Option<usize>, Error> {
        jobs.dated = true;
        let setting = job.setting();
        let (asked, (header, cells)) = (self.requests.of(&job.asked, setting, jobs), job.row);
        let entry = Entry {
            id: job.id,
            submit: job.submit,
            runtime,
            cores: job.cores,
            estimate: job.limit,
            wait: waited(job.submit, job.start.time()),
            site: job.cluster,
            partition: job.partition,
            user: job.user,
            requirements: jobs.kept_columns.add(
                asked,
                header,
                |at| cells[at],
                &mut jobs.requirements,
            ),
            conditions: self.dependencies.conditions(&job.asked, setting.array, [job.id, job.user]),
        };
        let position = jobs.add_placed(line, entry)?;
        self.dependencies.completed.extend(position.filter(|_| job.state == State::Completed));
        Ok(position)
    }

    /// Joins the records that belong together, and warns of each lock that is no license of the log.
    pub(in crate::logs) fn finish(self, jobs: &mut Collector) -> Kind {
        self.runs.join(jobs);
        self.dependencies.resolve(jobs);
        let licenses = BTreeSet::from_iter(
            jobs.requirements.all.iter().flat_map(Requirements::licenses).cloned(),
        );
        for lock in jobs.options.locks.clone().iter().map(|lock| lock.trim()) {
            if !licenses.iter().any(|license| is_called(license, lock)) {
                let advice = match licenses.is_empty() {
                    true => "the log shows none. They are in `ReqTRES`, if `AccountingStorageTRES` lists them".into(),
                    false => did_you_mean(lock, &licenses),
                };
                jobs.remark(format!("no job holds the license {}: {advice}", quoted(lock)));
            }
        }
        (jobs.metadata.licenses, jobs.metadata.may_truncate) = (Some(licenses), true);
        SACCT
    }
}
