//! One line of an accounting log: `date time;type;job id;key=value key=value ...`.

use gridweave_core::Span;
use jiff::civil::DateTime;

use crate::input::{Fault, parse_clock, quoted};
use crate::logs::clock::span;
use crate::logs::fields::digits;

#[derive(Debug, Clone, Copy)]
pub(super) struct Record<'a> {
    written: &'a str,
    pub(super) kind: &'a str,
    pub(super) id: &'a str,
    pub(super) message: &'a str,
}

impl<'a> Record<'a> {
    pub(super) fn of(line: &'a str) -> Option<Self> {
        let mut parts = line.splitn(4, ';').map(|part| part.trim_matches([' ', '\u{feff}']));
        let (written, kind, id) = (parts.next()?, parts.next()?, parts.next()?);
        let is_record = kind.len() == 1
            && kind.starts_with(char::is_alphabetic)
            && written.contains(':')
            && written.matches('/').count() == 2;
        is_record.then_some(Self { written, kind, id, message: parts.next()? })
    }

    /// When the server wrote it, by its own clock.
    pub(super) fn written(self) -> Option<DateTime> {
        DateTime::strptime("%m/%d/%Y %H:%M:%S%.f", self.written).ok()
    }
}

/// The pairs of a record's message.
pub(super) struct Attributes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Attributes<'a> {
    /// A value that holds a space is in quotes, except for the name of a job in Torque.
    pub(super) fn of(message: &'a str) -> Self {
        let (mut rest, mut pairs) = (message, Vec::with_capacity(32));
        while let Some((before, after)) = rest.split_once('=') {
            let key = before.rsplit(' ').next().unwrap_or(before);
            let in_quotes = |quote: char| after.strip_prefix(quote)?.split_once(quote);
            let value;
            (value, rest) = in_quotes('"')
                .or_else(|| in_quotes('\''))
                .filter(|(_, rest)| rest.is_empty() || rest.starts_with(' '))
                .or_else(|| after.split_once(' '))
                .unwrap_or((after, ""));
            pairs.push((key, value));
        }
        Self(pairs)
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    /// The last value of `key`, since the job's name comes early and may look like a pair.
    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(name, _)| *name == key)
            .map(|&(_, value)| value)
            .filter(|value| !value.is_empty())
    }

    /// What the job asked for of a resource.
    pub(super) fn resource(&self, name: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(key, _)| key.strip_prefix("Resource_List.") == Some(name))
            .map(|&(_, value)| value)
    }

    pub(super) fn count(&self, key: &str) -> Result<Option<u64>, Fault> {
        self.value(key, "a whole number", digits)
    }

    /// A Unix time. Zero is none.
    pub(super) fn instant(&self, key: &str) -> Result<Option<Span>, Fault> {
        Ok(self.count(key)?.filter(|&seconds| seconds > 0).map(Span::from_secs))
    }

    /// Seconds, or `[hours:]minutes:seconds`.
    pub(super) fn duration(&self, key: &str) -> Result<Option<Span>, Fault> {
        let read =
            |text| digits(text).map(Span::from_secs).or_else(|| span(parse_clock(text)?).ok());
        self.value(key, "a duration", read)
    }

    fn value<T>(
        &self,
        key: &str,
        kind: &str,
        read: impl Fn(&'a str) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let bad = |text| Fault::Bad(format!("{key}: {} is not {kind}", quoted(text)));
        self.text(key).map(|text| read(text).ok_or_else(|| bad(text))).transpose()
    }
}
