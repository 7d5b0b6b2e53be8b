//! `gridweave inspect`.

mod requests;
mod summary;
mod view;

use std::path::PathBuf;

use gridweave_core::{Cores, Site};

use crate::Error;
use crate::cli::console::{self, Format};
use crate::logs::{self, ReadOptions, Skipped};
use summary::Summary;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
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

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let log = logs::scan(&args.log, &args.read)?;
    // A log without jobs is worth showing if some of its rows were understood.
    let log = if log.skipped().iter().all(Skipped::is_malformed) { log.with_jobs()? } else { log };
    let summary = Summary::of(&log, args.cores.map(Cores))?;
    match format {
        Format::Table => console::print(view::page(&summary))?,
        Format::Json => console::print_json(&summary)?,
        Format::Csv => console::print_table(&view::site_records(&summary), format)?,
    }
    log.warnings().iter().for_each(console::warn);
    Ok(())
}
