//! How jobs are stored. Touching fresh memory is a large part of a read, so a job is kept small.

use std::fmt;

use gridweave_core::{Cores, Span, World};

use super::fields::digits;
use super::requirements::RequirementsId;

/// A job in 36 bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Record {
    /// As the file has it: the log's zero is not yet taken off.
    pub(super) submit: Packed,
    pub(super) runtime: Packed,
    /// Zero if the log has none.
    pub(super) estimate: Packed,
    /// [`Packed::NONE`] if the log has none.
    pub(super) wait: Packed,
    pub(super) cores: Cores,
    pub(super) id: u32,
    pub(super) site: u32,
    pub(super) user: u32,
    pub(super) requirements: RequirementsId,
}

/// A span that [`Spans`] has taken in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Packed(u32);

impl Packed {
    pub(super) const ZERO: Self = Self(0);
    pub(super) const NONE: Self = Self(u32::MAX);
}

/// Spans. A whole number of seconds stands for itself; other spans are kept in a list.
#[derive(Debug, Clone, Default)]
pub(super) struct Spans(Vec<Span>);

impl Spans {
    /// Leaves room for four spans a job, and for Unix times up to 2093.
    const FIRST_LISTED: u32 = u32::MAX - 4 * World::MAX_JOBS as u32;
    const SECOND: u64 = Span::from_secs(1).as_micros();

    #[inline]
    pub(super) fn pack(&mut self, span: Span) -> Packed {
        let seconds = span.as_micros() / Self::SECOND;
        if seconds < Self::FIRST_LISTED.into() && seconds * Self::SECOND == span.as_micros() {
            return Packed(seconds as u32);
        }
        self.list(span)
    }

    #[inline(never)]
    fn list(&mut self, span: Span) -> Packed {
        self.0.push(span);
        Packed(Self::FIRST_LISTED + (self.0.len() - 1) as u32)
    }

    #[inline]
    pub(super) fn get(&self, Packed(packed): Packed) -> Span {
        match packed.checked_sub(Self::FIRST_LISTED) {
            None => Span::from_micros(u64::from(packed) * Self::SECOND),
            Some(index) => self.0[index as usize],
        }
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
    pub(super) fn add(&mut self, id: &str) -> u32 {
        let is_plain = matches!(id.as_bytes(), [b'1'..=b'9', ..] | b"0") && id.len() <= 9;
        match digits(id) {
            Some(number) if is_plain => number as u32,
            _ => self.add_text(id),
        }
    }

    #[inline(never)]
    fn add_text(&mut self, id: &str) -> u32 {
        self.text.push_str(id);
        self.ends.push(self.text.len());
        Self::FIRST_TEXT + (self.ends.len() - 1) as u32
    }

    /// The first id with bytes that did not decode.
    pub(super) fn undecoded(&self) -> Option<&str> {
        let at = self.text.find(char::REPLACEMENT_CHARACTER)?;
        Some(self.text_of(self.ends.partition_point(|&end| end <= at)))
    }

    pub(super) fn get(&self, id: u32) -> Id<'_> {
        id.checked_sub(Self::FIRST_TEXT)
            .map_or(Id::Number(id), |at| Id::Text(self.text_of(at as usize)))
    }

    fn text_of(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[index]]
    }
}

/// What a log calls a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Id<'a> {
    Number(u32),
    Text(&'a str),
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.pad(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_come_back_as_they_went_in() {
        let edge = u64::from(Spans::FIRST_LISTED);
        let whole = [0, 1, edge - 1, edge, u32::MAX.into()].map(Span::from_secs);
        let all = [&whole[..], &[Span::from_micros(1), Span::LIMIT]].concat();
        let mut spans = Spans::default();
        let packed: Vec<_> = all.iter().map(|&span| spans.pack(span)).collect();
        assert!(!packed.contains(&Packed::NONE));
        assert_eq!(packed.into_iter().map(|span| spans.get(span)).collect::<Vec<_>>(), all);
    }
}
