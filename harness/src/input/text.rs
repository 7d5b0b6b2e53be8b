//! A text file, as a stream of lines.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::packing::{unpack, unpack_file};
use super::wording::quoted;
use crate::error::Error;
use crate::output::printable;

/// The longest line, in bytes.
const MAX_LINE: usize = 4 << 20;
/// How much is read at a time, and so how much [`Text::sample`] shows of a new file.
const CHUNK: usize = 256 << 10;

/// An open file, unpacked and decoded, with every line end turned into `\n`.
pub(crate) struct Text {
    name: String,
    source: Box<dyn BufRead>,
    buffer: String,
    /// Where the unread part of `buffer` starts.
    start: usize,
    lines_read: u64,
    has_ended: bool,
}

/// A line without its line end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub(crate) number: u64,
    pub(crate) text: &'a str,
}

impl Text {
    /// Opens a file, or standard input for `-`. An empty one is an error.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        Self::open_as(path, None)?.with_content()
    }

    /// Opens a file that may be empty. `encoding` is as in [`new`](Self::new).
    pub(crate) fn open_as(path: &Path, encoding: Option<&str>) -> Result<Self, Error> {
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                return Err(Error::input("`-` reads standard input, but nothing is piped in"));
            }
            return Self::new("standard input", io::stdin(), encoding);
        }
        let name = path.display().to_string();
        Self::decode(&name, File::open(path).and_then(unpack_file), encoding)
    }

    /// Reads from `source`, which messages call `name`. A byte-order mark decides how it is decoded,
    /// else the label `encoding`, else it is UTF-8. Bytes that do not decode become U+FFFD.
    pub(crate) fn new(
        name: &str,
        source: impl Read + 'static,
        encoding: Option<&str>,
    ) -> Result<Self, Error> {
        Self::decode(name, unpack(source), encoding)
    }

    fn decode(
        name: &str,
        bytes: io::Result<Box<dyn Read>>,
        encoding: Option<&str>,
    ) -> Result<Self, Error> {
        let (name, label) = (printable(name).into_owned(), encoding.unwrap_or("utf-8"));
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let advice = "is not an encoding such as `latin2`, `windows-1252` or `utf-16le`";
            Error::input(format!("{name}: `encoding`: {} {advice}", quoted(label)))
        })?;
        let source = bytes.and_then(|bytes| {
            DecodeReaderBytesBuilder::new()
                .encoding(Some(encoding))
                .bom_override(true)
                .build_with_buffer(bytes, vec![0; CHUNK / 4])
        });
        let source = Box::new(BufReader::new(source.map_err(|cause| unreadable(&name, &cause))?));
        let buffer = String::with_capacity(2 * CHUNK);
        let mut text = Self { name, source, buffer, start: 0, lines_read: 0, has_ended: false };
        text.refill()?;
        Ok(text)
    }

    /// This file, unless it is empty.
    pub(crate) fn with_content(self) -> Result<Self, Error> {
        if self.has_ended && self.sample().trim_ascii().is_empty() {
            return Err(self.error("the file is empty: check the command or export that made it"));
        }
        Ok(self)
    }

    /// What messages call the file.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// An error about the whole file.
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::input(format!("{}: {cause}", self.name))
    }

    /// An error about one line.
    pub(crate) fn error_at(&self, line: u64, cause: impl Display) -> Error {
        Error::input(format!("{}:{line}: {cause}", self.name))
    }

    /// The next lines, without consuming them: of a new file, enough to tell its format.
    pub(crate) fn sample(&self) -> &str {
        let unread = &self.buffer[self.start..];
        unread.rsplit_once('\n').filter(|_| !self.has_ended).map_or(unread, |(whole, _)| whole)
    }

    /// The next line, or `None` at the end.
    #[inline(always)]
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let (length, line_end) = loop {
            let unread = &self.buffer.as_bytes()[self.start..];
            match (memchr::memchr(b'\n', unread), unread.len()) {
                (Some(length), _) => break (length, 1),
                (None, 0) if self.has_ended => return Ok(None),
                (None, length) if self.has_ended => break (length, 0),
                (None, ..=MAX_LINE) => self.refill()?,
                (None, _) => {
                    let cause =
                        format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20);
                    return Err(self.error_at(self.lines_read + 1, cause));
                }
            }
        };
        let start = self.start;
        self.start += length + line_end;
        self.lines_read += 1;
        Ok(Some(Line { number: self.lines_read, text: &self.buffer[start..start + length] }))
    }

    /// For formats whose lines have no limit: as much as is read at a time, and nothing at the end.
    pub(crate) fn next_chunk(&mut self) -> Result<&str, Error> {
        if self.start == self.buffer.len() {
            self.refill()?;
        }
        let start = std::mem::replace(&mut self.start, self.buffer.len());
        Ok(&self.buffer[start..])
    }

    /// The unread text as bytes, with its line ends as they are.
    pub(crate) fn into_bytes(mut self) -> impl BufRead {
        Cursor::new(self.buffer.split_off(self.start)).chain(self.source)
    }

    /// Consumes `count` lines.
    pub(crate) fn skip_lines(&mut self, count: usize) -> Result<(), Error> {
        (0..count).try_for_each(|_| self.next_line().map(|_| ()))
    }

    /// Adds a chunk to the unread text. It ends neither inside a character nor inside a line end.
    fn refill(&mut self) -> Result<(), Error> {
        let mut bytes = std::mem::take(&mut self.buffer).into_bytes();
        bytes.drain(..std::mem::take(&mut self.start));
        let mut read = || {
            let count = self.source.by_ref().take(CHUNK as u64).read_to_end(&mut bytes)?;
            while let Some(&next @ (0x80..0xc0 | b'\n')) = self.source.fill_buf()?.first()
                && bytes.last() != Some(&b'\n')
            {
                bytes.push(next);
                self.source.consume(1);
            }
            Ok(count < CHUNK)
        };
        self.has_ended = read().map_err(|cause: io::Error| unreadable(&self.name, &cause))?;
        self.buffer = String::from_utf8(bytes).expect("the decoder writes UTF-8");
        if memchr::memchr(b'\r', self.buffer.as_bytes()).is_some() {
            self.buffer = self.buffer.replace("\r\n", "\n").replace('\r', "\n");
        }
        Ok(())
    }
}

/// `text` without the blanks, padding and invisible marks around it.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}'))
}

/// The error for a file that could not be opened or unpacked.
pub(crate) fn unreadable(name: &str, cause: &io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, IsADirectory, NotFound, UnexpectedEof};
    Error::input(match cause.kind() {
        NotFound => format!("{name}: no such file"),
        IsADirectory => format!("{name}: this is a folder: name a file in it"),
        UnexpectedEof => format!("{name}: the gzip file is cut off: copy or download it again"),
        InvalidData | InvalidInput => {
            format!("{name}: the gzip file is damaged ({cause}): copy or download it again")
        }
        _ => format!("{name}: cannot read the file: {cause}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_or_a_line_end_between_two_chunks_stays_whole() {
        for padding in CHUNK - 6..=CHUNK {
            let first = "x".repeat(padding) + "€";
            let mut text = Text::new("f", Cursor::new(format!("{first}\r\ny\rz")), None).unwrap();
            let lines = std::iter::from_fn(|| Some(text.next_line().unwrap()?.text.to_owned()));
            assert!(lines.eq([&first, "y", "z"]), "{padding}");
        }
    }
}
