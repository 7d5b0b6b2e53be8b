//! Taking text out of gzip, within a limit.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

/// A packed file may hold this much text, and [`MAX_RATIO`] times its own size besides.
const ALLOWANCE: u64 = 16 << 20;
/// Real logs shrink to between a fifth and a hundredth.
const MAX_RATIO: u64 = 250;

/// Files that people mistake for text: where their mark is, the mark, and what to do with each.
const NOT_TEXT: [(usize, &[u8], &str); 7] = [
    (0, b"PK\x03\x04", "a zip archive or a spreadsheet: unpack it, or save it as CSV"),
    (0, b"\xd0\xcf\x11\xe0", "a spreadsheet: save it as CSV"),
    (0, b"BZh91AY", "packed with bzip2: unpack it with `bunzip2`"),
    (0, b"\xfd7zXZ", "packed with xz: unpack it with `unxz`"),
    (0, b"\x28\xb5\x2f\xfd", "packed with zstd: unpack it with `unzstd`"),
    (0, b"PAR1\x15", "a Parquet file: export it as CSV"),
    (257, b"ustar", "a tar archive: unpack it with `tar xf`"),
];

type Bytes = Box<dyn Read>;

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
        let is_gzip = has(0, b"\x1f\x8b");
        text = Box::new(Cursor::new(first).chain(text));
        if !is_gzip || layers_left == 0 {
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
