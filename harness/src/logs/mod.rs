//! Batch logs: SWF, GWF, Slurm's `sacct`, PBS accounting, Batsim workloads and Gridweave's own CSV.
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

mod anonymous;
mod archive;
mod clock;
mod collector;
mod conditions;
mod csv;
mod fields;
mod finish;
mod formats;
mod jobs;
mod json;
mod kept_columns;
mod lines;
mod log;
mod names;
mod options;
mod outliers;
mod overlaps;
mod pbs;
mod record;
mod requirements;
mod reruns;
mod sacct;
mod site;
mod skipped;

use std::io::Read;
use std::path::Path;

pub use crate::input::DateOrder;
pub(crate) use anonymous::tell_users_apart;
pub use jobs::LogJob;
pub use log::{Kind, Log};
pub use options::{ReadOptions, SiteBy};
pub(crate) use overlaps::count_once;
pub(crate) use reruns::join_reruns;
pub(crate) use sacct::is_called;
pub use site::LogSite;
pub use skipped::Skipped;

use crate::error::Error;
use crate::input::Text;
use crate::output::printable;
use collector::Collector;

/// Reads a log, plain or packed with gzip, or a folder of PBS's daily files. The path `-` is
/// standard input.
///
/// A log without a single job is an error. Nothing is printed: see [`Log::warnings`].
pub fn read(path: &Path, options: &ReadOptions) -> Result<Log, Error> {
    scan(path, options)?.with_jobs()
}

/// Like [`read`], from any source. Messages call it `name`.
pub fn read_from(
    name: &str,
    source: impl Read + 'static,
    options: &ReadOptions,
) -> Result<Log, Error> {
    scan_text(Text::new(name, source, options.encoding.as_deref())?, options)?.with_jobs()
}

/// Reads a log that may turn out to hold no job.
pub(crate) fn scan(path: &Path, options: &ReadOptions) -> Result<Log, Error> {
    if path == Path::new("-") || !path.is_dir() {
        return scan_text(Text::open_as(path, options.encoding.as_deref())?, options);
    }
    let mut jobs = Collector::new(&printable(&path.display().to_string()), options)?;
    let kind = pbs::read_folder(path, &mut jobs)?;
    jobs.finish(kind)
}

fn scan_text(text: Text, options: &ReadOptions) -> Result<Log, Error> {
    let text = text.with_content()?;
    let mut jobs = Collector::new(text.name(), options)?;
    let kind = formats::reader(&text, options)?(text, &mut jobs)?;
    jobs.finish(kind)
}
