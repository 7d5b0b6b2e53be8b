//! Gridweave's own job file. The other names of its columns let it read what `--jobs-out` writes.

use std::ops::Range;

use gridweave_core::Span;

use super::Kind;
use super::collector::{Collector, Entry, UNIX_TIME, instant, span};
use super::record::Extras;
use crate::Error;
use crate::input::{Column, Fault, Moment, Row, Table, Text, quoted};

const ID: usize = 0;
const SUBMIT: usize = 1;
const RUNTIME: usize = 2;
const CORES: usize = 3;
const ESTIMATE: usize = 4;
const WAIT: usize = 5;
const SITE: usize = 6;
const PARTITION: usize = 7;
const USER: usize = 8;
const DEADLINE: usize = 9;
const SERVICE: usize = 10;
const TAGS: usize = 11;
const LOCKS: usize = 12;

const COLUMNS: [Column; 13] = [
    Column::optional("job_id").or(&["id", "job"]),
    Column::required("submit").or(&["submit_time", "submission_time", "submit_s", "submitted"]),
    Column::required("runtime").or(&["execution_time", "runtime_s", "duration"]),
    Column::required("cores").or(&["requested_number_of_resources", "cpus"]),
    Column::optional("estimate").or(&["requested_time", "estimate_s", "walltime"]),
    Column::optional("wait").or(&["waiting_time", "wait_s"]),
    Column::optional("home_site").or(&["site", "cluster"]),
    Column::optional("partition"),
    Column::optional("user"),
    Column::optional("deadline"),
    Column::optional("service"),
    Column::optional("tags"),
    Column::optional("locks"),
];

/// How much some lines look like the top of a job file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    None,
    Partial,
    Full,
}

pub(super) fn likeness(lines: &str) -> Likeness {
    match Table::required_in(lines, &COLUMNS) {
        0 => Likeness::None,
        1 | 2 => Likeness::Partial,
        _ => Likeness::Full,
    }
}

pub(super) fn read(text: Text, jobs: &mut Collector<'_>) -> Result<Kind, Error> {
    let mut table = match &jobs.options.columns[..] {
        [] => Table::new(text, &COLUMNS)?,
        names => Table::headless(text, &COLUMNS, names)?,
    };
    jobs.set_calendar(table.notation_mut());
    for (cell, meant) in table.near_misses() {
        jobs.remark(format!("the column {} is not used: did you mean `{meant}`?", quoted(&cell)));
    }
    let mut clock = Clock::default();
    while let Some(row) = table.next_row()? {
        if jobs.skip_totals(row.line(), row.first_cell())? {
            continue;
        }
        match entry(&row, &mut clock) {
            Ok(entry) => {
                let deadline = entry.extras.as_ref().and_then(|extras| extras.deadline);
                if deadline.is_some() && deadline < entry.submit {
                    jobs.remark("some deadlines are before the submit time: a deadline is an instant, not a duration");
                }
                jobs.add(row.line(), entry)?;
            }
            Err(fault) => jobs.reject(row.line(), fault)?,
        }
    }
    if clock.has_fractions && !clock.has_other_than_day_numbers {
        jobs.remark(
            "the submit times look like a spreadsheet's day numbers, but are read as seconds: if \
             they are dates, save them as dates",
        );
    }
    jobs.dated = clock.has_dates;
    Ok(Kind::Csv)
}

fn entry<'a>(row: &Row<'a>, clock: &mut Clock) -> Result<Entry<'a>, Fault> {
    let name = |column| row.text(column).unwrap_or_default().as_bytes();
    let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
    let list = |column| {
        let words = row.text(column).unwrap_or_default().split(is_separator);
        words.filter(|word| !word.is_empty()).map(String::from).collect()
    };
    // Files made from an archive's log keep its -1 for a missing value.
    let is_missing = |column| matches!(row.text(column), Some("-1" | "-1.0"));
    let duration = |column| match is_missing(column) {
        true => Ok(None),
        false => row.duration(column)?.map(span).transpose(),
    };
    let mut time = |column| match is_missing(column) {
        true => Ok(None),
        false => row.moment(column)?.map(|moment| clock.read(moment)).transpose(),
    };
    row.check_width()?;
    let (submit, deadline) = (time(SUBMIT)?, time(DEADLINE)?);
    let service = row.text(SERVICE).map(String::from);
    Ok(Entry {
        id: name(ID),
        submit,
        runtime: duration(RUNTIME)?,
        cores: row.count(CORES)?,
        estimate: duration(ESTIMATE)?,
        wait: duration(WAIT)?,
        site: name(SITE),
        partition: row.text(PARTITION).map_or(name(SITE), str::as_bytes),
        user: name(USER),
        extras: Extras { deadline, service, tags: list(TAGS), locks: list(LOCKS) }.if_any(),
    })
}

/// Sees to it that all instants of a file count from one zero.
#[derive(Default)]
struct Clock {
    has_dates: bool,
    has_offsets: bool,
    has_fractions: bool,
    has_other_than_day_numbers: bool,
}

impl Clock {
    fn read(&mut self, moment: Moment) -> Result<Span, Fault> {
        /// What a spreadsheet calls the days from 1990 to 2050.
        const DAY_NUMBERS: Range<f64> = 32_874.0..54_789.0;
        let time = instant(moment)?;
        self.has_fractions |= !time.as_micros().is_multiple_of(1_000_000);
        self.has_other_than_day_numbers |= !DAY_NUMBERS.contains(&time.as_secs_f64());
        match moment {
            Moment::Date(_) => self.has_dates = true,
            Moment::After(_) => self.has_offsets |= time <= UNIX_TIME,
        }
        if self.has_dates && self.has_offsets {
            let cause = "some times are dates and some count from the file's start: write all \
                         submit times and deadlines in one way";
            return Err(Fault::Ambiguous(cause.into()));
        }
        Ok(time)
    }
}
