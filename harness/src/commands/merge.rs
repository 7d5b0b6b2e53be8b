//! `gridweave merge`.

use std::path::PathBuf;

use super::compare::Presentation;
use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::ranking::results::Results;
use crate::render::comparison::ComparisonReport;
use crate::render::outputs::Outputs;
use crate::runs::grid::shards;

/// Join the shards of a comparison
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
    /// The folders that `compare --shard I/N --out DIR` wrote, or the shards' files in them
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
}

impl Command for Request {
    const NAME: &str = "merge";
    type Report = ComparisonReport;

    fn execute(self, cx: &Context) -> Result<Outcome<ComparisonReport>, Error> {
        let runs = shards::merge(&self.shards)?;
        Ok(self.presentation.rank(
            Results::new(runs),
            self.presentation.folder(&mut Outputs::new(&self.shards))?,
            cx,
        ))
    }
}
