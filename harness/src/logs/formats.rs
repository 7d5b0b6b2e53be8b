//! The formats of logs, and how each is told from a file's first lines.

use super::collector::Collector;
use super::log::Kind;
use super::options::ReadOptions;
use super::{archive, csv, json, pbs, sacct};
use crate::error::Error;
use crate::input::{Text, quoted};

/// Whether a file that starts with this text is in a format.
type Test = fn(&str, &ReadOptions) -> bool;
/// Hands a file's rows to the collector, and tells its format.
type Reader = fn(Text, &mut Collector) -> Result<Kind, Error>;

/// The first test that holds picks the reader.
const FORMATS: &[(Test, Reader)] = &[
    (json::is_log, json::read),
    (pbs::is_log, pbs::read),
    (csv::has_own_names, csv::read),
    (sacct::is_complete, sacct::read),
    (archive::is_log, archive::read),
    (csv::is_complete, csv::read),
    // A header that falls short still picks its reader, which then says what is missing.
    (sacct::is_distinctive, sacct::read),
    (csv::is_partial, csv::read),
    (|_, options| !options.columns.is_empty(), sacct::read),
];

pub(super) fn reader(text: &Text, options: &ReadOptions) -> Result<Reader, Error> {
    let sample = text.sample();
    if sample.matches('\0').count() > 16 + sample.len() / 4 {
        return Err(text.error("this is not text in UTF-8: unpack it, or name its `--encoding`"));
    }
    if let Some(system) = sample.lines().take(20).find_map(other_system) {
        return Err(text.error(format!(
            "this is a log of {system}, which Gridweave does not read. Convert it to SWF, or to CSV \
             with the header `job_id,submit,runtime,cores`"
        )));
    }
    let format = FORMATS.iter().find(|(test, _)| test(sample, options));
    format.map(|&(_, reader)| reader).ok_or_else(|| unknown_format(text))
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
    if let Some(columns) = csv::columns_to_try(text.sample()) {
        let cause = format!(
            "{} starts no known kind of log. Going by its values, try `--columns {columns}`, and \
             check that each name is at its column",
            quoted(line.trim())
        );
        return text.error_at(number, cause);
    }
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
