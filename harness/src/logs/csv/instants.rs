//! How a job file writes its instants.

use std::ops::Range;

use gridweave_core::Span;

use super::columns::{COLUMNS, DEADLINE, END, START, SUBMIT, is_missing};
use crate::input::{Fault, Header, Moment, Notation, Row};
use crate::logs::clock::{Stamp, UNIX_TIME};

/// What a spreadsheet calls the days from 1990 to 2050.
const DAY_NUMBERS: Range<f64> = 32_874.0..54_789.0;
/// The Unix times from 1985 to 2128.
const UNIX_SECONDS: Range<f64> = 5e8..5e9;

/// Reads instants, and sees to it that all count from one zero.
#[derive(Default)]
pub(super) struct Instants {
    /// For each column, whether its digits are dates, as in `20240131`.
    is_compact: [bool; COLUMNS.len()],
    pub(super) has_dates: bool,
    has_offsets: bool,
    has_fractions: bool,
    has_other_than_day_numbers: bool,
}

impl Instants {
    /// Gives a unit to each column whose first `rows` are Unix times in parts of a second.
    pub(super) fn new(header: &mut Header, rows: &[Vec<String>]) -> Self {
        let mut is_compact = [false; _];
        for column in [SUBMIT, START, END, DEADLINE] {
            let Some(at) = header.positions[column].filter(|_| header.units[column].is_empty())
            else {
                continue;
            };
            let cells = || rows.iter().filter_map(|row| row.get(at)).map(String::as_str);
            let numbers =
                || cells().filter_map(|cell| cell.parse::<f64>().ok()).filter(|&n| n > 0.0);
            let count = numbers().count();
            is_compact[column] =
                count > 0 && cells().filter_map(spelled_out).count() >= count - count / 20;
            for (unit, parts) in [("ms", 1e3), ("us", 1e6), ("ns", 1e9)] {
                if 2 * numbers().filter(|number| UNIX_SECONDS.contains(&(number / parts))).count()
                    > count
                {
                    header.units[column] = unit.into();
                }
            }
        }
        Self { is_compact, ..Self::default() }
    }

    /// The instant in a column that says only how the job really ran.
    pub(super) fn recorded(&self, row: &Row<'_>, column: usize) -> Result<Option<Stamp>, Fault> {
        self.moment(row, column)?.map(Stamp::of).transpose()
    }

    /// The instant in a column that the replay goes by.
    pub(super) fn replayed(
        &mut self,
        row: &Row<'_>,
        column: usize,
    ) -> Result<Option<Stamp>, Fault> {
        let Some(moment) = self.moment(row, column)? else { return Ok(None) };
        let stamp = Stamp::of(moment)?;
        self.note(moment, stamp.earlier);
        if self.has_dates && self.has_offsets {
            let cause = "some times are dates and some count from the file's start: write all \
                         submit times and deadlines in one way";
            return Err(Fault::Ambiguous(cause.into()));
        }
        Ok(Some(stamp))
    }

    pub(super) fn look_like_day_numbers(&self) -> bool {
        self.has_fractions && !self.has_other_than_day_numbers
    }

    fn moment(&self, row: &Row<'_>, column: usize) -> Result<Option<Moment>, Fault> {
        if is_missing(row, column) {
            return Ok(None);
        }
        if !self.is_compact[column] {
            return row.moment(column);
        }
        row.value(column, |notation: &Notation, text| match spelled_out(text) {
            Some(date) => notation.moment(&date, 1.0),
            None => Err(Fault::Bad("the other rows have dates such as `20240131`".into())),
        })
    }

    fn note(&mut self, moment: Moment, time: Span) {
        self.has_fractions |= !time.as_micros().is_multiple_of(1_000_000);
        self.has_other_than_day_numbers |= !DAY_NUMBERS.contains(&time.as_secs_f64());
        match moment {
            Moment::Date(..) => self.has_dates = true,
            Moment::After(_) => self.has_offsets |= time <= UNIX_TIME,
        }
    }
}

/// A date from 1990 to 2069 such as `20240131`, `202401312005` or `20240131200500`, in ISO 8601.
fn spelled_out(digits: &str) -> Option<String> {
    let is_compact =
        matches!(digits.len(), 8 | 12 | 14) && digits.bytes().all(|b| b.is_ascii_digit());
    let whole = is_compact.then(|| format!("{digits:0<14}"))?;
    let date = jiff::civil::DateTime::strptime("%Y%m%d%H%M%S", whole).ok()?;
    (1990..2070).contains(&date.year()).then(|| date.to_string())
}
