//! Files that are written whole or not at all, and never over an input.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Error;

/// A path that may be written. Make it before the work starts, so that a bad path costs no time.
#[derive(Debug, Clone)]
pub(crate) struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Refuses a folder, a path in a missing folder, and any name for one of the `inputs`.
    pub(crate) fn new(path: impl Into<PathBuf>, inputs: &[PathBuf]) -> Result<Self, Error> {
        let path = path.into();
        let refuse =
            |why: String| Err(Error::input(format!("cannot write {}: {why}", path.display())));
        if path.is_dir() {
            return refuse("it is a folder".into());
        }
        if !folder_of(&path).is_dir() {
            return refuse(format!("there is no folder {}", folder_of(&path).display()));
        }
        if let Some(input) = inputs.iter().find(|input| is_same_file(input, &path)) {
            return refuse(format!("it is the input {}; choose another name", input.display()));
        }
        Ok(Self { path })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn write(&self, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        self.write_with(|writer| writer.write_all(contents.as_ref()))
    }

    /// Streams the contents through a buffer. If `fill` fails, what was at the path stays.
    pub(crate) fn write_with(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.replace(fill).map_err(|error| {
            Error::failure(format!("cannot write {}: {error}", self.path.display()))
        })
    }

    fn replace(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let fill = |file: &fs::File| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let existing = fs::metadata(&self.path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            // A device or a pipe must be written to, not replaced.
            return match fill(&fs::File::options().write(true).open(&self.path)?) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                other => other,
            };
        }
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // Opened by hand, since a temporary file would otherwise be private to its owner.
        let draft = tempfile::Builder::new()
            .prefix(".gridweave-")
            .make_in(folder_of(&target), |path| fs::File::create_new(path))?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        fill(draft.as_file())?;
        draft.persist(target)?;
        Ok(())
    }
}

/// Makes a folder for output, with its parents.
pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(|error| {
        Error::input(format!("cannot make the folder {}: {error}", path.display()))
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A second hard link needs no check: replacing it leaves the input's own name and bytes alone.
fn is_same_file(input: &Path, output: &Path) -> bool {
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    match (fs::canonicalize(input), fs::canonicalize(output)) {
        (Ok(input), Ok(output)) => input == output && input.is_file(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let file = OutputFile::new(folder.path().join("out.csv"), &[]).unwrap();
        file.write("old").unwrap();
        let failed = file.write_with(|writer| {
            writer.write_all(&[b'x'; 100_000])?;
            Err(io::Error::other("disk full"))
        });
        assert!(failed.unwrap_err().to_string().ends_with("out.csv: disk full"));
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_input_is_refused_under_another_name() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("jobs.csv");
        fs::write(&input, "jobs").unwrap();
        fs::create_dir(folder.path().join("sub")).unwrap();
        let error = OutputFile::new(folder.path().join("sub/../jobs.csv"), &[input]).unwrap_err();
        assert!(error.to_string().contains("it is the input"), "{error}");
    }
}
