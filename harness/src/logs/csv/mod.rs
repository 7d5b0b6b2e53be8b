//! Job files: Gridweave's own, what `--jobs-out` and Batsim write, and public data sets.

mod columns;
mod guess;
mod instants;
mod meanings;
mod requests;

pub(super) use columns::{has_own_names, is_complete, is_partial};

pub(super) use guess::columns_to_try;

use gridweave_core::Span;

use super::clock::{in_order, is_unset, ran, span, waited};
use super::collector::{Collector, Entry};
use super::log::Kind;
use super::requirements::RequirementsId;
use super::skipped::Reason;
use crate::error::Error;
use crate::input::{Cells, Fault, Header, Row, Table, Text, header_key};
use columns::{
    COLUMNS, CORES, DEADLINE, END, ESTIMATE, ID, PARTITION, RUNTIME, SITE, START, SUBMIT, USER,
    WAIT, is_missing, is_no_limit,
};
use instants::Instants;

/// How many rows show what the columns hold.
const SAMPLE_LINES: usize = 500;

pub(super) fn read(text: Text, jobs: &mut Collector) -> Result<Kind, Error> {
    let mut header = match &jobs.options.columns[..] {
        [] => Header::find(text.sample(), &COLUMNS).ok_or_else(|| text.error("no header row"))?,
        names => Header::given(text.sample(), &COLUMNS, names),
    };
    columns::check(&header).map_err(|cause| text.error_at(header.line.max(1) as u64, cause))?;
    columns::near_misses(&header).for_each(|remark| jobs.remark(remark));
    let below = || text.sample().lines().skip(header.line).take(SAMPLE_LINES);
    let mut cells = Cells::new(header.delimiter);
    let row = |line| (cells.split(line)? > 1).then(|| cells.iter().map(String::from).collect());
    let rows: Vec<Vec<_>> = below().filter_map(row).collect();
    let are_quoted = below().next().is_some_and(|line| line.starts_with('"'));
    if has_row_names(&header, &rows, are_quoted) {
        if !are_quoted {
            jobs.remark(
                "each row has one value more than the header, so its first is taken for a row name, \
                 as R writes it",
            );
        }
        let cells = [&[String::new()], &header.cells[..]].concat();
        header = Header::new(header.line, header.delimiter, cells, &COLUMNS);
    }
    let mut instants = Instants::new(&mut header, &rows);
    meanings::settle(&mut header, &rows, &jobs.calendar)
        .into_iter()
        .for_each(|remark| jobs.remark(remark));
    let has_runtimes = header.positions[RUNTIME].is_some();
    let has_limits = header.positions[ESTIMATE]
        .is_some_and(|at| header_key(&header.cells[at]).starts_with("timelimit"));
    let has_requests = requests::ASKED.iter().any(|&column| header.positions[column].is_some());
    let names = header.cells.clone();
    let mut table = Table::below(text, &COLUMNS, header)?;
    table.notation.calendar = jobs.calendar.clone();
    while let Some(row) = table.next_row()? {
        if jobs.skip_totals(row.line(), row.first_cell())? {
            continue;
        }
        match entry(&row, [has_runtimes, has_limits], &mut instants, jobs) {
            Ok(Some(mut entry)) => {
                if has_requests {
                    entry.requirements = requests::requirements(&row, jobs);
                }
                entry.requirements = jobs.kept_columns.add(
                    entry.requirements,
                    &names,
                    |at| row.cell(at),
                    &mut jobs.requirements,
                );
                jobs.add(row.line(), entry)?;
            }
            Ok(None) => {
                jobs.skip(row.line(), Reason::StrayTime, Some("it starts in 1970".into()))?
            }
            Err(fault) => jobs.reject(row.line(), fault)?,
        }
    }
    if instants.look_like_day_numbers() {
        jobs.remark(
            "the submit times look like a spreadsheet's day numbers, but are read as seconds: if \
             they are dates, save them as dates",
        );
    }
    jobs.dated = instants.has_dates;
    jobs.metadata.is_job_file = true;
    Ok(Kind("CSV"))
}

/// R's `write.table` names or numbers the rows in a first column that has no header.
fn has_row_names(header: &Header, rows: &[Vec<String>], are_quoted: bool) -> bool {
    let width = header.cells.len();
    let mut names: Vec<_> = rows.iter().map(|row| &row[0]).collect();
    names.sort_unstable();
    names.dedup();
    header.line > 0
        && names.len() == rows.len()
        && rows
            .iter()
            .all(|row| row.len() == width + 1 && (are_quoted || row[0].parse::<u64>().is_ok()))
        && rows.iter().any(|row| !row[width].is_empty())
}

/// The row's job, or `None` if its runtime would rest on a start in 1970.
fn entry<'a>(
    row: &Row<'a>,
    [has_runtimes, has_limits]: [bool; 2],
    instants: &mut Instants,
    jobs: &mut Collector,
) -> Result<Option<Entry<'a>>, Fault> {
    let name = |column| row.text(column).unwrap_or_default();
    let duration = |column| match is_missing(row, column) {
        true => Ok(None),
        false => row.duration(column)?.map(span).transpose(),
    };
    row.check_width()?;
    let submit = instants.replayed(row, SUBMIT)?;
    let deadline = instants.replayed(row, DEADLINE)?.map(|stamp| stamp.earlier);
    let runtime = duration(RUNTIME)?;
    // Beside a runtime they tell only the wait, which is not worth a job.
    let recorded = |column| match row.text(column).map(|_| instants.recorded(row, column)) {
        Some(Err(_)) if has_runtimes => Ok(None),
        stamp => stamp.unwrap_or(Ok(None)),
    };
    let [submit, mut start, end] = in_order([submit, recorded(START)?, recorded(END)?], runtime);
    if start.take_if(|start| submit.is_some_and(|submit| is_unset(*start, submit))).is_some() {
        if runtime.is_none() {
            return Ok(None);
        }
        jobs.doubt(row.line(), "a job starts in 1970, so its wait is not known");
    }
    let mut runtime = if runtime.is_some() { runtime } else { ran(start, end)? };
    let wait = duration(WAIT)?.or(waited(submit, start));
    let second = Span::from_secs(1);
    // In some data sets a `duration` runs from the submission to the end.
    if let (Some(all), Some(wait), Some(whole)) = (waited(submit, end), wait, runtime)
        && wait > second + second
        && wait <= all
        && (all - whole).max(whole - all) < second
    {
        jobs.remark("some durations run from submission to end: such a job's runtime is taken from its start");
        runtime = Some(all - wait);
    }
    if deadline.is_some() && deadline < submit {
        jobs.remark(
            "some deadlines are before the submit time: a deadline is an instant, not a duration",
        );
    }
    let estimate = match duration(ESTIMATE) {
        _ if is_no_limit(name(ESTIMATE)) => None,
        // Sites have words of their own in a `time_limit`, which are not worth a job.
        Err(fault) if has_limits => {
            jobs.leave_out(row.line(), COLUMNS[ESTIMATE].name, &fault);
            None
        }
        estimate => estimate?,
    };
    let site = name(SITE);
    Ok(Some(Entry {
        id: name(ID),
        submit,
        runtime,
        cores: row.count(CORES)?,
        estimate,
        wait,
        site,
        partition: row.text(PARTITION).unwrap_or(site),
        user: name(USER),
        requirements: RequirementsId::default(),
        conditions: requests::conditions(row, deadline),
    }))
}
