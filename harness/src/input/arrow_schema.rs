//! Which columns of a Parquet file are durations.
//!
//! Parquet has no such type. pandas and polars store plain integers, and note their unit in an Arrow
//! schema: a FlatBuffers `Message`, as Arrow's `Message.fbs` and `Schema.fbs` define it. Arrow's own
//! reader would take longer to build than all the rest of the program.

use base64::prelude::{BASE64_STANDARD, Engine};

/// The key of the schema in the file's metadata.
pub(super) const KEY: &str = "ARROW:schema";
/// The tag of `Duration` in the union `Type`.
const DURATION: u8 = 18;

/// The name of each duration among the first `most` columns, and how many of its units make a second.
pub(super) fn durations(encoded: &str, most: usize) -> Option<Vec<(String, f64)>> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    // A mark and a length come first.
    let buffer = Buffer(bytes.get(8..)?);
    let schema = buffer.child(buffer.follow(0)?, 2)?;
    let fields = buffer.child(schema, 1)?;
    let duration = |index: usize| {
        let field = buffer.follow(fields + 4 + 4 * index)?;
        buffer.read(buffer.slot(field, 2)?).filter(|&tag| tag == [DURATION])?;
        let name = buffer.child(field, 0)?;
        let name = buffer.0.get(name + 4..)?.get(..buffer.length(name)?.min(1024))?;
        // Seconds, milliseconds, microseconds or nanoseconds. The second is the default.
        let [unit] =
            buffer.slot(buffer.child(field, 3)?, 0).map_or(Some([1]), |at| buffer.read(at))?;
        Some((String::from_utf8_lossy(name).into(), *[1.0, 1e3, 1e6, 1e9].get(usize::from(unit))?))
    };
    Some((0..buffer.length(fields)?.min(most)).filter_map(duration).collect())
}

struct Buffer<'a>(&'a [u8]);

impl Buffer<'_> {
    fn read<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.0.get(at..)?.first_chunk().copied()
    }

    fn length(&self, at: usize) -> Option<usize> {
        u32::from_le_bytes(self.read(at)?).try_into().ok()
    }

    fn follow(&self, at: usize) -> Option<usize> {
        at.checked_add(self.length(at)?)
    }

    /// Where a field of a table is, unless it has its default.
    fn slot(&self, table: usize, index: usize) -> Option<usize> {
        let layout = table.checked_add_signed(-(i32::from_le_bytes(self.read(table)?) as isize))?;
        let short = |at| self.read(layout + at).map(u16::from_le_bytes).map(usize::from);
        let entry = Some(4 + 2 * index).filter(|&entry| Some(entry) < short(0))?;
        short(entry).filter(|&offset| offset > 0).map(|offset| table + offset)
    }

    fn child(&self, table: usize, index: usize) -> Option<usize> {
        self.follow(self.slot(table, index)?)
    }
}
