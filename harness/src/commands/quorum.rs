//! `gridweave quorum`.

use crate::Error;
use crate::output::Format;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn execute(_args: Args, _format: Format) -> Result<(), Error> {
    Err(Error::failure("`quorum` is not built yet"))
}
