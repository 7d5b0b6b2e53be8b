//! `gridweave reproduce`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Error;
use crate::output::{self, Format, OutputFile, Table, row};
use crate::reproduce::{Findings, Paper, Settings};

#[derive(Debug, clap::Args)]
#[command(subcommand_value_name = "NAME", subcommand_help_heading = "Papers")]
#[command(disable_help_subcommand = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    paper: Paper,
    /// Write the figures as SVG into this folder
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

/// A claim that does not hold is a finding, so the command still succeeds.
pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    if let Some(folder) = &args.out {
        output::create_folder(folder)?;
    }
    let papers = args.paper.run(&args.settings)?;
    match format {
        Format::Table => {
            let pages: Vec<_> = papers.iter().map(|(_, findings)| findings.to_string()).collect();
            output::print(pages.join("\n\n"))?;
        }
        Format::Csv => claims(&papers).print(format)?,
        Format::Json => output::print_json(&document(&papers))?,
    }
    write_figures(&papers, args.out.as_deref())
}

fn claims(papers: &[(&str, Findings)]) -> Table {
    let mut table = Table::new(["name", "claim", "paper", "measured", "holds"]);
    for (name, findings) in papers {
        for claim in &findings.claims {
            table.push(row![*name, &claim.claim, &claim.paper, &claim.measured, claim.holds]);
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
    json!({"format": 1, "claims": claims(papers), "tables": tables, "notes": notes})
}

fn write_figures(papers: &[(&str, Findings)], folder: Option<&Path>) -> Result<(), Error> {
    let Some(folder) = folder else {
        output::note("Add --out DIR to draw the figures.");
        return Ok(());
    };
    for (paper, findings) in papers {
        for (name, svg) in &findings.figures {
            let file = OutputFile::new(folder.join(format!("{paper}-{name}.svg")), &[])?;
            file.write(svg)?;
            output::note(format!("wrote {}", file.path().display()));
        }
    }
    Ok(())
}
