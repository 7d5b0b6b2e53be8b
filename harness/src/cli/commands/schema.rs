//! `gridweave schema`.

use crate::cli::console::{self, Format};
use crate::{Error, scenario};

#[derive(Debug, clap::Args)]
#[command(after_help = "Save it as scenario.schema.json, and begin a scenario with the line\n  \
                        #:schema scenario.schema.json")]
pub(crate) struct Args {}

pub(crate) fn execute(_args: Args, format: Format) -> Result<(), Error> {
    match format {
        Format::Table | Format::Json => console::print_json(scenario::schema()?),
        Format::Csv => Err(Error::input("a schema is no table: leave out `--format`")),
    }
}
