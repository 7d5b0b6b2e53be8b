//! A job of a log.

use std::fmt;

use gridweave_core::{Cores, JobSpec, SiteId, Span, Time};

use super::Log;
use super::record::{Packed, Record};

/// A job of a [`Log`].
#[derive(Clone, Copy)]
pub struct LogJob<'a> {
    pub(super) log: &'a Log,
    pub(super) record: &'a Record,
}

impl<'a> LogJob<'a> {
    /// What the log calls it; its line if the log has no ids.
    pub fn id(self) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| self.log.ids.write(self.record.id, f))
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

    /// The whole job, ready for a world in which its home is `home`.
    #[inline]
    pub fn spec(self, home: SiteId) -> JobSpec<'a> {
        let mut spec = JobSpec::new(home, self.submit(), self.runtime(), self.cores());
        spec.estimate = self.estimate();
        spec.user = self.user();
        if let Some(extras) = self.log.extras.get(self.record.extras as usize) {
            spec.deadline = extras.deadline.map(|deadline| Time::ZERO + (deadline - self.log.zero));
            spec.service = extras.service.as_deref();
            spec.tags = extras.tags.iter().map(String::as_str).collect();
            spec.locks = extras.locks.iter().map(String::as_str).collect();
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
