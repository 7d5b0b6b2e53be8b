//! The files of a comparison in their folder.

use std::path::{Path, PathBuf};

use super::html;
use crate::Error;
use crate::output::{self, OutputFile};
use crate::ranking::results::Results;

pub(crate) struct Files {
    json: OutputFile,
    csv: OutputFile,
    pub(crate) report: OutputFile,
}

impl Files {
    pub(crate) fn new(folder: &Path, inputs: &[PathBuf]) -> Result<Self, Error> {
        let [json, csv, report] =
            output::files_in(folder, ["results.json", "results.csv", "report.html"], inputs)?;
        Ok(Self { json, csv, report })
    }

    pub(crate) fn write(&self, results: &Results) -> Result<(), Error> {
        let (json, csv, page) = (output::to_json(results)?, results.to_csv(), html::page(results)?);
        OutputFile::write_together(&[(&self.json, &json), (&self.csv, &csv), (&self.report, &page)])
    }
}

impl Results {
    /// Writes `results.json`, `results.csv` and `report.html` into a folder, which it makes. If one
    /// cannot be written, all three stay as they were.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        Files::new(folder.as_ref(), &[])?.write(self)
    }
}
