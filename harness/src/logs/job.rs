//! A job of a log: as it is stored, and as it is shown.

use std::fmt;

use gridweave_core::{Cores, JobSpec, SiteId, Span, Time};

use super::Log;

/// A job in 56 bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Record {
    pub(super) submit: Span,
    pub(super) runtime: Span,
    /// Zero if the log has none.
    pub(super) estimate: Span,
    /// [`Record::NO_WAIT`] if the log has none.
    pub(super) wait: Span,
    pub(super) cores: Cores,
    pub(super) line: u32,
    pub(super) id: u32,
    pub(super) site: u32,
    pub(super) user: u32,
    /// An index into the log's [`Extras`], or beyond them.
    pub(super) extras: u32,
}

impl Record {
    pub(super) const NO_WAIT: Span = Span::from_micros(u64::MAX);
}

/// What few jobs have.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Extras {
    /// On the clock of the submit time.
    pub(super) deadline: Option<Span>,
    pub(super) service: Option<String>,
    pub(super) tags: Vec<String>,
    pub(super) locks: Vec<String>,
}

impl Extras {
    /// These extras, unless there are none.
    pub(super) fn if_any(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| Box::new(self))
    }
}

/// Job ids. A small number stands for itself; other ids are kept as text.
#[derive(Debug, Clone, Default)]
pub(super) struct Ids {
    text: String,
    ends: Vec<usize>,
}

impl Ids {
    const FIRST_TEXT: u32 = 1_000_000_000;

    #[inline]
    pub(super) fn add(&mut self, id: &[u8]) -> u32 {
        let is_plain = matches!(id, [b'1'..=b'9', ..] | b"0") && id.len() <= 9;
        if let Some(number) = super::fields::digits(id).filter(|_| is_plain) {
            return number as u32;
        }
        self.text.push_str(&crate::input::decode(id));
        self.ends.push(self.text.len());
        Self::FIRST_TEXT + (self.ends.len() - 1) as u32
    }

    fn write(&self, id: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(index) = id.checked_sub(Self::FIRST_TEXT).map(|index| index as usize) else {
            return fmt::Display::fmt(&id, f);
        };
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        f.pad(&self.text[start..self.ends[index]])
    }
}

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
        Time::ZERO + self.record.submit
    }

    /// How long it ran.
    #[inline]
    pub fn runtime(self) -> Span {
        self.record.runtime
    }

    /// How long its user expected it to run; the runtime if the log does not say.
    #[inline]
    pub fn estimate(self) -> Span {
        self.recorded_estimate().unwrap_or(self.record.runtime)
    }

    #[inline]
    pub(crate) fn recorded_estimate(self) -> Option<Span> {
        Some(self.record.estimate).filter(|estimate| !estimate.is_zero())
    }

    /// Its width.
    #[inline]
    pub fn cores(self) -> Cores {
        self.record.cores
    }

    /// How long it waited on the real machine.
    #[inline]
    pub fn recorded_wait(self) -> Option<Span> {
        Some(self.record.wait).filter(|&wait| wait != Record::NO_WAIT)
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
            spec.deadline = extras.deadline.map(|deadline| Time::ZERO + deadline);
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
