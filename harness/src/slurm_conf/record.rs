//! The keys and values of a node, a partition or a row, each with the place where it stands.

use std::fmt::{self, Display};
use std::rc::Rc;

use gridweave_core::{Bytes, Span};

use crate::Error;
use crate::input::{hostlist, quoted};

/// How Slurm says that there is no value, or no limit.
const NOTHING: [&str; 8] = ["", "(null)", "n/a", "none", "unknown", "unlimited", "infinite", "-1"];

/// The most nodes of a list, and of a cluster. The largest machine so far has 158,976.
pub(super) const MAX_NODES: usize = 200_000;

/// A line of a file.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Place {
    pub(super) file: Rc<str>,
    pub(super) line: u64,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Place {
    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("{self}: {cause}"))
    }

    pub(super) fn field(&self, key: &str, value: &str) -> Field {
        Field { place: self.clone(), key: key.trim().to_owned(), value: value.trim().to_owned() }
    }
}

/// `Key=value`.
#[derive(Debug, Clone)]
pub(super) struct Field {
    pub(super) place: Place,
    pub(super) key: String,
    pub(super) value: String,
}

impl Field {
    /// Whether its key is one of `keys`, which are separated by spaces. Case does not matter.
    pub(super) fn is(&self, keys: &str) -> bool {
        is_among(&self.key, keys)
    }

    /// Whether its value is one of `words`, in the same way.
    pub(super) fn says(&self, words: &str) -> bool {
        is_among(&self.value, words)
    }

    /// Whether one of its [`items`](Self::items) is one of `words`.
    pub(super) fn lists(&self, words: &str) -> bool {
        self.items().any(|item| is_among(item, words))
    }

    pub(super) fn is_set(&self) -> bool {
        !NOTHING.iter().any(|word| self.value.eq_ignore_ascii_case(word))
    }

    pub(super) fn is_yes(&self) -> bool {
        self.says("yes true up 1")
    }

    /// The parts of its value between commas.
    pub(super) fn items(&self) -> impl Iterator<Item = &str> {
        self.value.split(',').map(str::trim).filter(|item| !item.is_empty())
    }

    /// The items of a value such as `cpu=4,defer`, as fields of their own.
    pub(super) fn parts(&self) -> impl Iterator<Item = Field> {
        self.items().map(|item| {
            // Slurm looks for each key anywhere in the text, so a doubled `=` before one is harmless.
            let item = item.trim_start_matches('=');
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            self.place.field(key, value)
        })
    }

    pub(super) fn error(&self, cause: impl Display) -> Error {
        self.place.error(format_args!("{}: {cause}", quoted(&self.key)))
    }

    pub(super) fn is_not(&self, what: &str) -> Error {
        self.error(format_args!("{} is not {what}", quoted(&self.value)))
    }

    /// A whole number. As in Slurm, a `K` after it stands for 1,024.
    pub(super) fn count<T: TryFrom<u64>>(&self) -> Result<T, Error> {
        let (digits, unit) = self.with_unit();
        let count =
            digits.parse::<u64>().ok().and_then(|count| count.checked_mul(unit.unwrap_or(1)));
        count
            .and_then(|count| count.try_into().ok())
            .ok_or_else(|| self.is_not("a whole number from 0 to 4294967295"))
    }

    /// Its value without a closing `K`, `M`, `G`, `T` or `P`, and the power of 1,024 that this stands for.
    pub(super) fn with_unit(&self) -> (&str, Option<u64>) {
        let last = self.value.bytes().last().map(|letter| letter.to_ascii_uppercase());
        match b"KMGTP".iter().position(|&unit| Some(unit) == last) {
            Some(power) => (&self.value[..self.value.len() - 1], Some(1024 << (10 * power))),
            None => (&self.value, None),
        }
    }

    /// A number with decimals, from 0 to a million.
    pub(super) fn factor(&self) -> Result<f64, Error> {
        let factor = self.value.parse().ok().filter(|factor| (0.0..=1e6).contains(factor));
        factor.ok_or_else(|| self.is_not("a number from 0 to 1000000"))
    }

    /// Megabytes, or a size with a unit.
    pub(super) fn memory(&self) -> Result<Bytes, Error> {
        let size = format!("{}M", self.value).parse().or_else(|_| self.value.parse());
        size.map_err(|_| self.is_not("a number of megabytes"))
    }

    /// Minutes, or a time such as `1-12:00:00`. As in Slurm, any part may be as large as it likes.
    pub(super) fn seconds(&self) -> Result<Span, Error> {
        let (days, clock) = self.value.split_once('-').unzip();
        let parts = days.into_iter().chain(clock.unwrap_or(&self.value).split(':'));
        let parts: Option<Vec<u32>> = parts.map(|part| part.parse().ok()).collect();
        let units: &[u64] = match (days, parts.as_ref().map(Vec::len)) {
            (Some(_), Some(..=4)) => &[86_400, 3600, 60, 1],
            (None, Some(3)) => &[3600, 60, 1],
            (None, Some(..=2)) => &[60, 1],
            _ => return Err(self.is_not("minutes or a time such as `1-12:00:00`")),
        };
        let seconds: u64 =
            parts.iter().flatten().zip(units).map(|(&part, unit)| u64::from(part) * unit).sum();
        Ok(Span::from_secs(seconds.min(Span::LIMIT.as_micros() / 1_000_000)))
    }

    /// The same, rounded up to whole minutes as Slurm keeps most times.
    pub(super) fn span(&self) -> Result<Span, Error> {
        Ok(Span::from_mins(self.seconds()?.as_micros().div_ceil(60_000_000)).min(Span::LIMIT))
    }

    pub(super) fn hosts(&self) -> Result<Vec<String>, Error> {
        hostlist::expand_at_most(&self.value, MAX_NODES as u64).map_err(|cause| self.error(cause))
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The fields of one thing. Of two with one key, the later counts.
#[derive(Debug, Clone, Default)]
pub(super) struct Record(pub(super) Vec<Field>);

impl Record {
    /// The field that names it. Every record of a file has one.
    pub(super) fn head(&self) -> &Field {
        &self.0[0]
    }

    /// The field with one of these keys, which are separated by spaces.
    pub(super) fn field(&self, keys: &str) -> Option<&Field> {
        self.0.iter().rfind(|field| field.is(keys))
    }

    /// As [`field`](Self::field), unless that says that there is no value.
    pub(super) fn get(&self, keys: &str) -> Option<&Field> {
        self.field(keys).filter(|field| field.is_set())
    }

    /// A field that it must have.
    pub(super) fn need(&self, key: &str) -> Result<&Field, Error> {
        let field = self.field(key).filter(|field| !field.value.is_empty());
        field.ok_or_else(|| self.head().place.error(format_args!("`{key}` is missing")))
    }

    pub(super) fn text(&self, keys: &str) -> Option<&str> {
        self.get(keys).map(|field| field.value.as_str())
    }

    /// Whether a switch is on.
    pub(super) fn is_yes(&self, keys: &str) -> bool {
        self.get(keys).is_some_and(Field::is_yes)
    }

    /// Whether a list has one of `words`.
    pub(super) fn lists(&self, keys: &str, words: &str) -> bool {
        self.get(keys).is_some_and(|field| field.lists(words))
    }

    pub(super) fn count(&self, keys: &str) -> Result<Option<u32>, Error> {
        self.get(keys).map(Field::count).transpose()
    }

    pub(super) fn memory(&self, keys: &str) -> Result<Option<Bytes>, Error> {
        self.get(keys).map(Field::memory).transpose()
    }

    pub(super) fn seconds(&self, keys: &str) -> Result<Option<Span>, Error> {
        self.get(keys).map(Field::seconds).transpose()
    }

    pub(super) fn span(&self, keys: &str) -> Result<Option<Span>, Error> {
        self.get(keys).map(Field::span).transpose()
    }
}
