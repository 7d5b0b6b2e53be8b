//! What `run` prints and writes.

use std::fmt::Write;

use gridweave_harness::scenario::{BUILT_IN, Scenario};

use super::Folder;
use crate::support::{command, finish, gridweave, snapshot};

/// `late` finds its home full, and `second` waits for the tape. With no latency, times are whole.
const SMALL: &str = r#"
network = { latency = 0 }
scheduler = { type = "least-wait" }
site = [{ name = "north", cores = 4 }, { name = "=south", cores = 2, price = 2 }]
job = [
    { id = "first", site = "north", runtime = "1h", cores = 3, locks = ["tape"] },
    { id = "late", site = "north", submit = "10m", runtime = "30m", cores = 2 },
    { id = "second", site = "north", submit = "20m", runtime = "1h", locks = ["tape"] },
    { id = "wide", site = "=south", submit = "30m", runtime = "1h", cores = 5 },
]
"#;

#[test]
fn a_small_run_in_each_format() {
    let folder = Folder::with(&[("small.toml", SMALL)]);
    let results = folder.gridweave("run small.toml --format json --jobs-out jobs.csv").json();
    // Only `second` waits, for 40 minutes; 3 + 1 core-hours cost 1 each, and one costs 2.
    assert_eq!(results["wait_s"]["mean"], 800.0);
    assert_eq!(results["cost"], 6.0);
    assert_eq!(results["sites"][1]["lent_core_s"], 3600.0);
    let mut printed = folder.read("jobs.csv");
    for flags in ["", "--format csv", "--explain late", "--explain second", "--explain wide"] {
        let output = folder.gridweave(&format!("run small.toml {flags}")).success();
        write!(printed, "\n$ gridweave run small.toml {flags}\n{output}").unwrap();
    }
    snapshot("run-small", &printed.replace(" \n", "\n"));
}

#[test]
fn recorded_waits_stand_beside_simulated_ones_at_the_logs_own_load() {
    let log = "1 0 10 100 1 -1 -1 1 -1 -1 1 1 1 1 1 -1 -1 -1\n2 0 30 100 1 -1 -1 1 -1 -1 1 1 1 1 1 -1 -1 -1\n";
    let folder = Folder::with(&[("log.swf", log)]);
    let run = |flags| folder.gridweave(&format!("run --trace log.swf --cores 1 {flags}")).success();
    let page = run("");
    assert!(page.contains("Wait              mean 50.00 s"), "{page}");
    assert!(page.contains("Recorded wait     mean 20.00 s over 2 jobs"), "{page}");
    assert!(!run("--load-factor 2").contains("Recorded"));
}

#[test]
fn logging_tells_stories_on_standard_error_and_changes_no_result() {
    let arguments = ["run", "priced", "--scheduler", "two-choices", "--format", "json"];
    let quiet = gridweave(arguments);
    assert_eq!(quiet.stderr, "");
    for command in [command().arg("-v"), command().env("RUST_LOG", "gridweave::job=info")] {
        let told = finish(command.args(arguments));
        assert!(told.stderr.contains("job 17 at "), "{}", told.stderr);
        assert_eq!(told.success(), quiet.stdout);
    }
}

#[test]
fn the_built_in_scenarios_lose_no_job() {
    let mut table = String::new();
    for name in BUILT_IN {
        let scenario = Scenario::open(name).unwrap();
        let metrics = scenario.run(&scenario.own_policies().unwrap()).unwrap();
        let (jobs, wait) = (metrics.jobs, metrics.wait_s.mean);
        assert_eq!(jobs.submitted, jobs.completed + jobs.failed, "{name}");
        writeln!(table, "{name:<15} {:>5} jobs, mean wait {wait:>9.2} s", jobs.submitted).unwrap();
    }
    snapshot("built-in-scenarios", &table);
}
