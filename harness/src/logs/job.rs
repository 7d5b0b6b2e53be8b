//! A job of a log.

use std::fmt;

use gridweave_core::{Cores, Gate, JobSpec, SiteId, Span, Time};

use super::log::Log;
use super::record::{Packed, Record};
use super::strays::is_overlong;

/// A job of a [`Log`].
#[derive(Clone, Copy)]
pub struct LogJob<'a> {
    pub(super) log: &'a Log,
    pub(super) record: &'a Record,
    pub(super) position: usize,
}

impl<'a> LogJob<'a> {
    /// What the log calls it; its line if the log has no ids.
    pub fn id(self) -> impl fmt::Display + 'a {
        self.log.ids.get(self.record.id)
    }

    /// Its home, as an index into [`Log::sites`].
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

    /// The job by itself, ready for a world in which its home is `home`. It has no [`gate`](Self::gate),
    /// so any selection of a log's jobs makes a world.
    #[inline]
    pub fn spec(self, home: SiteId) -> JobSpec<'a> {
        let mut spec = self.spec_with(home, true);
        spec.gate = None;
        spec
    }

    /// What it waits for before it may run. Other jobs are named by their positions in [`Log::jobs`].
    pub fn gate(self) -> Option<Box<Gate>> {
        self.log.ties.of(self.position)?.gate(self.log.zero)
    }

    /// Without `is_whole`, it has neither a gate nor licenses.
    #[inline(always)]
    pub(crate) fn spec_with(self, home: SiteId, is_whole: bool) -> JobSpec<'a> {
        let mut spec = JobSpec::new(home, self.submit(), self.runtime(), self.cores());
        spec.estimate = self.estimate();
        spec.user = self.user();
        if let Some(ties) = self.log.ties.of(self.position) {
            spec.deadline = ties.deadline.map(|deadline| Time::ZERO + (deadline - self.log.zero));
            spec.gate = if is_whole { ties.gate(self.log.zero) } else { None };
        }
        if let Some(extras) = self.record.extras.among(&self.log.extras) {
            spec.request = if is_whole { &extras.request } else { &extras.unlicensed }.clone();
            spec.service = extras.service.as_deref();
            if !(extras.tags.is_empty() && extras.locks.is_empty()) {
                spec.tags = extras.tags.iter().map(String::as_str).collect();
                spec.locks = extras.locks.iter().map(String::as_str).collect();
            }
        }
        spec
    }
}

impl fmt::Debug for LogJob<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogJob")
            .field("id", &self.id().to_string())
            .field("spec", &self.spec(SiteId::new(self.site())))
            .field("recorded_wait", &self.recorded_wait())
            .finish()
    }
}
