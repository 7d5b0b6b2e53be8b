//! All the workloads of a scenario together.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use gridweave_core::{JobSpec, Site, Span, Time};
use serde::{Deserialize, Serialize};

use super::delays::Delays;
use super::generated::Source;
use super::inline::InlineJob;
use super::replay::Replay;
use crate::logs::Log;

/// Jobs enter a world in a fixed order: the logs, the `[[job]]` tables, then the generators.
#[derive(Debug, Default)]
pub(crate) struct Workloads {
    /// One for each log.
    pub(crate) replays: Vec<Replay>,
    /// Shared with the scenario's patched copies.
    pub(crate) logs: Arc<[Log]>,
    /// Those of the first sites.
    pub(crate) delays: Vec<Option<Delays>>,
    pub(crate) inline: Vec<InlineJob>,
    pub(crate) sources: Vec<Source>,
}

/// What results call a job.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct JobLabel<'a> {
    pub(crate) workload: &'a str,
    pub(crate) id: String,
}

impl fmt::Display for JobLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.workload, self.id)
    }
}

/// The waits that the logs recorded, in seconds. Jobs of the warm-up are left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedWaits {
    /// How many jobs have one.
    pub(crate) jobs: u64,
    pub(crate) mean: f64,
    /// The mean by home site.
    pub(crate) sites: Vec<Option<f64>>,
}

impl Workloads {
    fn replayed(&self) -> impl Iterator<Item = (&Replay, &Log)> {
        self.replays.iter().zip(self.logs.iter())
    }

    /// The jobs that no seed decides. `licenses` are those that all sites share.
    #[inline]
    pub(crate) fn each_fixed_job(
        &self,
        sites: &[Site],
        licenses: &BTreeMap<String, u32>,
        mut take: impl FnMut(JobSpec<'_>),
    ) {
        let mut position = 0;
        for (replay, log) in self.replayed() {
            for index in 0..log.jobs().len() {
                let mut job = replay.job(log, log.job(index), sites, licenses);
                self.delay(&mut job, position);
                take(job);
                position += 1;
            }
        }
        self.inline.iter().map(InlineJob::spec).for_each(take);
    }

    /// Does to a logged job what its home's `hold` and `unexplained` say.
    #[inline]
    pub(crate) fn delay(&self, job: &mut JobSpec<'_>, position: usize) {
        if let Some(Some(delays)) = self.delays.get(job.home.index()) {
            delays.apply(job, position);
        }
    }

    /// How many jobs no seed decides.
    pub(crate) fn fixed_jobs(&self) -> usize {
        self.logs.iter().map(|log| log.jobs().len()).sum::<usize>() + self.inline.len()
    }

    pub(crate) fn has_locks(&self) -> bool {
        self.sources.iter().any(Source::has_locks)
            || self.logs.iter().any(Log::has_locks)
            || self.inline.iter().any(|job| !job.table.locks.is_empty())
    }

    /// Whether two jobs may have the same id.
    pub(crate) fn are_several(&self) -> bool {
        self.logs.len() + self.inline.len().min(1) + self.sources.len().min(1) > 1
    }

    /// At a load factor of 1.
    pub(crate) fn end_of_warm_up(&self, warm_up: Span) -> Time {
        if warm_up.is_zero() {
            return Time::ZERO;
        }
        let logs = self.replayed().map(|(replay, log)| replay.time(log.first_submit()));
        let inline = self.inline.iter().map(|job| job.table.submit);
        let others = inline.chain(self.sources.iter().map(Source::start));
        logs.chain(others.map(|start| Time::ZERO + start)).min().unwrap_or_default() + warm_up
    }

    /// The label of the job at that [position](gridweave_core::World::position).
    pub(crate) fn label(&self, mut position: usize) -> JobLabel<'_> {
        for (replay, log) in self.replayed() {
            if position < log.jobs().len() {
                return JobLabel { workload: &replay.name, id: log.job(position).id().to_string() };
            }
            position -= log.jobs().len();
        }
        let (workload, id) = match self.inline.get(position).map(|job| &job.table.id) {
            Some(Some(id)) => ("inline", id.to_string()),
            Some(None) => ("inline", (position + 1).to_string()),
            None => ("generated", (position - self.inline.len() + 1).to_string()),
        };
        JobLabel { workload, id }
    }

    /// How long the job at that position waited on the real machine.
    pub(crate) fn recorded_wait(&self, mut position: usize) -> Option<Span> {
        for log in self.logs.iter() {
            match position.checked_sub(log.jobs().len()) {
                Some(beyond) => position = beyond,
                None => return log.job(position).recorded_wait(),
            }
        }
        None
    }

    pub(crate) fn recorded_waits(&self, sites: usize, warm_up: Span) -> Option<RecordedWaits> {
        let start = self.end_of_warm_up(warm_up);
        let mut by_site = vec![(0_u64, 0.0); sites];
        for (replay, log) in self.replayed() {
            for job in log.jobs() {
                if let Some(wait) = job.recorded_wait()
                    && replay.time(job.submit()) >= start
                {
                    let (jobs, total) = &mut by_site[replay.homes[job.site()].index()];
                    *jobs += 1;
                    *total += wait.as_secs_f64();
                }
            }
        }
        let mean = |&(jobs, total): &(u64, f64)| (jobs > 0).then(|| total / jobs as f64);
        let all = by_site.iter().fold((0, 0.0), |all, site| (all.0 + site.0, all.1 + site.1));
        Some(RecordedWaits {
            jobs: all.0,
            mean: mean(&all)?,
            sites: by_site.iter().map(mean).collect(),
        })
    }
}
