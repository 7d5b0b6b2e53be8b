//! Opening the files of a cluster's folder.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::limits::Budget;
use super::record::Place;
use crate::Error;
use crate::input::{Text, trim};

/// The lines of a file that are not blank.
pub(super) type Lines = Vec<(Place, String)>;

/// Opens the files of one folder, and remembers them.
pub(super) struct Folder<'a> {
    pub(super) path: &'a Path,
    encoding: Option<&'a str>,
    /// The files that it has looked for.
    pub(super) inputs: Vec<PathBuf>,
    text: Budget,
    pub(super) values: Budget,
}

impl<'a> Folder<'a> {
    pub(super) fn new(path: &'a Path, encoding: Option<&'a str>) -> Self {
        Self { path, encoding, inputs: Vec::new(), text: Budget::text(), values: Budget::values() }
    }

    /// None if there is no such file.
    pub(super) fn lines(&mut self, file: &Path) -> Result<Lines, Error> {
        self.inputs.push(file.to_owned());
        if !file.exists() {
            return Ok(Lines::new());
        }
        let mut text = Text::open_as(file, self.encoding)?;
        let (file, mut lines) = (Rc::<str>::from(text.name()), Vec::new());
        while let Some(line) = text.next_line()? {
            let place = Place { file: file.clone(), line: line.number };
            self.text.spend(line.text.len(), &place)?;
            let marks = line.text.bytes().filter(|byte| b"=|;\t,".contains(byte));
            self.values.spend(1 + marks.count(), &place)?;
            if !trim(line.text).is_empty() {
                lines.push((place, trim(line.text).replace('\u{a0}', " ")));
            }
        }
        Ok(lines)
    }

    /// What `parse` makes of the file of that name, if there is one and it is not empty.
    pub(super) fn listing<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&Lines) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let lines = self.lines(&self.path.join(name))?;
        (!lines.is_empty()).then(|| parse(&lines)).transpose()
    }
}
