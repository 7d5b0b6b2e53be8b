//! Which of Slurm's records are jobs, whatever form they came in.

use gridweave_core::Span;
use rustc_hash::FxHashSet;

use crate::Error;
use crate::input::{Fault, did_you_mean, quoted};
use crate::logs::collector::{Collector, Entry};
use crate::logs::record::Extras;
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

/// A record that is not a job step.
#[derive(Debug)]
pub(super) struct Allocation<'a> {
    pub(super) id: &'a str,
    pub(super) cluster: &'a str,
    pub(super) partition: &'a str,
    pub(super) user: &'a str,
    pub(super) state: &'a str,
    pub(super) nodes: &'a str,
    pub(super) submit: Option<Span>,
    pub(super) start: Event,
    pub(super) end: Event,
    pub(super) elapsed: Option<Span>,
    pub(super) limit: Option<Span>,
    pub(super) cores: Option<u64>,
    pub(super) licenses: Vec<&'a str>,
}

impl Allocation<'_> {
    /// `Elapsed` comes first, since it leaves out suspension and no change of the clocks touches it.
    fn runtime(&self) -> Result<Option<Span>, Fault> {
        match (self.elapsed, self.start, self.end) {
            (None, Event::At(start), Event::At(end)) if end < start => Err(Fault::Bad(
                "it ends before it starts: if the clocks changed, give `--timezone`".into(),
            )),
            (None, Event::At(start), Event::At(end)) => Ok(Some(end - start)),
            (elapsed, ..) => Ok(elapsed),
        }
    }

    /// Why this is not an allocation that ran and ended.
    fn unfinished(&self, runtime: Option<Span>) -> Option<Reason> {
        let state = self.state.split([' ', '+']).next().unwrap_or_default();
        let is = |states: &[&str]| states.iter().any(|name| name.eq_ignore_ascii_case(state));
        let stopped = is(&["CANCELLED", "CA", "DEADLINE", "DL", "REVOKED", "RV"]);
        // Some versions of Slurm give a job that is cancelled in the queue its end as its start.
        let had_no_nodes = match self.nodes {
            "" => stopped || self.cores == Some(0),
            nodes => nodes.starts_with("None"),
        };
        if is(&["PENDING", "PD"]) {
            Some(Reason::Pending)
        } else if self.start == Event::Never {
            let ended = stopped || matches!(self.end, Event::At(_));
            Some(if ended { Reason::NeverStarted } else { Reason::Pending })
        } else if self.end == Event::Never || is(&["RUNNING", "R", "SUSPENDED", "S"]) {
            Some(Reason::Running)
        } else {
            (runtime == Some(Span::ZERO) && had_no_nodes).then_some(Reason::NeverStarted)
        }
    }
}

/// Turns allocations into jobs.
#[derive(Debug, Default)]
pub(in crate::logs) struct Allocations {
    /// Exports of adjacent periods both hold the jobs that span the boundary.
    seen: FxHashSet<(String, Option<Span>, Option<Span>)>,
}

impl Allocations {
    pub(super) fn add(
        &mut self,
        line: u64,
        job: Allocation<'_>,
        jobs: &mut Collector<'_>,
    ) -> Result<(), Error> {
        let runtime = match job.runtime() {
            Ok(runtime) => runtime,
            Err(fault) => return jobs.reject(line, fault),
        };
        if let Some(reason) = job.unfinished(runtime) {
            return jobs.skip(line, reason, None);
        }
        let start = if let Event::At(start) = job.start { Some(start) } else { None };
        let has_whole_id = !job.id.is_empty() && !job.id.ends_with('+');
        if has_whole_id && !self.seen.insert(([job.cluster, job.id].join(" "), job.submit, start)) {
            return jobs.skip(line, Reason::Duplicate, None);
        }
        for license in &job.licenses {
            if !jobs.facts.licenses.contains(*license) {
                jobs.facts.licenses.insert(license.to_string());
            }
        }
        let named = jobs.options.locks.iter().map(|lock| lock.trim());
        let held = named.filter(|lock| job.licenses.iter().any(|license| is_called(license, lock)));
        let extras = Extras { locks: held.map(String::from).collect(), ..Extras::default() };
        jobs.dated = true;
        let entry = Entry {
            id: job.id.as_bytes(),
            submit: job.submit,
            runtime,
            cores: job.cores,
            estimate: job.limit,
            wait: start
                .zip(job.submit)
                .filter(|(start, submit)| start >= submit)
                .map(|(start, submit)| start - submit),
            site: job.cluster.as_bytes(),
            partition: job.partition.as_bytes(),
            user: job.user.as_bytes(),
            extras: extras.if_any(),
        };
        jobs.add(line, entry)
    }

    /// Warns of each lock that is no license of the log.
    pub(in crate::logs) fn finish(self, jobs: &mut Collector<'_>) {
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

/// A remote license, `name@server`, also goes by its name alone.
fn is_called(license: &str, name: &str) -> bool {
    license.eq_ignore_ascii_case(name)
        || license.split_once('@').is_some_and(|(local, _)| local.eq_ignore_ascii_case(name))
}

/// The names in a list such as `tape:1,display`.
pub(super) fn license_names(list: &str) -> impl Iterator<Item = &str> {
    let names = list.split([',', ';', '|']).filter_map(|item| item.split([':', '*']).next());
    names.map(str::trim).filter(|name| !name.is_empty())
}
