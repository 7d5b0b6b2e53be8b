//! Scenario files, generators, and the commands `run`, `list`, `schema` and `completions`.

mod catalog;
mod errors;
mod files;
mod generators;
mod run;

use std::path::Path;

use crate::support::Folder;

/// A page of the manual, unless this package was taken out of its workspace.
fn manual_page(name: &str) -> Option<std::path::PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    workspace.join("xtask").is_dir().then(|| workspace.join("docs/reference").join(name))
}
