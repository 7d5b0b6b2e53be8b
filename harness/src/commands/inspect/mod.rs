//! `gridweave inspect`.

mod report;
mod requests;
mod summary;

use std::io::Cursor;
use std::path::PathBuf;

use gridweave_core::{Cores, Site};

pub use self::report::LogReport;
use self::summary::Summary;
use super::context::{Context, Note};
use super::request::{Command, Outcome};
use crate::Error;
use crate::logs::{self, ReadOptions, Skipped};

/// Show what a log holds, and what was skipped and why
#[derive(Debug, clap::Args)]
pub struct Request {
    /// SWF, GWF, the output of sacct, PBS accounting (a file or a folder), a Batsim workload or CSV, plain or gzip; `-` is standard input
    #[arg(value_name = "FILE")]
    log: PathBuf,
    /// The size of the whole machine, for its offered load [default: chosen from the log]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Site::MAX_CORES.0)))]
    cores: Option<u32>,
    #[command(flatten)]
    read: ReadOptions,
}

impl Command for Request {
    const NAME: &str = "inspect";
    type Report = LogReport;

    fn execute(self, cx: &Context) -> Result<Outcome<LogReport>, Error> {
        let log = match cx.tables.get(&self.log).cloned() {
            Some(bytes) => {
                logs::read_from(&self.log.to_string_lossy(), Cursor::new(bytes), &self.read)?
            }
            None => logs::scan(&self.log, &self.read)?,
        };
        // A log without jobs is worth showing if some of its rows were understood.
        let log =
            if log.skipped().iter().all(Skipped::is_malformed) { log.with_jobs()? } else { log };
        let summary = Summary::of(&log, self.cores.map(Cores))?;
        let notes =
            Vec::from_iter(log.warnings().iter().map(|text| Note::Warning(text.to_string())));
        Ok(Outcome::new(LogReport { log, summary }).noting(notes))
    }
}
