//! `gridweave merge`.

use std::path::PathBuf;

use crate::Error;
use crate::cli::console::Format;
use crate::cli::flags::results::Presentation;
use crate::ranking::results::Results;
use crate::runs::grid::shards;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folders that `compare --shard I/N --out DIR` wrote, or the shards' files in them
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let results = Results::new(shards::merge(&args.shards)?);
    let files = args.presentation.files(&args.shards)?;
    args.presentation.present(&results, files, format)
}
