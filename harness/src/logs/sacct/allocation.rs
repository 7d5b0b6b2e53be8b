//! Which of Slurm's records are jobs, whatever form they came in.

use gridweave_core::Span;

use super::asked::{Asked, Waits, is_called};
use super::runs::{Ending, Run, Runs};
use crate::error::Error;
use crate::input::{Fault, did_you_mean, quoted};
use crate::logs::clock::{DECADE, is_unset};
use crate::logs::collector::{Collector, Entry};
use crate::logs::extras::Extras;
use crate::logs::skipped::Reason;

/// The start or the end of an allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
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
pub(super) enum State {
    Completed,
    Pending,
    Running,
    Resizing,
    Requeued,
    /// Taken out of the queue or off its nodes.
    Stopped,
    Other,
}

impl State {
    pub(super) fn named(text: &str) -> Self {
        if text == "COMPLETED" {
            return Self::Completed;
        }
        match &*text.split([' ', '+']).next().unwrap_or(text).to_ascii_uppercase() {
            "COMPLETED" | "CD" => Self::Completed,
            "PENDING" | "PD" => Self::Pending,
            "RUNNING" | "R" | "SUSPENDED" | "S" => Self::Running,
            "RESIZING" | "RS" => Self::Resizing,
            "REQUEUED" | "RQ" | "NODE_FAIL" | "NF" | "PREEMPTED" | "PR" => Self::Requeued,
            "CANCELLED" | "CA" | "DEADLINE" | "DL" | "REVOKED" | "RV" => Self::Stopped,
            _ => Self::Other,
        }
    }
}

/// A record that is not a job step.
#[derive(Debug)]
pub(super) struct Allocation<'a> {
    pub(super) id: &'a str,
    pub(super) cluster: &'a str,
    pub(super) partition: &'a str,
    pub(super) user: &'a str,
    pub(super) state: State,
    pub(super) nodes: &'a str,
    pub(super) submit: Option<Span>,
    pub(super) start: Event,
    pub(super) end: Event,
    pub(super) elapsed: Option<Span>,
    pub(super) suspended: Span,
    pub(super) limit: Option<Span>,
    pub(super) cores: Option<u64>,
    pub(super) asked: Asked<'a>,
}

impl Allocation<'_> {
    /// `Elapsed` comes first, since it leaves out suspension and no change of the clocks touches it.
    fn runtime(&self) -> Result<Option<Span>, Fault> {
        match (self.elapsed, self.start, self.end) {
            (None, Event::At(start), Event::At(end)) if end < start => Err(Fault::Bad(
                "it ends before it starts: if the clocks changed, give `--timezone`".into(),
            )),
            (None, Event::At(start), Event::At(end)) => Ok(Some(end - start - self.suspended)),
            (elapsed, ..) => Ok(elapsed),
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
            State::Requeued => Ending::Requeued,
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
    waits: Waits,
}

impl Allocations {
    pub(super) fn add(
        &mut self,
        line: u64,
        mut job: Allocation<'_>,
        jobs: &mut Collector<'_>,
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
        jobs: &mut Collector<'_>,
    ) -> Result<Option<usize>, Error> {
        jobs.dated = true;
        let entry = Entry {
            id: job.id,
            submit: job.submit,
            runtime,
            cores: job.cores,
            estimate: job.limit,
            wait: job
                .start
                .time()
                .zip(job.submit)
                .filter(|(start, submit)| start >= submit)
                .map(|(start, submit)| start - submit),
            site: job.cluster,
            partition: job.partition,
            user: job.user,
            extras: job.asked.extras(job.partition, job.cores.unwrap_or(0), jobs),
            ties: self.waits.ties(&job.asked, [job.cluster, job.id, job.user]),
        };
        let position = jobs.add_placed(line, entry)?;
        jobs.completed
            .extend(position.filter(|_| job.state == State::Completed).map(|at| at as u32));
        Ok(position)
    }

    /// Joins the records that belong together, and warns of each lock that is no license of the log.
    pub(in crate::logs) fn finish(self, jobs: &mut Collector<'_>) {
        self.runs.join(jobs);
        jobs.facts.licenses = jobs.extras.all.iter().flat_map(Extras::licenses).cloned().collect();
        for lock in jobs.options.locks.iter().map(|lock| lock.trim()) {
            let licenses = &jobs.facts.licenses;
            if !licenses.iter().any(|license| is_called(license, lock)) {
                let advice = match licenses.is_empty() {
                    true => "the log shows none. They are in `ReqTRES`, if `AccountingStorageTRES` lists them".into(),
                    false => did_you_mean(lock, licenses),
                };
                jobs.remark(format!("no job holds the license {}: {advice}", quoted(lock)));
            }
        }
    }
}
