//! The jobs of a log.

use std::fmt;

use gridweave_core::{Cores, JobSpec, Request, SiteId, Span, Time};
use rustc_hash::FxHashMap;

use super::conditions::ConditionsTable;
use super::outliers::is_overlong;
use super::record::{Id, Ids, Packed, Record, Spans};
use super::requirements::Requirements;

/// The records of all jobs, and the tables that they point into.
#[derive(Debug, Clone, Default)]
pub(super) struct Jobs {
    pub(super) records: Vec<Record>,
    pub(super) ids: Ids,
    pub(super) spans: Spans,
    /// What is taken off the instants that the file has.
    pub(super) zero: Span,
    pub(super) users: Vec<String>,
    pub(super) requirements: Vec<Requirements>,
    pub(super) conditions: ConditionsTable,
    /// Whether a few of the jobs ran for far longer than they can have.
    pub(super) has_outliers: bool,
}

impl Jobs {
    #[inline]
    pub(super) fn get(&self, position: usize) -> LogJob<'_> {
        LogJob { log: self, record: &self.records[position], position }
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = LogJob<'_>> + Clone {
        (0..self.records.len()).map(|position| self.get(position))
    }

    /// Removes the jobs that are not kept.
    pub(super) fn retain(&mut self, is_kept: &[bool]) {
        let mut verdicts = is_kept.iter();
        self.records.retain(|_| verdicts.next() == Some(&true));
        self.conditions.retain(is_kept);
    }

    pub(super) fn has_locks(&self) -> bool {
        let locks = |requirements: &Requirements| !requirements.locks.is_empty();
        let mut asked =
            self.records.iter().filter_map(|job| job.requirements.among(&self.requirements));
        self.requirements.iter().any(locks) && asked.any(locks)
    }

    pub(super) fn requests(&self) -> impl Iterator<Item = (usize, &Request, u64)> {
        let mut counts = FxHashMap::<_, u64>::default();
        self.records
            .iter()
            .for_each(|job| *counts.entry((job.site, job.requirements)).or_default() += 1);
        counts.into_iter().filter_map(|((site, id), jobs)| {
            Some((site as usize, id.among(&self.requirements)?.request.as_deref()?, jobs))
        })
    }

    pub(super) fn user_count(&self) -> usize {
        let mut has_jobs = vec![false; self.users.len()];
        self.records.iter().for_each(|record| has_jobs[record.user as usize] = true);
        self.users.iter().zip(has_jobs).filter(|(name, has)| *has && !name.is_empty()).count()
    }
}

/// A job of a [`Log`](super::Log).
#[derive(Clone, Copy)]
pub struct LogJob<'a> {
    log: &'a Jobs,
    record: &'a Record,
    position: usize,
}

impl<'a> LogJob<'a> {
    /// What the log calls it; its line if the log has no ids.
    pub fn id(self) -> impl fmt::Display + 'a {
        self.key()
    }

    pub(super) fn key(self) -> Id<'a> {
        self.log.ids.get(self.record.id)
    }

    /// Its home, as an index into [`Log::sites`](super::Log::sites).
    #[inline]
    pub fn site(self) -> usize {
        self.record.site as usize
    }

    /// When it was submitted, counted from the log's zero.
    #[inline]
    pub fn submit(self) -> Time {
        Time::ZERO + (self.log.spans.get(self.record.submit) - self.log.zero)
    }

    /// How long it ran.
    #[inline]
    pub fn runtime(self) -> Span {
        self.log.spans.get(self.record.runtime)
    }

    /// How long its user expected it to run; the runtime if the log does not say.
    #[inline]
    pub fn estimate(self) -> Span {
        self.recorded_estimate().unwrap_or_else(|| self.runtime())
    }

    #[inline]
    pub(crate) fn recorded_estimate(self) -> Option<Span> {
        Some(self.log.spans.get(self.record.estimate)).filter(|estimate| !estimate.is_zero())
    }

    /// Whether its runtime is so doubtful that the size of no site should rest on it.
    #[inline]
    pub(crate) fn is_outlier(self) -> bool {
        self.log.has_outliers && is_overlong(self.runtime(), self.recorded_estimate())
    }

    /// Its width.
    #[inline]
    pub fn cores(self) -> Cores {
        self.record.cores
    }

    /// How long it waited on the real machine.
    #[inline]
    pub fn recorded_wait(self) -> Option<Span> {
        (self.record.wait != Packed::NONE).then(|| self.log.spans.get(self.record.wait))
    }

    /// Who submitted it.
    #[inline]
    pub fn user(self) -> Option<&'a str> {
        Some(self.log.users[self.record.user as usize].as_str()).filter(|name| !name.is_empty())
    }

    /// The job, ready for a world in which its home is `home`. Its gate names other jobs by their
    /// positions in the log.
    #[inline]
    pub fn spec(self, home: SiteId) -> JobSpec<'a> {
        self.spec_with(home, true)
    }

    /// Without `is_whole`, it has neither a gate nor licenses.
    #[inline(always)]
    pub(crate) fn spec_with(self, home: SiteId, is_whole: bool) -> JobSpec<'a> {
        let mut spec = JobSpec::new(home, self.submit(), self.runtime(), self.cores());
        spec.estimate = self.estimate();
        spec.user = self.user();
        if let Some(conditions) = self.log.conditions.of(self.position) {
            spec.deadline =
                conditions.deadline.map(|deadline| Time::ZERO + (deadline - self.log.zero));
            spec.gate = if is_whole { conditions.gate(self.log.zero) } else { None };
        }
        if let Some(requirements) = self.record.requirements.among(&self.log.requirements) {
            spec.request =
                if is_whole { &requirements.request } else { &requirements.unlicensed }.clone();
            spec.service = requirements.service.as_deref();
            if !(requirements.tags.is_empty() && requirements.locks.is_empty()) {
                spec.tags = requirements.tags.iter().map(String::as_str).collect();
                spec.locks = requirements.locks.iter().map(String::as_str).collect();
            }
        }
        spec
    }
}
