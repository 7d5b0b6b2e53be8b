//! Handing results to the user: on standard output, and as files in a folder.

use std::path::PathBuf;

use crate::Error;
use crate::cli::console::{self, Format};
use crate::output::plural;
use crate::ranking::results::Results;
use crate::render::files::Files;
use crate::runs::grid::finished::Failure;

// Shared by `compare` and `merge`. A doc comment here would become their help text.
#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Presentation {
    /// Write results.json, results.csv and report.html into this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Show each site's verdict under the winner; as CSV, under every combination
    #[arg(long)]
    sites: bool,
}

impl Presentation {
    /// Checks that the files can be written, before any work is done for them.
    pub(crate) fn files(&self, inputs: &[PathBuf]) -> Result<Option<Files>, Error> {
        self.out.as_deref().map(|folder| Files::new(folder, inputs)).transpose()
    }

    /// Gives all the results that there are, and then fails if any run did.
    pub(crate) fn present(
        &self,
        results: &Results,
        files: Option<Files>,
        format: Format,
    ) -> Result<(), Error> {
        results.warnings().into_iter().for_each(console::warn);
        let written = files.as_ref().map(|files| files.write(results)).transpose();
        match format {
            Format::Table => console::print(results.screen(self.sites))?,
            Format::Json => console::print_json(results)?,
            Format::Csv if self.sites => console::print_raw(&results.sites_to_csv())?,
            Format::Csv => console::print_raw(&results.to_csv())?,
        }
        written?;
        match files {
            Some(files) => {
                console::note(format!("The report is {}", files.report.path().display()))
            }
            None if format == Format::Table => {
                console::note("Add --out DIR for a report with charts and each site's verdict.");
            }
            None => {}
        }
        check(&results.failures())
    }
}

/// An error that lists the failures, if there are any.
pub(crate) fn check(failures: &[Failure]) -> Result<(), Error> {
    const LISTED: usize = 10;
    if failures.is_empty() {
        return Ok(());
    }
    let mut lines = vec![format!("{} failed:", plural(failures.len(), "run"))];
    lines.extend(failures.iter().take(LISTED).map(|failure| format!("  {failure}")));
    if failures.len() > LISTED {
        lines.push(format!(
            "  and {} more, under \"failures\" in the JSON",
            failures.len() - LISTED
        ));
    }
    Err(Error::failure(lines.join("\n")))
}
