//! Taking text out of gzip and Parquet, within a limit.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

use super::parquet;

/// A packed file may hold this much text, and [`MAX_RATIO`] times its own size besides.
const ALLOWANCE: u64 = 16 << 20;
/// Real logs shrink to between a fifth and a hundredth.
const MAX_RATIO: u64 = 250;
/// The most bytes of Parquet that are taken from a pipe, since they must be stored to be read.
const MAX_PIPED: u64 = 4 << 30;

/// Files that people mistake for text: where their mark is, the mark, and what to do with each.
const NOT_TEXT: [(usize, &[u8], &str); 6] = [
    (0, b"PK\x03\x04", "a zip archive or a spreadsheet: unpack it, or save it as CSV"),
    (0, b"\xd0\xcf\x11\xe0", "a spreadsheet: save it as CSV"),
    (0, b"BZh91AY", "packed with bzip2: unpack it with `bunzip2`"),
    (0, b"\xfd7zXZ", "packed with xz: unpack it with `unxz`"),
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd: unpack it with `unzstd`"),
    (257, b"ustar", "a tar archive: unpack it with `tar xf`"),
];

type Bytes = Box<dyn Read>;

/// The text of a file.
pub(super) fn unpack_file(mut file: File) -> io::Result<Bytes> {
    let first = first_bytes(&mut file)?;
    if !first.starts_with(parquet::MARK) || file.rewind().is_err() {
        return unpack(Cursor::new(first).chain(file));
    }
    let packed = Rc::new(Cell::new(file.metadata()?.len()));
    let most_rows = text_limit(packed.get()) / 16;
    Ok(Box::new(Bounded { text: parquet::as_csv(file, most_rows)?, packed, unpacked: 0 }))
}

/// The text of a stream. A browser may pack a packed file again, so two layers of gzip come off.
pub(super) fn unpack(source: impl Read + 'static) -> io::Result<Bytes> {
    let packed = Rc::new(Cell::new(0));
    let mut text: Bytes = Box::new(Counted { source, count: packed.clone() });
    for layers_left in [2, 1, 0] {
        let first = first_bytes(&mut text)?;
        let has = |at: usize, mark: &[u8]| first.get(at..at + mark.len()) == Some(mark);
        if let Some((.., advice)) = NOT_TEXT.iter().find(|(at, mark, _)| has(*at, mark)) {
            return Err(io::Error::other(format!("it is {advice}")));
        }
        let (is_parquet, is_gzip) = (has(0, parquet::MARK), has(0, b"\x1f\x8b"));
        text = Box::new(Cursor::new(first).chain(text));
        if is_parquet {
            return unpack_file(stored(text)?);
        } else if !is_gzip || layers_left == 0 {
            break;
        }
        text = Box::new(Bounded {
            text: MultiGzDecoder::new(text),
            packed: packed.clone(),
            unpacked: 0,
        });
    }
    Ok(text)
}

fn first_bytes(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut first = Vec::new();
    source.take(512).read_to_end(&mut first)?;
    Ok(first)
}

/// Parquet has its index at its end, so it must be in a file.
fn stored(source: Bytes) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    if io::copy(&mut source.take(MAX_PIPED), &mut file)? == MAX_PIPED {
        return Err(io::Error::other(
            "it is beyond the limit of 4 GiB for piped Parquet: name its file",
        ));
    }
    file.rewind().map(|()| file)
}

fn text_limit(packed: u64) -> u64 {
    packed.saturating_mul(MAX_RATIO).saturating_add(ALLOWANCE)
}

struct Counted<R> {
    source: R,
    count: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.source.read(into).inspect(|&count| self.count.update(|all| all + count as u64))
    }
}

struct Bounded<R> {
    text: R,
    /// How much of the file it has come from.
    packed: Rc<Cell<u64>>,
    unpacked: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(into)?;
        self.unpacked += count as u64;
        if self.unpacked > text_limit(self.packed.get()) {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {MAX_RATIO} times its size: if it is sound, \
                 give it as plain text"
            )));
        }
        Ok(count)
    }
}
