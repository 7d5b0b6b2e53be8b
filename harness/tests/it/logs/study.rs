//! From logs to results on the command line, with waits that can be worked out by hand.

use serde_json::{Value, json};

use super::*;

const HEADER: &str = "JobID|Cluster|Submit|Start|Elapsed|NCPUS|State\n";

/// At `north` the second job has to wait 90 s for the first, and really waited 150 s.
fn two_clusters() -> Folder {
    let north = "1|north|2025-03-01T08:00:00|2025-03-01T08:00:00|01:40|4|COMPLETED\n\
                 2|north|2025-03-01T08:00:10|2025-03-01T08:02:40|01:40|4|COMPLETED\n";
    let south = "1|south|2025-03-01T08:16:40|2025-03-01T08:16:40|00:50|4|COMPLETED\n";
    Folder::with(&[("n.txt", &format!("{HEADER}{north}")), ("s.txt", &format!("{HEADER}{south}"))])
}

fn run(flags: &str) -> Value {
    two_clusters().run(&format!("run --format json --trace n.txt{flags}")).json()
}

#[test]
fn recorded_waits_stand_beside_the_simulated_ones() {
    let results = run("");
    assert_eq!(results["wait_s"]["mean"], 45.0);
    assert_eq!(results["recorded_wait_s"], json!({"jobs": 2, "mean": 75.0, "sites": [75.0]}));
    assert!(two_clusters().run("run --trace n.txt").success().contains("mean 75.00 s"));
}

#[test]
fn several_logs_are_one_federation() {
    let results = run(" --trace s.txt --scheduler least-wait");
    assert_eq!([&results["sites"][0]["name"], &results["sites"][1]["name"]], ["north", "south"]);
    assert_eq!(results["sites"][1]["lent_core_s"], 400.0);
}

#[test]
fn logs_are_on_a_common_clock_or_each_on_its_own() {
    assert_eq!(run(" --trace s.txt")["makespan_s"], 1050.0);
    assert_eq!(run(" --trace s.txt --clock own")["makespan_s"], 200.0);
}

#[test]
fn a_load_factor_brings_the_jobs_closer() {
    assert_eq!(run(" --load-factor 2")["wait_s"]["max"], 95.0);
}

#[test]
fn a_warm_up_runs_unmeasured_and_a_window_does_not_run() {
    let warmed = run(" --warm-up 5s");
    assert_eq!([&warmed["wait_s"]["mean"], &warmed["recorded_wait_s"]["mean"]], [90.0, 150.0]);
    let cut = run(" --from 2025-03-01T08:00:05");
    assert_eq!((&cut["jobs"]["submitted"], &cut["wait_s"]["mean"]), (&json!(1), &json!(0.0)));
}

#[test]
fn a_named_license_is_held_by_one_job_at_a_time() {
    let row = "1700000000|01:00|1|cpu=1,license/tape=1|COMPLETED";
    let log = format!("JobID|Submit|Elapsed|NCPUS|ReqTRES|State\n1|{row}\n2|{row}\n");
    let folder = Folder::with(&[("log", &log)]);
    let longest_wait = |flags: &str| {
        let results = folder.run(&format!("run --trace log --cores 2 --format json{flags}")).json();
        results["wait_s"]["max"].as_f64().unwrap().round()
    };
    assert_eq!((longest_wait(""), longest_wait(" --locks tape")), (0.0, 60.0));
}

#[test]
fn the_jobs_that_a_run_writes_read_back_the_same() {
    for name in ["sacct-parsable2.txt", "jobs.csv", "batsim.json"] {
        let text = case_text(name).replace("\na,", "\n=a,");
        let folder = Folder::with(&[("log", &text)]);
        folder.run("run --trace log --jobs-out jobs.csv").success();
        let sorted = |text: &str| {
            let mut jobs = jobs(&read(text));
            jobs.sort_by(|a, b| a.id.cmp(&b.id));
            jobs
        };
        assert_eq!(sorted(&folder.text("jobs.csv")), sorted(&text), "{name}");
        assert!(folder.run("run --trace log --jobs-out ./log").refusal().contains("the input"));
    }
}

#[test]
fn a_bad_row_is_a_warning_or_else_an_error() {
    let folder = Folder::with(&[("log", "submit,runtime,cores\n0,60,1\n0,soon,1\n")]);
    let lenient = folder.run("run --trace log --format json");
    assert!(lenient.stderr.contains("warning: log:3: skipped 1 row"), "{}", lenient.stderr);
    assert_eq!(lenient.json()["jobs"]["submitted"], 1);
    assert!(folder.run("run --trace log --strict").refusal().contains("log:3: malformed"));
}
