//! `gridweave quorum`: building and analyzing the local coterie that a file describes.

mod analysis;
mod file;
mod report;

use std::path::PathBuf;

use gridweave_coterie::Family;

use self::analysis::Analysis;
use self::file::System;
use self::report::QuorumReport;
use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::input::{Document, did_you_mean};

/// Build and analyze a local coterie
#[derive(Debug, clap::Args)]
#[command(after_help = r#"A file, at its simplest:
  {"processes": {"p1": ["r1", "r2"], "p2": ["r1"], "p3": ["r1"]}, "family": "majority"}"#)]
pub(crate) struct Request {
    /// JSON or TOML with each process's resources, or - for standard input
    file: PathBuf,
    /// The chance that a process is up, unless the file gives it one of its own [default: 0.9]
    #[arg(long, value_name = "CHANCE", value_parser = chance, allow_negative_numbers = true)]
    up: Option<f64>,
    /// Each resource's coterie: majority, tree, hierarchical, composite, level, lovasz, cohorts or grid
    #[arg(long, value_name = "NAME", value_parser = family)]
    family: Option<Family>,
    /// Keep the paper's construction, or the file's own quorums, even if they are dominated
    #[arg(long)]
    no_repair: bool,
    /// Also show how often to use each quorum for the least load
    #[arg(long)]
    strategy: bool,
    /// List a process's quorums only if it has at most this many [default: 20 in a table, 10000 in JSON]
    #[arg(long, value_name = "N")]
    max_quorums: Option<usize>,
}

impl Command for Request {
    const NAME: &str = "quorum";
    type Report = QuorumReport;

    fn execute(self, cx: &Context) -> Result<Outcome<QuorumReport>, Error> {
        let document = Document::read(&self.file)?;
        let system = System::read(&document, self.up, self.family, !self.no_repair)?;
        let analysis = Analysis::of(system, self.strategy)?;
        cx.warn(&analysis.warnings);
        Ok(Outcome::new(QuorumReport { analysis, max_quorums: self.max_quorums }))
    }
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance)).ok_or("it must be from 0 to 1")
}

fn family(name: &str) -> Result<Family, String> {
    let known = Family::ALL.iter().find(|family| family.to_string() == name);
    known.copied().ok_or_else(|| did_you_mean(name, Family::ALL.iter().map(Family::to_string)))
}
