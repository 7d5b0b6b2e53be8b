//! The papers' filters, and all five papers in one run.

use serde_json::Value;

use crate::support::{Folder, snapshot};

fn run(arguments: &str) -> Value {
    Folder::with(&[]).gridweave(&format!("run {arguments} --format json")).json()
}

fn number(results: &Value, pointer: &str) -> f64 {
    results.pointer(pointer).unwrap().as_f64().unwrap()
}

#[test]
fn taking_any_paper_away_makes_its_own_measure_worse() {
    let all = run("all-five");
    for (without, measure) in [
        ("--filter fair-lending,affordable", "/jobs/resubmitted"),
        ("--filter trusted,affordable", "/sites/15/borrowed_core_s"),
        ("--filter trusted,fair-lending", "/cost"),
        ("--discovery directory", "/messages/discovery"),
        ("--mutex central", "/lock_wait_s/mean"),
    ] {
        let fewer = run(&format!("all-five {without}"));
        assert!(number(&fewer, measure) > 1.05 * number(&all, measure), "{without}");
    }
}

#[test]
fn among_liars_trust_makes_any_scheduler_beat_going_alone() {
    let wait = |policies: &str| number(&run(&format!("dishonest {policies}")), "/wait_s/mean");
    for scheduler in ["lending", "least-wait"] {
        assert!(wait(&format!("--scheduler {scheduler} --filter trusted")) < wait("") / 2.0);
    }
}

#[test]
fn each_filter_keeps_its_results() {
    let lines = ["none", "trusted", "fair-lending", "affordable"].map(|filter| {
        let results = run(&format!("all-five --filter {filter}"));
        let [wait_s, again, borrowed_s, cost] =
            ["/wait_s/mean", "/jobs/resubmitted", "/sites/15/borrowed_core_s", "/cost"].map(|key| number(&results, key));
        format!("{filter}: wait {wait_s:.0} s, {again} resubmitted, the free rider borrows {borrowed_s:.0} core-s, cost {cost:.0}")
    });
    snapshot("filters", &lines.join("\n"));
}

#[test]
fn a_chain_of_discovery_policies_is_named_in_the_results() {
    let results = run("hot-spot --scheduler least-wait --discovery buddy+directory");
    assert_eq!(
        [&results["policies"]["discovery"], &results["fallbacks"][0]["type"]],
        ["buddy", "directory"]
    );
}

#[test]
fn messages_are_written_for_perfetto() {
    let folder = Folder::with(&[]);
    let results = folder
        .gridweave(
            "run hot-spot --scheduler weave --messages all --messages-out t.json --format json",
        )
        .json();
    let trace: Value = serde_json::from_str(&folder.read("t.json")).unwrap();
    let count = |phase: &str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == phase).count()
    };
    assert_eq!([count("s"), count("f")], [number(&results, "/messages/total") as usize; 2]);
}
