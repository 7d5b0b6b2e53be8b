//! Telling the format of a log from its first lines.

use super::csv::Likeness;
use super::options::ReadOptions;
use super::{archive, csv, json, pbs, sacct};
use crate::error::Error;
use crate::input::{Text, quoted};

/// How many lines are looked at.
const LINES: usize = 200;

pub(super) enum Reader {
    Json,
    Csv,
    Archive(archive::Shape),
    Sacct(sacct::Start),
    Pbs,
}

/// A header that falls short still picks its reader, which then says what is missing.
pub(super) fn reader(text: &Text, options: &ReadOptions) -> Result<Reader, Error> {
    let sample = text.sample();
    if sample.matches('\0').count() > 16 + sample.len() / 4 {
        return Err(text.error("this is not text in UTF-8: unpack it, or name its `--encoding`"));
    }
    let head: Vec<_> = sample.lines().take(LINES).collect();
    if let Some(system) = head.iter().take(20).find_map(|line| other_system(line)) {
        return Err(text.error(format!(
            "this is a log of {system}, which Gridweave does not read. Convert it to SWF, or to CSV \
             with the header `job_id,submit,runtime,cores`"
        )));
    }
    if json::opens(sample) {
        return Ok(Reader::Json);
    }
    if pbs::is_log(sample) {
        return Ok(Reader::Pbs);
    }
    let (likeness, sacct) = if options.columns.is_empty() {
        // Rows of numbers and the comments of SWF cannot be a header.
        let is_title = |line: &&str| line.contains(char::is_alphabetic) && !line.starts_with("; ");
        let titles: Vec<_> = head.iter().copied().filter(is_title).collect();
        (csv::likeness(&titles.join("\n")), sacct::Start::at_header(&head, options))
    } else {
        let start = sacct::Start::named(&options.columns, text, options);
        (csv::likeness(&options.columns.join(",")), Some(start))
    };
    Ok(match (likeness, sacct) {
        (Likeness::Own, _) => Reader::Csv,
        (Likeness::Full, Some(start)) if start.has_other_clock(&head) => Reader::Csv,
        (_, Some(start)) if start.is_complete() => Reader::Sacct(start),
        (Likeness::Full, _) if !options.columns.is_empty() => Reader::Csv,
        (Likeness::Partial, Some(start))
            if !options.columns.is_empty() && !start.is_distinctive() =>
        {
            Reader::Csv
        }
        (_, Some(start)) if !options.columns.is_empty() => Reader::Sacct(start),
        (likeness, sacct) => {
            if let Some(shape) = archive::Shape::of(sample.lines()) {
                Reader::Archive(shape)
            } else if likeness == Likeness::Full {
                Reader::Csv
            } else if let Some(start) = sacct::Start::xdmod(text, options) {
                Reader::Sacct(start)
            } else if let Some(start) = sacct.filter(sacct::Start::is_distinctive) {
                Reader::Sacct(start)
            } else if likeness == Likeness::Partial {
                Reader::Csv
            } else {
                return Err(unknown_format(text));
            }
        }
    })
}

/// The batch system that writes such a line, if it is one whose logs are not read.
fn other_system(line: &str) -> Option<&'static str> {
    // Grid Engine's `accounting` has 43 or more fields, of which the ninth is the submit time.
    let is_accounting = line.matches(':').count() >= 42
        && line
            .split(':')
            .skip(5)
            .take(6)
            .enumerate()
            .all(|(at, field)| at == 1 || field.parse::<i64>().is_ok());
    let is_qacct = line.strip_prefix("qname  ").is_some_and(|rest| !rest.trim().contains(' '));
    let is_json =
        line.starts_with('{') && line.contains("\"job_number\"") && line.contains("\"qname\"");
    let is_lsf = ["\"JOB_", "\"EVENT_ADRSV", "\"MBD_START\"", "\"LOG_SWITCH\""]
        .iter()
        .any(|event| line.starts_with(event))
        && line.split(' ').nth(2).is_some_and(|time| time.parse::<u64>().is_ok());
    if is_accounting || is_qacct || is_json {
        Some("Grid Engine")
    } else {
        (is_lsf || line.starts_with("Accounting information about jobs that are")).then_some("LSF")
    }
}

fn unknown_format(text: &Text) -> Error {
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim().starts_with([';', '#']);
    let Some((number, line)) = (1..).zip(text.sample().lines()).find(|(_, line)| is_content(line))
    else {
        return text.error("the file holds only comments: check the export that made it");
    };
    let cause = format!(
        "{} starts no known kind of log. Gridweave reads SWF (18 numbers a row), GWF, PBS's \
         accounting, Batsim's JSON, CSV with the header `job_id,submit,runtime,cores`, and the \
         output of `{}`. If the file has no header, or other names in it, name its columns in \
         order, as in `--columns job_id,submit,runtime,cores`",
        quoted(line.trim()),
        sacct::COMMAND
    );
    text.error_at(number, cause)
}
