//! What every command takes and gives.

use super::context::{Context, Note};
use crate::Error;
use crate::output::plural;
use crate::render::folder::Folder;
use crate::render::report::Report;
use crate::runs::grid::finished::Failure;

/// A request that can be carried out. Its doc comment is the command's line in the help.
pub trait Command: clap::Args {
    const NAME: &str;

    type Report: Report;

    /// An error here means that there is nothing to report.
    fn execute(self, cx: &Context) -> Result<Outcome<Self::Report>, Error>;
}

/// A report, and what follows it.
#[derive(Debug)]
pub struct Outcome<R> {
    pub report: R,
    /// To be told after the report, such as where its files are.
    pub notes: Vec<Note>,
    /// Why the command fails though it has a report: some runs failed, or a file could not be written.
    pub failure: Option<Error>,
}

impl<R> Outcome<R> {
    pub(crate) fn new(report: R) -> Self {
        Self { report, notes: Vec::new(), failure: None }
    }

    /// Writes the report's files, if there is a folder for them.
    pub(super) fn saved(report: R, folder: Option<Folder<R>>) -> Self {
        let Some(folder) = folder else { return Self::new(report) };
        let failure = folder.write(&report).err();
        let page = folder.page().filter(|_| failure.is_none());
        let note = page.map(|page| Note::Remark(format!("The report is {}", page.display())));
        Self::new(report).noting(note).failing(failure)
    }

    pub(super) fn noting(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// The first failure is the one to tell.
    pub(super) fn failing(self, failure: Option<Error>) -> Self {
        Self { failure: self.failure.or(failure), ..self }
    }

    pub(super) fn map<S>(self, change: impl FnOnce(R) -> S) -> Outcome<S> {
        Outcome { report: change(self.report), notes: self.notes, failure: self.failure }
    }
}

/// An error that lists the runs that failed, if there are any.
pub(super) fn failed_runs(failures: &[Failure]) -> Option<Error> {
    const LISTED: usize = 10;
    let mut lines = vec![format!("{} failed:", plural(failures.len(), "run"))];
    lines.extend(failures.iter().take(LISTED).map(|failure| format!("  {failure}")));
    if failures.len() > LISTED {
        let more = failures.len() - LISTED;
        lines.push(format!("  and {more} more, under \"failures\" in the JSON"));
    }
    (!failures.is_empty()).then(|| Error::failure(lines.join("\n")))
}
