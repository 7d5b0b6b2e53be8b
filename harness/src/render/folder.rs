//! The files of a report in the folder of `--out`.

use std::path::Path;

use crate::Error;
use crate::output::OutputFile;

/// The file that people open.
pub(super) const PAGE: &str = "report.html";

/// Each file's name, and what gives its text from the report and the file's path.
pub(crate) type Files<R> = &'static [(&'static str, Contents<R>)];
type Contents<R> = fn(&R, &Path) -> Result<String, Error>;

/// A folder that can take a report's files.
pub(crate) struct Folder<R>(pub(super) Vec<(OutputFile, Contents<R>)>);

impl<R> Folder<R> {
    /// If one file cannot be written, all stay as they were.
    pub(crate) fn write(&self, report: &R) -> Result<(), Error> {
        let mut texts = Vec::new();
        for (file, contents) in &self.0 {
            texts.push((file, contents(report, file.path())?));
        }
        OutputFile::write_together(&texts)
    }

    pub(crate) fn page(&self) -> Option<&Path> {
        self.0.iter().map(|(file, _)| file.path()).find(|path| path.ends_with(PAGE))
    }
}
