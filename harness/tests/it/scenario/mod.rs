//! Scenario files, generators, and the commands `run`, `list`, `schema` and `completions`.

mod catalog;
mod errors;
mod files;
mod generators;
mod run;

use std::path::Path;

use tempfile::TempDir;

use crate::support::{Finished, command, finish};

/// A folder of files in which to run commands.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    /// The arguments are separated by spaces.
    fn gridweave(&self, arguments: &str) -> Finished {
        finish(command().current_dir(self.0.path()).args(arguments.split_whitespace()))
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

/// A page of the manual, unless this package was taken out of its workspace.
fn manual_page(name: &str) -> Option<std::path::PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    workspace.join("xtask").is_dir().then(|| workspace.join("docs").join(name))
}
