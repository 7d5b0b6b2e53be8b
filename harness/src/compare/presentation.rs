//! Handing results to the user: on standard output, and as files in a folder.

use std::path::{Path, PathBuf};

use super::answer::plural;
use super::results::{Failure, Results};
use crate::output::{self, Format, OutputFile};
use crate::{Error, report};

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
        results.warnings().into_iter().for_each(output::warn);
        let written = files.as_ref().map(|files| files.write(results)).transpose();
        match format {
            Format::Table => output::print(results.screen(self.sites))?,
            Format::Json => output::print_json(results)?,
            Format::Csv if self.sites => output::print_raw(&results.sites_to_csv())?,
            Format::Csv => output::print_raw(&results.to_csv())?,
        }
        written?;
        match files {
            Some(files) => output::note(format!("The report is {}", files.report.path().display())),
            None if format == Format::Table => {
                output::note("Add --out DIR for a report with charts and each site's verdict.");
            }
            None => {}
        }
        check(&results.failures())
    }
}

/// An error that lists the failures, if there are any.
pub(super) fn check(failures: &[Failure]) -> Result<(), Error> {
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

pub(crate) struct Files {
    json: OutputFile,
    csv: OutputFile,
    report: OutputFile,
}

impl Files {
    fn new(folder: &Path, inputs: &[PathBuf]) -> Result<Self, Error> {
        output::create_folder(folder)?;
        let file = |name| OutputFile::new(folder.join(name), inputs);
        Ok(Self {
            json: file("results.json")?,
            csv: file("results.csv")?,
            report: file("report.html")?,
        })
    }

    fn write(&self, results: &Results) -> Result<(), Error> {
        self.json.write(output::to_json(results)?)?;
        self.csv.write(results.to_csv())?;
        self.report.write(report::page(results)?)
    }
}

impl Results {
    /// Writes `results.json`, `results.csv` and `report.html` into a folder, which it makes.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        Files::new(folder.as_ref(), &[])?.write(self)
    }
}
