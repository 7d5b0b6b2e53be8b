//! `gridweave reproduce`.

mod papers;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Error;
use crate::cli::console::{self, Format};
use crate::output::{self, OutputFile, Table, row};
use crate::papers::{Claim, Findings, Settings};
use papers::Paper;

#[derive(Debug, clap::Args)]
#[command(subcommand_value_name = "NAME", subcommand_help_heading = "Papers")]
#[command(disable_help_subcommand = true)]
pub(crate) struct Args {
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

/// A claim that does not hold is a finding, so the command still succeeds.
pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    if let Some(folder) = &args.out {
        output::create_folder(folder)?;
    }
    let Args { seeds, seed, quick, threads, .. } = args;
    let papers = args.paper.run(&Settings { seeds, seed, quick, pool: console::pool(threads) })?;
    match format {
        Format::Table => {
            let pages: Vec<_> = papers.iter().map(|(_, findings)| findings.to_string()).collect();
            console::print(pages.join("\n\n"))?;
        }
        Format::Csv => console::print_table(&claims(&papers), format)?,
        Format::Json => console::print_json(&document(&papers))?,
    }
    write_figures(&papers, args.out.as_deref())
}

fn claims(papers: &[(&str, Findings)]) -> Table {
    let mut table =
        Table::new(["name", "claim", "paper", "measured", "holds", "source", "fitted", "quick"]);
    for (name, findings) in papers {
        for Claim { claim, source, paper, measured, holds, fit } in &findings.claims {
            let (source, quick) = (source.name(), findings.is_quick);
            table.push(row![*name, claim, paper, measured, *holds, source, fit.as_ref(), quick]);
        }
    }
    table
}

fn document(papers: &[(&str, Findings)]) -> Value {
    let (mut tables, mut notes) = (Vec::new(), Vec::new());
    for (name, findings) in papers {
        let titled = findings.tables.iter();
        tables.extend(
            titled.map(|(title, rows)| json!({"name": name, "title": title, "rows": rows})),
        );
        notes.extend(findings.notes.iter().map(|note| json!({"name": name, "note": note})));
    }
    let quick = papers.iter().any(|(_, findings)| findings.is_quick);
    json!({"format": 1, "quick": quick, "claims": claims(papers), "tables": tables, "notes": notes})
}

fn write_figures(papers: &[(&str, Findings)], folder: Option<&Path>) -> Result<(), Error> {
    let Some(folder) = folder else {
        console::note("Add --out DIR to draw the figures.");
        return Ok(());
    };
    for (paper, findings) in papers {
        for (name, svg) in &findings.figures {
            let file = OutputFile::new(folder.join(format!("{paper}-{name}.svg")), &[])?;
            file.write(svg)?;
            console::note(format!("wrote {}", file.path().display()));
        }
    }
    Ok(())
}
