//! A file of JSON, of which only so much is held at once.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Read};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

/// The most bytes of one job, profile or other value, without what is skipped in it.
const MAX_VALUE: u64 = 4 << 20;

/// How far the parser has come.
pub(super) struct Position {
    pub(super) line: Cell<u64>,
    /// How many more bytes the current value may have.
    room: Cell<u64>,
}

impl Position {
    pub(super) fn at_line(line: u64) -> Self {
        Self { line: line.into(), room: MAX_VALUE.into() }
    }

    pub(super) fn begin_value(&self) {
        self.room.set(MAX_VALUE);
    }

    /// Passes over the next value of a map, whatever its size.
    pub(super) fn skip<'de, A: MapAccess<'de>>(&self, entries: &mut A) -> Result<(), A::Error> {
        let room = self.room.replace(u64::MAX);
        entries.next_value::<IgnoredAny>().map(|_| self.room.set(room))
    }
}

pub(super) struct Source<'a, R> {
    pub(super) bytes: R,
    pub(super) position: &'a Position,
}

impl<R: BufRead> Source<'_, R> {
    /// Goes to the next `{`, and tells whether there is one.
    pub(super) fn seek_object(&mut self) -> io::Result<bool> {
        while self.bytes.fill_buf()?.first().is_some_and(|&byte| byte != b'{') {
            self.position.begin_value();
            self.read_exact(&mut [0])?;
        }
        Ok(!self.bytes.fill_buf()?.is_empty())
    }
}

impl<R: BufRead> Read for Source<'_, R> {
    /// The parser asks for one byte at a time.
    #[inline]
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let ([byte, ..], [slot, ..]) = (self.bytes.fill_buf()?, into) else { return Ok(0) };
        let Position { line, room } = self.position;
        room.set(room.get().checked_sub(1).ok_or(io::ErrorKind::FileTooLarge)?);
        line.set(line.get() + u64::from(*byte == b'\n'));
        *slot = *byte;
        self.bytes.consume(1);
        Ok(1)
    }
}

/// Reads the wanted keys of an object, and gives the line on which it starts.
pub(super) struct Object<'a>(pub(super) &'a Position, pub(super) fn(&str) -> bool);

impl<'de> DeserializeSeed<'de> for Object<'_> {
    type Value = (u64, Value);

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        self.0.begin_value();
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = (u64, Value);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a job or a profile")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let (Self(position, is_wanted), mut kept) = (self, Map::new());
        let line = position.line.get();
        while let Some(key) = entries.next_key::<String>()? {
            match is_wanted(&key) {
                true => drop(kept.insert(key, entries.next_value()?)),
                false => position.skip(&mut entries)?,
            }
        }
        Ok((line, kept.into()))
    }
}
