//! Paths that must be written to and not replaced: devices, pipes, and files that the shell has open.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

/// Opens the path for more to be added, unless it is an ordinary file or does not exist.
pub(super) fn open(path: &Path) -> io::Result<Option<File>> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    if let Some(stream) = standard_stream(&metadata) {
        return Ok(Some(stream));
    }
    if metadata.is_file() && !names_a_descriptor(path) {
        return Ok(None);
    }
    File::options().append(true).open(path).map(Some)
}

/// Standard output or standard error, if it is this file. The copy shares its position, so what is
/// printed later follows what is written now.
#[cfg(unix)]
fn standard_stream(file: &Metadata) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let copies =
        [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    copies.into_iter().flatten().map(File::from).find(|stream| {
        stream.metadata().is_ok_and(|own| (own.dev(), own.ino()) == (file.dev(), file.ino()))
    })
}

#[cfg(not(unix))]
fn standard_stream(_: &Metadata) -> Option<File> {
    None
}

/// Whether it is a name such as `/dev/fd/3`, or a link to one. The path exists, so its links end.
fn names_a_descriptor(path: &Path) -> bool {
    let Ok(descriptors) = fs::canonicalize("/dev/fd") else { return false };
    let follow = |link: &std::path::PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(std::path::absolute(path).ok(), follow)
        .filter_map(|name| fs::canonicalize(name.parent()?).ok())
        .any(|folder| folder == descriptors)
}
