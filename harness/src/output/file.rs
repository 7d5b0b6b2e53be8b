//! Files that are written whole or not at all, and never over an input.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::stream;
use crate::Error;

/// A path that may be written. Make it before the work starts, so that a bad path costs no time.
#[derive(Debug, Clone)]
pub(crate) struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Refuses a folder, a path in a missing folder, and any name for one of the `inputs`.
    pub(crate) fn new(path: impl Into<PathBuf>, inputs: &[PathBuf]) -> Result<Self, Error> {
        let file = Self { path: path.into() };
        let folder = folder_of(&file.path);
        if file.path.is_dir() {
            return Err(file.refusal("it is a folder"));
        }
        if !folder.is_dir() {
            return Err(file.refusal(format!("there is no folder {}", folder.display())));
        }
        match inputs.iter().find(|input| file.replaces(input)) {
            Some(input) => {
                Err(file
                    .refusal(format!("it is the input {}; choose another name", input.display())))
            }
            None => Ok(file),
        }
    }

    /// Whether writing it would change what is read at `other`, which need not exist yet. A second hard
    /// link needs no check: replacing it leaves the other name and its bytes alone.
    pub(crate) fn replaces(&self, other: &Path) -> bool {
        let other = if other == Path::new("-") { Path::new("/dev/stdin") } else { other };
        let is_stream = other.exists() && !other.is_file();
        !is_stream && real_path(other).is_some_and(|other| real_path(&self.path) == Some(other))
    }

    pub(crate) fn refusal(&self, cause: impl Display) -> Error {
        Error::input(format!("cannot write {}: {cause}", self.path.display()))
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
        let draft = self.draft(fill).map_err(|error| self.failure(error))?;
        draft.map_or(Ok(()), Draft::publish).map_err(|error| self.failure(error))
    }

    /// Writes files that belong together. If one cannot be written, all stay as they were.
    pub(crate) fn write_together(files: &[(&Self, String)]) -> Result<(), Error> {
        let mut drafts = Vec::new();
        for &(file, ref text) in files {
            let draft = file.draft(|writer| writer.write_all(text.as_bytes()));
            drafts.extend(draft.map_err(|error| file.failure(error))?.map(|draft| (file, draft)));
        }
        publish_all(drafts)
    }

    /// Writes the contents beside the path. A stream takes them at once, and has no draft.
    fn draft(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Option<Draft>> {
        let fill = |file: &fs::File| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        if let Some(stream) = stream::open(&self.path)? {
            return match fill(&stream) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok(None),
            };
        }
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // Opened by hand, since a temporary file would otherwise be private to its owner.
        let file = beside(&target, |path| fs::File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        fill(file.as_file())?;
        Ok(Some(Draft { file: file.into_temp_path(), target }))
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::failure(format!("cannot write {}: {error}", self.path.display()))
    }
}

/// Finished contents under a temporary name. They are deleted unless they are published.
struct Draft {
    file: TempPath,
    target: PathBuf,
}

impl Draft {
    fn publish(self) -> io::Result<()> {
        Ok(self.file.persist(self.target)?)
    }
}

/// If one cannot take its name, those before it are taken back.
fn publish_all(drafts: Vec<(&OutputFile, Draft)>) -> Result<(), Error> {
    let mut replaced: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
    for (file, draft) in drafts {
        let target = draft.target.clone();
        let keep = |path: &Path| {
            fs::hard_link(&target, path).or_else(|_| fs::copy(&target, path).map(drop))
        };
        let old = beside(&target, keep).ok().map(NamedTempFile::into_temp_path);
        if let Err(error) = draft.publish() {
            for (target, old) in replaced {
                // The first error is the one to tell.
                let _ = match old {
                    Some(file) => Draft { file, target }.publish(),
                    None => fs::remove_file(target),
                };
            }
            return Err(file.failure(error));
        }
        replaced.push((target, old));
    }
    Ok(())
}

fn beside<F>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".gridweave-").make_in(folder_of(target), make)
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

/// The path without links, even if they lead to a file that is not there yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    /// As many as Linux follows. More are a loop.
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let end = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).last()?;
    Some(folder_of(&end).canonicalize().ok()?.join(end.file_name()?))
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
    fn a_file_that_cannot_take_its_name_takes_the_others_back() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["old", "absent", "blocked"]
            .map(|name| OutputFile::new(folder.path().join(name), &[]).unwrap());
        files[0].write("before").unwrap();
        let drafts = files
            .each_ref()
            .map(|file| (file, file.draft(|writer| writer.write_all(b"after")).unwrap().unwrap()));
        fs::create_dir(files[2].path()).unwrap();
        assert!(publish_all(drafts.into()).unwrap_err().to_string().contains("blocked"));
        assert_eq!(fs::read_to_string(files[0].path()).unwrap(), "before");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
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
