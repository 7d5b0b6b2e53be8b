//! A folder with the sample files, in which the manual's commands run as a reader would type them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::page::{files_under, workspace};

/// `cargo xtask` is the program under test, and `.ci/run` itself runs the tests.
pub(crate) const BUILT: &str = r#"
gridweave() { "$XTASK" "$@"; }
cargo() {
    case "$*" in
    "xtask "*) gridweave "${@:2}" ;;
    "test --workspace") grep -q "cargo $*\$" "$WORKSPACE/.ci/run" ;;
    *) echo "label this block: it needs a real cargo" >&2 && false ;;
    esac
}"#;

/// Makes the program read a command line up to any `--`, and do nothing.
pub(crate) const PARSED: &str = r#"
gridweave() {
    local words="$*"
    "$XTASK" ${words%% -- *} --help
}
cargo() { [ "$1" = xtask ] && gridweave "${@:2}"; }"#;

/// The real cargo. Unoptimized builds show the same, and reuse the crates that the tests were built from.
pub(crate) const UNOPTIMIZED: &str = r#"
cargo() {
    case "$*" in
    "xtask "*) "$XTASK" "${@:2}" ;;
    "run --release "*) command cargo run "${@:3}" ;;
    *) command cargo "$@" ;;
    esac
}"#;

pub(crate) struct Shell {
    /// Examples may write beside their folder too.
    around: TempDir,
    functions: &'static str,
}

impl Shell {
    /// A shell in an empty folder, which knows these functions.
    pub(crate) fn new(functions: &'static str) -> Self {
        let shell = Self { around: tempfile::tempdir().unwrap(), functions };
        fs::create_dir(shell.folder()).unwrap();
        shell
    }

    /// Adds `docs/samples`, an export of both its clusters, and the exports of a real Slurm.
    pub(crate) fn with_samples(self) -> Self {
        self.copy("docs/samples", "");
        self.copy("harness/tests/it/cluster/cases/resources", "exports");
        self.run("cat north.txt south.txt >jobs.txt").unwrap();
        self
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.around.path().join("reader")
    }

    fn copy(&self, from: &str, to: &str) {
        let to = self.folder().join(to);
        fs::create_dir_all(&to).unwrap();
        for file in files_under(Path::new(from)) {
            fs::copy(workspace().join(&file), to.join(file.file_name().unwrap())).unwrap();
        }
    }

    /// What the script printed, or why one of its commands failed.
    pub(crate) fn run(&self, script: &str) -> Result<String, String> {
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", &format!("{}\n{script}", self.functions)]);
        bash.env("XTASK", env!("CARGO_BIN_EXE_xtask")).env("WORKSPACE", workspace());
        let ended = bash.env_remove("RUST_LOG").current_dir(self.folder()).output().unwrap();
        match ended.status.success() {
            true => Ok(String::from_utf8(ended.stdout).unwrap()),
            false => Err(format!("{script}\n{}", String::from_utf8_lossy(&ended.stderr))),
        }
    }
}
