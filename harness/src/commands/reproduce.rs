//! `gridweave reproduce`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::context::{Context, Note};
use super::request::{Command, Outcome};
use crate::Error;
use crate::output::{self, OutputFile, Table};
use crate::papers::{Findings, Settings, buddy, coterie, pricing, sharing, trust};
use crate::render::report::Report;

/// Repeat a paper's experiments and test its claims
#[derive(Debug, clap::Args)]
#[command(subcommand_value_name = "NAME", subcommand_help_heading = "Papers")]
#[command(disable_help_subcommand = true)]
pub(crate) struct Request {
    #[command(subcommand)]
    paper: Paper,
    /// Write the figures as SVG into this folder
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many seeds to average over [default: each experiment's own]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
    /// The first seed
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Run small versions of the experiments, whose verdicts are not final
    #[arg(long, global = true)]
    quick: bool,
    /// How many runs at once [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

#[derive(Debug, clap::Subcommand)]
enum Paper {
    /// Nondominated local coteries
    Coterie,
    /// Bargained prices and load splitting
    Pricing(pricing::Options),
    /// Lending among neighbors
    Sharing(sharing::Options),
    /// Critical friends and CASP
    Trust,
    /// Buddies and the deadline chain
    Buddy(buddy::Options),
    /// All five, each with its defaults
    All,
    #[command(external_subcommand)]
    Unknown(Vec<String>),
}

/// Each paper's name, with what its experiments found.
pub(crate) struct Reproduction(Vec<(&'static str, Findings)>);

impl Command for Request {
    const NAME: &str = "reproduce";
    type Report = Reproduction;

    /// A claim that does not hold is a finding, so the command still succeeds.
    fn execute(self, cx: &Context) -> Result<Outcome<Reproduction>, Error> {
        let Self { paper, out, seeds, seed, quick, threads } = self;
        out.as_deref().map(output::create_folder).transpose()?;
        let report = paper.run(&Settings { seeds, seed, quick, pool: cx.pool(threads) })?;
        let mut notes = Vec::new();
        let mut failure = None;
        match out {
            Some(folder) => failure = report.draw(&folder, &mut notes).err(),
            None => notes.push(Note::Remark("Add --out DIR to draw the figures.".into())),
        }
        Ok(Outcome { report, notes, failure })
    }
}

impl Paper {
    fn run(self, settings: &Settings) -> Result<Reproduction, Error> {
        Ok(Reproduction(match self {
            Self::Coterie => vec![("coterie", coterie::run(settings)?)],
            Self::Pricing(options) => vec![("pricing", pricing::run(&options, settings)?)],
            Self::Sharing(options) => vec![("sharing", sharing::run(&options, settings)?)],
            Self::Trust => vec![("trust", trust::run(settings)?)],
            Self::Buddy(options) => vec![("buddy", buddy::run(&options, settings)?)],
            Self::All => vec![
                ("coterie", coterie::run(settings)?),
                ("pricing", pricing::run(&Default::default(), settings)?),
                ("sharing", sharing::run(&Default::default(), settings)?),
                ("trust", trust::run(settings)?),
                ("buddy", buddy::run(&Default::default(), settings)?),
            ],
            Self::Unknown(words) => {
                return Err(Error::input(format!(
                    "unknown paper `{}`; choose coterie, pricing, sharing, trust, buddy or all",
                    words.first().map_or("", String::as_str)
                )));
            }
        }))
    }
}

impl Reproduction {
    /// Writes the figures, with a note of each.
    fn draw(&self, folder: &Path, notes: &mut Vec<Note>) -> Result<(), Error> {
        for (paper, findings) in &self.0 {
            for (name, svg) in &findings.figures {
                let file = OutputFile::new(folder.join(format!("{paper}-{name}.svg")), &[])?;
                file.write(svg)?;
                notes.push(Note::Remark(format!("wrote {}", file.path().display())));
            }
        }
        Ok(())
    }
}

impl Report for Reproduction {
    fn text(&self) -> String {
        Vec::from_iter(self.0.iter().map(|(_, findings)| findings.to_string())).join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        let (mut tables, mut notes) = (Vec::new(), Vec::new());
        for (name, findings) in &self.0 {
            let titled = findings.tables.iter();
            tables.extend(
                titled.map(|(title, rows)| json!({"name": name, "title": title, "rows": rows})),
            );
            notes.extend(findings.notes.iter().map(|note| json!({"name": name, "note": note})));
        }
        let quick = self.0.iter().any(|(_, findings)| findings.is_quick);
        json!({"format": 1, "quick": quick, "claims": self.table(), "tables": tables, "notes": notes})
    }

    /// A row for each claim.
    fn table(&self) -> Option<Table> {
        let claims = self.0.iter().flat_map(|(name, findings)| {
            findings.claims.iter().map(|claim| (*name, claim, findings.is_quick))
        });
        let table = Table::of(claims)
            .column("name", |(name, ..)| name)
            .column("claim", |(_, claim, _)| &claim.claim)
            .column("paper", |(_, claim, _)| &claim.paper)
            .column("measured", |(_, claim, _)| &claim.measured)
            .column("holds", |(_, claim, _)| claim.holds)
            .column("source", |(_, claim, _)| claim.source.name())
            .column("fitted", |(_, claim, _)| claim.fit.as_ref())
            .column("quick", |(.., is_quick)| is_quick);
        Some(table.finish())
    }
}
