//! Nothing is lost: a command names its files here before its work starts, and none may replace an
//! input, a part of another command's report, or another of them.

use std::path::{Path, PathBuf};

use super::folder::{Files, Folder};
use super::{comparison, study, tuning, validation};
use crate::Error;
use crate::output::{self, OutputFile};
use crate::ranking::results::Results;

/// The files that one command is going to write.
pub(crate) struct Outputs<'a> {
    inputs: &'a [PathBuf],
    taken: Vec<OutputFile>,
}

impl<'a> Outputs<'a> {
    /// `inputs` has every file that the command's readers look for, whether or not it is there.
    pub(crate) fn new(inputs: &'a [PathBuf]) -> Self {
        Self { inputs, taken: Vec::new() }
    }

    /// A file that stands alone.
    pub(crate) fn file(&mut self, path: &Path) -> Result<OutputFile, Error> {
        self.take(path, &[])
    }

    /// Makes the folder for a report, which may replace an earlier one of its own kind.
    pub(crate) fn folder<R>(&mut self, path: &Path, files: Files<R>) -> Result<Folder<R>, Error> {
        output::create_folder(path)?;
        let own = names(files);
        let file = |&(name, contents)| Ok((self.take(&path.join(name), &own)?, contents));
        files.iter().map(file).collect::<Result<_, _>>().map(Folder)
    }

    /// `own` names the files of the report that `path` is for.
    fn take(&mut self, path: &Path, own: &[&str]) -> Result<OutputFile, Error> {
        let file = OutputFile::new(path, self.inputs)?;
        if let Some(other) = self.taken.iter().find(|other| file.replaces(other.path())) {
            let other = other.path().display();
            return Err(
                file.refusal(format!("this command also writes {other}; choose another name"))
            );
        }
        if let Some((command, _)) = report_with(path).filter(|(_, names)| names != own) {
            return Err(file.refusal(format!(
                "it is part of a report of `{command}`; choose another place, or remove that report"
            )));
        }
        self.taken.push(file.clone());
        Ok(file)
    }
}

/// The command whose report has the file at `path`, and the names of that report's files.
///
/// A report is known by its first and its last file together, since people give their own files
/// such names too. A study has all the files of a comparison, so it is looked for first.
fn report_with(path: &Path) -> Option<(&'static str, Vec<&'static str>)> {
    let path = path.canonicalize().ok()?;
    let reports = [
        ("study", names(study::FILES)),
        ("validate", names(validation::FILES)),
        ("compare", names(comparison::FILES)),
        ("tune", names(tuning::FILES)),
    ];
    reports.into_iter().find(|(_, names)| {
        let ends = names.first().into_iter().chain(names.last());
        names.iter().any(|name| path.ends_with(name))
            && ends.map(|name| path.with_file_name(name)).all(|file| file.is_file())
    })
}

fn names<R>(files: Files<R>) -> Vec<&'static str> {
    files.iter().map(|&(name, _)| name).collect()
}

impl Results {
    /// Writes `results.json`, `results.csv` and `report.html` into a folder, which it makes. If one
    /// cannot be written, all three stay as they were. It refuses to replace a study or a validation.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        Outputs::new(&[]).folder(folder.as_ref(), comparison::FILES)?.write(self)
    }
}
