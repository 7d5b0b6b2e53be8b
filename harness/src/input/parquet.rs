//! A Parquet table as CSV, so that one reader knows the names and the units of columns.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::basic::{Compression, ConvertedType, LogicalType, Repetition, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::arrow_schema;
use super::wording::quoted;

/// How a file starts: its name, and then the header of a page or the schema.
pub(super) const MARK: &[u8] = b"PAR1\x15";
const MAX_COLUMNS: usize = 10_000;
/// The most that one column of one row group may unpack to.
const MAX_CHUNK: i64 = 512 << 20;

/// The header and the rows. Columns of lists and other nested values are left out.
pub(super) fn as_csv(file: File, most_rows: u64) -> io::Result<impl Read + use<>> {
    let reader = guarded(|| SerializedFileReader::new(file))?;
    check(reader.metadata(), most_rows).map_err(io::Error::other)?;
    let about = reader.metadata().file_metadata();
    let noted =
        about.key_value_metadata().into_iter().flatten().find(|pair| pair.key == arrow_schema::KEY);
    let durations =
        noted.and_then(|pair| arrow_schema::durations(pair.value.as_ref()?, MAX_COLUMNS));
    let flat = Vec::from_iter(
        about.schema().get_fields().iter().filter(|column| is_flat(column)).cloned(),
    );
    if flat.is_empty() {
        return Err(io::Error::other("this Parquet file has no column of plain values"));
    }
    let meanings = flat
        .iter()
        .map(|column| Meaning::of(column, durations.as_deref().unwrap_or_default()))
        .collect();
    let line = Cursor::new(csv_line(flat.iter().map(|column| column.name().to_owned())));
    let wanted = Type::group_type_builder(about.schema().name()).with_fields(flat).build();
    let rows = guarded(|| RowIter::from_file_into(Box::new(reader)).project(Some(wanted?)))?;
    Ok(Rows { rows, meanings, line })
}

/// Refuses what is beyond a limit, or packed in a way that is not read.
fn check(file: &ParquetMetaData, most_rows: u64) -> Result<(), String> {
    let rows = file
        .row_groups()
        .iter()
        .fold(0_u64, |all, group| all.saturating_add(group.num_rows() as u64));
    if rows > most_rows {
        return Err(format!("its {rows} rows are beyond the limit of {most_rows} for its size"));
    } else if file.file_metadata().schema_descr().num_columns() > MAX_COLUMNS {
        return Err("it has more than the limit of 10,000 columns".into());
    }
    let chunks = file.row_groups().iter().flat_map(|group| group.columns());
    for chunk in chunks.filter(|chunk| chunk.column_path().parts().len() == 1) {
        let name = || quoted(chunk.column_descr().name());
        if chunk.uncompressed_size() > MAX_CHUNK {
            return Err(format!(
                "{} is beyond the limit of 512 MiB in one row group: save it with smaller ones",
                name()
            ));
        }
        use Compression::{GZIP, SNAPPY, UNCOMPRESSED, ZSTD};
        if !matches!(chunk.compression(), UNCOMPRESSED | SNAPPY | GZIP(_) | ZSTD(_)) {
            return Err(format!(
                "{} is packed with {}: save it with Snappy, Zstandard or gzip",
                name(),
                chunk.compression()
            ));
        }
    }
    Ok(())
}

fn is_flat(column: &TypePtr) -> bool {
    let about = column.get_basic_info();
    column.is_primitive()
        && about.repetition() != Repetition::REPEATED
        && about.converted_type() != ConvertedType::INTERVAL
}

/// Runs a call of the library, which panics on some damaged files.
fn guarded<T>(call: impl FnOnce() -> Result<T, ParquetError>) -> io::Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => format!(" ({})", quoted(&error.to_string())),
        Err(_) => String::new(),
    };
    Err(io::Error::other(format!(
        "the Parquet file is cut off or damaged{cause}: copy or download it again"
    )))
}

/// What the integers of a column count.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    /// With how many make a second.
    Duration(f64),
    /// With the nanoseconds in each, and whether they are UTC and not a local clock's.
    Instant(i128, bool),
}

impl Meaning {
    fn of(column: &Type, durations: &[(String, f64)]) -> Self {
        if let Some(LogicalType::Timestamp(stamp)) = column.get_basic_info().logical_type_ref() {
            let nanos = match stamp.unit {
                TimeUnit::MILLIS => 1_000_000,
                TimeUnit::MICROS => 1_000,
                TimeUnit::NANOS => 1,
            };
            return Self::Instant(nanos, stamp.is_adjusted_to_u_t_c);
        }
        let duration = durations.iter().find(|(name, _)| name == column.name());
        duration.map_or(Self::Plain, |&(_, parts)| Self::Duration(parts))
    }

    fn spell(self, value: Field) -> String {
        use Field::{Long, TimestampMicros, TimestampMillis};
        match (value, self) {
            (
                Long(count) | TimestampMillis(count) | TimestampMicros(count),
                Self::Instant(nanos, is_utc),
            ) => date(i128::from(count) * nanos, is_utc),
            // Spark and older writers have no logical type.
            (TimestampMillis(count), _) => date(i128::from(count) * 1_000_000, true),
            (TimestampMicros(count), _) => date(i128::from(count) * 1_000, true),
            (Field::Date(days), _) => date(i128::from(days) * 86_400_000_000_000, false),
            (Long(count), Self::Duration(parts)) => (count as f64 / parts).to_string(),
            (Field::Null, _) => String::new(),
            (Field::Str(text), _) => text,
            (Field::Bytes(bytes), _) => String::from_utf8_lossy(bytes.data()).into(),
            (Field::Float(number), _) => number.to_string(),
            (Field::Double(number), _) => number.to_string(),
            // It is written with a point even if it has no decimals.
            (decimal @ Field::Decimal(_), _) => decimal.to_string().trim_end_matches('.').into(),
            (other, _) => other.to_string(),
        }
    }
}

fn date(nanos: i128, is_utc: bool) -> String {
    match Timestamp::from_nanosecond(nanos) {
        Ok(time) if is_utc => time.to_string(),
        Ok(time) => Offset::UTC.to_datetime(time).to_string(),
        Err(_) => "out of range".into(),
    }
}

/// Each row stays on one line, so that a message's line tells the row.
fn csv_line(cells: impl Iterator<Item = String>) -> Vec<u8> {
    let plain = |cell: String| match cell.contains([',', '"', '\n', '\r']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"").replace(['\n', '\r'], " ")),
        false => cell,
    };
    (Vec::from_iter(cells.map(plain)).join(",") + "\n").into_bytes()
}

struct Rows {
    rows: RowIter<'static>,
    meanings: Vec<Meaning>,
    line: Cursor<Vec<u8>>,
}

impl Read for Rows {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            self.line = Cursor::new(guarded(|| {
                let Some(row) = self.rows.next().transpose()? else { return Ok(Vec::new()) };
                let values = row.into_columns().into_iter().zip(&self.meanings);
                Ok(csv_line(values.map(|((_, value), meaning)| meaning.spell(value))))
            })?);
        }
        self.line.read(into)
    }
}
