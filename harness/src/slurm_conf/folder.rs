//! Opening the files of a cluster's folder.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::record::Place;
use crate::Error;
use crate::input::{Text, trim};

/// The lines of a file that are not blank.
pub(super) type Lines = Vec<(Place, String)>;

/// Opens the files of one folder, and remembers them.
pub(super) struct Folder<'a> {
    pub(super) path: &'a Path,
    pub(super) encoding: Option<&'a str>,
    pub(super) opened: Vec<PathBuf>,
}

impl Folder<'_> {
    pub(super) fn lines(&mut self, file: &Path) -> Result<Lines, Error> {
        let mut text = Text::open_as(file, self.encoding)?;
        self.opened.push(file.to_owned());
        let (file, mut lines) = (Rc::<str>::from(text.name()), Vec::new());
        while let Some(line) = text.next_line()? {
            if !trim(line.text).is_empty() {
                let place = Place { file: file.clone(), line: line.number };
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
        let file = self.path.join(name);
        let lines = if file.exists() { self.lines(&file)? } else { Vec::new() };
        (!lines.is_empty()).then(|| parse(&lines)).transpose()
    }
}
