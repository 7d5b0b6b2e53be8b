//! The cells of one row of CSV.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::text::trim;

/// Splits rows one at a time, so that the caller can bound what an open quote takes in.
pub(crate) struct Cells {
    reader: Reader,
    delimiter: u8,
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    /// `delimiter` is ASCII. If it is a space, a run of them is one.
    pub(crate) fn new(delimiter: u8) -> Self {
        // No text holds this byte, so only the end of the row ends it.
        let never = Terminator::Any(0xff);
        let reader = ReaderBuilder::new().delimiter(delimiter).terminator(never).build();
        Self { reader, delimiter, text: String::new(), ends: Vec::new() }
    }

    /// Splits `row` and returns how many cells it has, or `None` if a quote is left open.
    pub(crate) fn split(&mut self, row: &str) -> Option<usize> {
        let mut rest = row.trim_start_matches('\u{feff}').trim_end_matches(' ').as_bytes();
        let (mut bytes, mut length) = (std::mem::take(&mut self.text).into_bytes(), 0);
        bytes.resize(rest.len() + 1, 0);
        self.reader.reset();
        self.ends.clear();
        let mut read = |input: &[u8]| {
            let (result, read, written) = self.reader.read_field(input, &mut bytes[length..]);
            length += written;
            self.ends.extend(matches!(result, ReadFieldResult::Field { .. }).then_some(length));
            (read, result != ReadFieldResult::InputEmpty)
        };
        // People put a space before a quote, which would then count as text.
        while let [first, others @ ..] = rest {
            rest = if *first == b' ' { others } else { &rest[read(rest).0..] };
        }
        let (_, is_closed) = read(&[self.delimiter]);
        bytes.truncate(length);
        self.text = String::from_utf8(bytes).expect("only ASCII was taken out");
        is_closed.then_some(self.ends.len())
    }

    /// A cell of the last row, trimmed and unquoted.
    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(trim(&self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| self.get(index))
    }
}
