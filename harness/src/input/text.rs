//! A text file of any usual kind, as a stream of lines.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::wording::printable;
use crate::Error;

/// The longest line, in bytes.
const MAX_LINE: usize = 4 << 20;
/// How much is read at a time, and so how much [`Text::ahead`] shows of a new file.
const CHUNK: usize = 256 << 10;

/// Files that people mistake for text, by their first bytes, and what to do with each.
const NOT_TEXT: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet: unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet: save it as CSV"),
    (b"BZh91AY", "packed with bzip2: unpack it with `bunzip2`"),
    (b"\xfd7zXZ", "packed with xz: unpack it with `unxz`"),
    (b"\x28\xb5\x2f\xfd", "packed with zstd: unpack it with `unzstd`"),
    (b"PAR1\x15", "a Parquet file: export it as CSV"),
    (b"\xff\xfe\0\0", "in UTF-32: save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32: save it as UTF-8"),
];

/// An open file, unpacked, without a byte-order mark, and with every line end turned into `\n`.
///
/// UTF-16 becomes UTF-8. Other bytes stay as they are until [`decode`] is called on them, so that
/// readers pay only for the text that they keep.
pub(crate) struct Text {
    name: String,
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` starts.
    start: usize,
    lines_read: u64,
    /// Whether the last chunk ended in `\r`, so that a `\n` now is the same line end.
    after_return: bool,
}

/// A line without its line end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub(crate) number: u64,
    pub(crate) bytes: &'a [u8],
}

impl Text {
    /// Opens a file, or standard input for `-`.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                return Err(Error::input("`-` reads standard input, but nothing is piped in"));
            }
            return Self::new("standard input", io::stdin());
        }
        let name = path.display().to_string();
        match File::open(path) {
            Ok(file) => Self::new(&name, file),
            Err(cause) => Err(unreadable(&printable(&name), &cause)),
        }
    }

    /// Reads from `source`, which messages call `name`. An empty source is an error.
    pub(crate) fn new(name: &str, source: impl Read + 'static) -> Result<Self, Error> {
        let name = printable(name);
        let source = unwrap(Box::new(source)).map_err(|cause| unreadable(&name, &cause))?;
        let buffer = Vec::with_capacity(2 * CHUNK);
        let mut text = Self { name, source, buffer, start: 0, lines_read: 0, after_return: false };
        text.refill()?;
        if text.buffer.len() < CHUNK / 2 && text.buffer.trim_ascii().is_empty() {
            return Err(text.error("the file is empty: check the command or export that made it"));
        }
        if memchr::memchr_iter(0, &text.buffer).count() > 16 + text.buffer.len() / 4 {
            return Err(text.error("this is not a text file: unpack it, or export it as text"));
        }
        Ok(text)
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

    /// The next bytes, without consuming them: of a new file, enough to tell its format.
    pub(crate) fn ahead(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The next line, or `None` at the end.
    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let (length, line_end) = loop {
            if let Some(length) = memchr::memchr(b'\n', self.ahead()) {
                break (length, 1);
            }
            if self.ahead().len() > MAX_LINE {
                let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20);
                return Err(self.error_at(self.lines_read + 1, cause));
            }
            if !self.refill()? {
                match self.ahead().len() {
                    0 => return Ok(None),
                    length => break (length, 0),
                }
            }
        };
        let start = self.start;
        self.start += length + line_end;
        self.lines_read += 1;
        Ok(Some(Line { number: self.lines_read, bytes: &self.buffer[start..start + length] }))
    }

    /// For formats whose lines have no limit: the next line with its line end, or a part of it
    /// that ends between two characters.
    pub(crate) fn next_piece(&mut self) -> Result<Option<Line<'_>>, Error> {
        let find_end = |bytes: &[u8]| {
            memchr::memchr(b'\n', bytes).or_else(|| bytes.iter().rposition(u8::is_ascii))
        };
        while find_end(self.ahead()).is_none() && self.ahead().len() <= MAX_LINE && self.refill()? {
        }
        let (start, number) = (self.start, self.lines_read + 1);
        self.start += find_end(self.ahead()).map_or(self.ahead().len(), |end| end + 1);
        let bytes = &self.buffer[start..self.start];
        self.lines_read += u64::from(bytes.ends_with(b"\n"));
        Ok((!bytes.is_empty()).then_some(Line { number, bytes }))
    }

    /// Consumes `count` lines.
    pub(crate) fn skip_lines(&mut self, count: usize) -> Result<(), Error> {
        (0..count).try_for_each(|_| self.next_line().map(|_| ()))
    }

    /// All that is left, if that is at most `limit` bytes.
    pub(super) fn into_string(mut self, limit: usize) -> Result<String, Error> {
        while self.refill()? {
            if self.ahead().len() > limit {
                let limit = limit >> 20;
                return Err(self.error(format!("the file is larger than the limit of {limit} MiB")));
            }
        }
        Ok(self.ahead().split_inclusive(|&byte| byte == b'\n').map(decode).collect())
    }

    /// Adds a chunk to the unread bytes, and tells whether there was any.
    fn refill(&mut self) -> Result<bool, Error> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let old = self.buffer.len();
        let read = self.source.by_ref().take(CHUNK as u64).read_to_end(&mut self.buffer);
        let read = read.map_err(|cause| unreadable(&self.name, &cause))?;
        if self.after_return || memchr::memchr(b'\r', &self.buffer[old..]).is_some() {
            self.unify_line_ends(old);
        }
        Ok(read > 0)
    }

    fn unify_line_ends(&mut self, from: usize) {
        let mut kept = from;
        for at in from..self.buffer.len() {
            let byte = self.buffer[at];
            if !(byte == b'\n' && self.after_return) {
                self.buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += 1;
            }
            self.after_return = byte == b'\r';
        }
        self.buffer.truncate(kept);
    }
}

/// Bytes as UTF-8 if they are that, else as Latin-1 with the additions of Windows.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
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

/// Takes off gzip, UTF-16 and byte-order marks.
fn unwrap(source: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let (mut first, mut source) = peek(source)?;
    // A browser may pack a packed file again.
    for _ in 0..2 {
        if first.starts_with(b"\x1f\x8b") {
            (first, source) = peek(Box::new(MultiGzDecoder::new(source)))?;
        }
    }
    if let Some((_, advice)) = NOT_TEXT.iter().find(|(magic, _)| first.starts_with(magic)) {
        return Err(io::Error::other(format!("it is {advice}")));
    }
    if first.get(257..262) == Some(b"ustar") {
        return Err(io::Error::other("it is a tar archive: unpack it with `tar xf`"));
    }
    if first.starts_with("\u{feff}".as_bytes()) {
        source.read_exact(&mut [0; 3])?;
    }
    Ok(match utf16(&first) {
        None => source,
        encoding => Box::new(
            DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).build(source),
        ),
    })
}

/// The first bytes of `source`, and a reader that still has them.
fn peek(mut source: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut first = Vec::new();
    source.by_ref().take(512).read_to_end(&mut first)?;
    Ok((first.clone(), Box::new(Cursor::new(first).chain(source))))
}

/// Knows UTF-16 by its mark, or else by the zero that is half of every ASCII character.
fn utf16(first: &[u8]) -> Option<&'static Encoding> {
    let zeros = |parity| first.iter().skip(parity).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd, many) = (zeros(0), zeros(1), first.len() / 4);
    match first {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if odd > many && even <= odd / 8 => Some(UTF_16LE),
        _ if even > many && odd <= even / 8 => Some(UTF_16BE),
        _ => None,
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Error {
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
    use std::io::Write;

    use super::*;

    fn read(bytes: Vec<u8>) -> Result<String, Error> {
        Text::new("f", Cursor::new(bytes))?.into_string(usize::MAX)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        let clean = "name\nZoë\n";
        let little =
            |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let big = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        for bytes in [
            "\u{feff}name\r\nZoë\r\n".into(),
            b"name\rZo\xeb\r".to_vec(),
            little("\u{feff}name\r\nZoë\r\n"),
            big("\u{feff}name\nZoë\n"),
            little(clean),
            big(clean),
            gzip(&little(clean)),
            gzip(&gzip(clean.as_bytes())),
            [gzip(b"name\n"), gzip("Zoë\n".as_bytes())].concat(),
        ] {
            assert_eq!(read(bytes).unwrap(), clean);
        }
    }

    #[test]
    fn a_line_end_split_between_chunks_counts_once() {
        let line = "x".repeat(CHUNK - 1);
        assert_eq!(read(format!("{line}\r\ny").into()).unwrap(), format!("{line}\ny"));
    }

    #[test]
    fn a_gzip_cut_anywhere_is_refused() {
        let packed = gzip(b"1 2 3\n4 5 6\n");
        for length in 2..packed.len() {
            let error = read(packed[..length].to_vec()).unwrap_err().to_string();
            assert!(error.contains("download it again"), "{length}: {error}");
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = Text::new("f", io::repeat(b'x')).unwrap().next_line().unwrap_err();
        assert_eq!(error.to_string(), "f:1: the line is longer than the limit of 4 MiB");
    }
}
