//! `compare` and `merge`.

mod failures;
mod jobs_out;
mod keys;
mod limits;
mod machine;
mod matrix;
mod page;
mod periods;
mod ranking;
mod real_logs;
mod resuming;
mod shaking;
mod shards;
mod slurm;
mod sweeps;
mod writing;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{self, Finished};

/// Three small sites, one of them overloaded, with jobs that the seed decides.
const SMALL: &str = r#"
[[site]]
name = "site"
count = 3
cores = 4

[[workload]]
generator = "poisson"
site = "site-1"
jobs = 60
load = 1.5

[[workload]]
generator = "poisson"
jobs = 30
load = 0.2
"#;

/// 72 runs of [`SMALL`]: two references and four combinations, at three loads and four seeds.
const SWEEP: &str = "compare small.toml --scheduler local,random --discovery random-k --seeds 4 \
                     --sweep load=0.8..1.2:0.2 --sweep random-k.k=1,2";

/// A folder to run commands in. It starts with [`SMALL`] as `small.toml`.
struct Lab(tempfile::TempDir);

impl Lab {
    fn new() -> Self {
        // The name tries the quoting of every path that is passed on.
        let lab = Self(tempfile::Builder::new().prefix("it's 100% ").tempdir().unwrap());
        lab.write("small.toml", SMALL);
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// What the scripts of the page in that folder draw from.
    fn page_data(&self, folder: &str) -> Value {
        let page = self.read(&format!("{folder}/report.html"));
        let json =
            page.split_once("id=\"data\">").and_then(|(_, rest)| rest.split_once("</script>"));
        serde_json::from_str::<Value>(json.unwrap().0).unwrap()["data"].take()
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = support::command();
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> Finished {
        support::finish(&mut self.command(line))
    }

    /// Runs a script in which `gridweave` is the program.
    fn shell(&self, script: &str) -> Finished {
        let script = format!("gridweave() {{ \"$PROGRAM\" \"$@\"; }}\n{script}");
        let mut shell = Command::new("sh");
        shell.env("PROGRAM", env!("CARGO_BIN_EXE_gridweave")).env_remove("RUST_LOG");
        support::finish(shell.current_dir(self.0.path()).args(["-c", &script]))
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --format json")).json()
    }
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().expect("it is a list")
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().expect("it is a number")
}

fn names(results: &Value) -> Vec<&str> {
    list(&results["ranking"]).iter().map(|row| row["name"].as_str().unwrap()).collect()
}

/// The first combination or reference of that name.
#[track_caller]
fn row<'a>(results: &'a Value, name: &str) -> &'a Value {
    let mut rows = list(&results["ranking"]).iter().chain(list(&results["references"]));
    rows.find(|row| row["name"] == name).expect("the row is there")
}
