//! Batch logs: SWF, GWF, Slurm's `sacct`, Batsim workloads and Gridweave's own CSV.
//!
//! The format is found from the content. Every row becomes a job or is counted under the reason
//! for which it was skipped.
//!
//! ```
//! use gridweave_harness::logs::{self, ReadOptions};
//!
//! let text = "job_id,submit,runtime,cores\na,0,1h,4\nb,60,,8\n";
//! let log = logs::read_from("jobs.csv", text.as_bytes(), &ReadOptions::default())?;
//! assert_eq!(log.job(0).runtime().as_secs_f64(), 3600.0);
//! assert_eq!(log.skipped()[0].reason(), "no_runtime");
//! # Ok::<(), gridweave_harness::Error>(())
//! ```

mod archive;
mod batsim;
mod collector;
mod csv;
mod fields;
mod job;
mod json;
mod log;
mod names;
mod options;
mod record;
mod sacct;
mod skipped;

use std::io::Read;
use std::path::Path;

pub use crate::input::DateOrder;
pub use job::LogJob;
pub use log::{Kind, Log, LogSite};
pub use options::{ReadOptions, SiteBy};
pub use skipped::Skipped;

use crate::Error;
use crate::input::{Text, decode, quoted};
use collector::Collector;

/// Reads a log, plain or packed with gzip. The path `-` is standard input.
///
/// A log without a single job is an error. Nothing is printed: see [`Log::warnings`].
pub fn read(path: &Path, options: &ReadOptions) -> Result<Log, Error> {
    scan(Text::open(path)?, options)?.with_jobs()
}

/// Like [`read`], from any source. Messages call it `name`.
pub fn read_from(
    name: &str,
    source: impl Read + 'static,
    options: &ReadOptions,
) -> Result<Log, Error> {
    scan(Text::new(name, source)?, options)?.with_jobs()
}

/// Reads a log that may turn out to hold no job.
pub(crate) fn scan(text: Text, options: &ReadOptions) -> Result<Log, Error> {
    let mut jobs = Collector::new(text.name(), options)?;
    let kind = match detect(&text, options)? {
        Reader::Json => json::read(text, &mut jobs)?,
        Reader::Csv => csv::read(text, &mut jobs)?,
        Reader::Archive(shape) => archive::read(text, shape, &mut jobs)?,
        Reader::Sacct(start) => sacct::read(text, start, &mut jobs)?,
    };
    jobs.finish(kind)
}

enum Reader {
    Json,
    Csv,
    Archive(archive::Shape),
    Sacct(sacct::Start),
}

/// Tells the format from the first lines. A header that falls short still picks its reader, which
/// then says what is missing.
fn detect(text: &Text, options: &ReadOptions) -> Result<Reader, Error> {
    const LINES: usize = 200;
    if json::opens(text.ahead()) {
        return Ok(Reader::Json);
    }
    if !options.columns.is_empty() {
        return Ok(match csv::likeness(&options.columns.join(",")) {
            csv::Likeness::Full => Reader::Csv,
            _ => Reader::Sacct(sacct::Start::named(&options.columns, text, options)),
        });
    }
    let lines = || text.ahead().split(|&byte| byte == b'\n');
    let head: Vec<_> = lines().take(LINES).map(decode).collect();
    // Rows of numbers and the comments of SWF cannot be a header.
    let titles = head.iter().filter(|line| line.contains(char::is_alphabetic));
    let titles: Vec<&str> = titles.filter(|line| !line.starts_with("; ")).map(|l| &**l).collect();
    let likeness = csv::likeness(&titles.join("\n"));
    let sacct = sacct::Start::at_header(&head, options);
    Ok(match (likeness, sacct) {
        (csv::Likeness::Full, _) => Reader::Csv,
        (_, Some(start)) if start.is_complete() => Reader::Sacct(start),
        (likeness, sacct) => {
            if let Some(shape) = archive::Shape::of(lines()) {
                Reader::Archive(shape)
            } else if let Some(start) = sacct::Start::xdmod(text, options) {
                Reader::Sacct(start)
            } else if let Some(start) = sacct.filter(sacct::Start::is_distinctive) {
                Reader::Sacct(start)
            } else if likeness == csv::Likeness::Partial {
                Reader::Csv
            } else {
                return Err(unknown_format(text, lines().map(decode)));
            }
        }
    })
}

fn unknown_format(text: &Text, lines: impl Iterator<Item = impl AsRef<str>>) -> Error {
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim().starts_with([';', '#']);
    let Some((index, line)) = lines.enumerate().find(|(_, line)| is_content(line.as_ref())) else {
        return text.error("the file holds only comments: check the export that made it");
    };
    let cause = format!(
        "{} starts no known kind of log. Gridweave reads SWF (18 numbers a row), GWF, Batsim's \
         JSON, CSV with the header `job_id,submit,runtime,cores`, and the output of `{}`. If the \
         file has no header, name its columns with `--columns`",
        quoted(line.as_ref().trim()),
        sacct::COMMAND
    );
    text.error_at(index as u64 + 1, cause)
}
