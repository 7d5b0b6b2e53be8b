//! `gridweave schema`.

use super::context::Context;
use super::request::{Command, Outcome};
use crate::output::to_json;
use crate::render::report::ShortReport;
use crate::{Error, scenario};

/// Print a JSON Schema for scenario files
#[derive(Debug, clap::Args)]
#[command(after_help = "Save it as scenario.schema.json, and begin a scenario with the line\n  \
                        #:schema scenario.schema.json")]
pub(crate) struct Request {}

impl Command for Request {
    const NAME: &str = "schema";
    type Report = ShortReport;

    fn execute(self, cx: &Context) -> Result<Outcome<ShortReport>, Error> {
        let document = scenario::schema_of(&cx.catalog);
        Ok(Outcome::new(ShortReport { text: to_json(&document)?, document, table: None }))
    }
}
