//! Running the `gridweave` binary as a user would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What a finished command left behind.
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Finished {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// The JSON that a successful command printed.
    #[track_caller]
    pub(crate) fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.success()).expect("the output is JSON")
    }

    /// The message of a command that must have refused its input.
    #[track_caller]
    pub(crate) fn refusal(self) -> String {
        assert_eq!(self.code, Some(2), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// The binary, ready for its arguments.
pub(crate) fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridweave"));
    command.env_remove("RUST_LOG");
    command
}

/// The binary, with at most 2 GB of memory and a minute of CPU where the system can see to that.
pub(crate) fn bounded_command() -> Command {
    if !cfg!(target_os = "linux") {
        return command();
    }
    let mut shell = Command::new("sh");
    let script = r#"ulimit -d 2097152 && ulimit -t 60 && exec "$0" "$@""#;
    shell.args(["-c", script, env!("CARGO_BIN_EXE_gridweave")]).env_remove("RUST_LOG");
    shell
}

/// Runs the binary to its end.
pub(crate) fn gridweave<A: AsRef<OsStr>>(args: impl IntoIterator<Item = A>) -> Finished {
    finish(command().args(args))
}

/// Runs a prepared command to its end.
pub(crate) fn finish(command: &mut Command) -> Finished {
    let output = command.output().expect("the binary starts");
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// A folder of files in which to run commands.
pub(crate) struct Folder(pub(crate) tempfile::TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    /// The arguments are separated by spaces.
    pub(crate) fn gridweave(&self, arguments: &str) -> Finished {
        finish(command().current_dir(self.0.path()).args(arguments.split_whitespace()))
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

/// The path of a real log. Mark its test `#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]`.
pub(crate) fn trace(name: &str) -> String {
    let folder = std::env::var_os("GRIDWEAVE_TRACES").expect("GRIDWEAVE_TRACES is set");
    // Cargo runs tests in the package's folder, but people give paths from the workspace's.
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let path: PathBuf = workspace.join(folder).join(name);
    path.display().to_string()
}

/// Compares `text` with `tests/it/snapshots/NAME.snap`. `INSTA_UPDATE=always` rewrites that file.
#[track_caller]
pub(crate) fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}
