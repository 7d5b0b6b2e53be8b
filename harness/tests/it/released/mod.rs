//! What version 0.1.0 wrote still opens, and its scenarios still give its results.
//!
//! The program of commit 5103f71 read the scenarios and logs in `files` and wrote the rest, by the
//! commands in these tests. Never write them again with a later one. Keys and columns may be added.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Finished, command, finish};

fn folder() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/it/released/files"].iter().collect()
}

fn run(line: &str) -> Finished {
    finish(command().current_dir(folder()).args(line.split(' ')))
}

fn stored(name: &str) -> String {
    fs::read_to_string(folder().join(name)).unwrap()
}

#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let path = format!("{path}.{key}");
                assert_holds(now.get(key).unwrap_or_else(|| panic!("{path} is gone")), then, &path);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_holds(now, then, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "at {path}"),
    }
}

fn rows(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Result<Vec<BTreeMap<String, String>>, _> = reader.deserialize().collect();
    serde_json::json!(rows.unwrap())
}

/// The results include the scenario's fingerprint.
#[test]
fn a_scenario_with_every_key_gives_its_stored_results() {
    let then = serde_json::from_str(&stored("results.json")).unwrap();
    assert_holds(&run("compare every-key.toml --format json").json(), &then, "");
}

#[test]
fn stored_shards_merge_to_their_stored_ranking_and_to_the_runs_of_today() {
    let merged = run("merge . --format csv").success();
    assert_holds(&rows(&merged), &rows(&stored("merged.csv")), "");

    let today = run("compare init.toml --scheduler random --seeds 2 --format json").json();
    let merged = run("merge . --format json").json();
    assert_eq!(today["fingerprint"], merged["fingerprint"]);
    let shard: Value = serde_json::from_str(&stored("shard-0-of-2.json")).unwrap();
    // Run 2 is the first combination's, after those of the two references.
    for results in [today, merged] {
        assert_holds(&results["runs"][0], &shard["runs"]["2"]["Ok"]["results"], "");
    }
}

#[test]
fn a_stored_jobs_file_is_written_alike_and_reads_as_a_log() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("jobs.csv");
    let line = "run init.toml --scheduler least-wait --jobs-out".split(' ');
    finish(command().current_dir(folder()).args(line).arg(&path)).success();
    assert_holds(&rows(&fs::read_to_string(path).unwrap()), &rows(&stored("jobs.csv")), "");

    // The cores times the runtimes in north.csv and south.csv add up to this.
    let page = run("inspect jobs.csv").success();
    assert!(page.contains("8 of 8 rows") && page.contains("6,800 core-seconds"), "{page}");
}

#[test]
fn the_built_in_scenarios_keep_their_fingerprints() {
    let pinned = [
        ("default", "2a740616259ab38415bbdaa6d834a1e30c2f077c39590fb53e6676404bf9be1c"),
        ("balanced", "cfdca14286a3e867645d55b247a46238f7b0e4ac2bf934a274f28463f3e7c72d"),
        ("hot-spot", "de4dd7ccc01715822c6196f18f6e097bfd39338a221831ead1e6e079af25b83a"),
        ("follow-the-sun", "b62ee09fc51279197c347ba6286fd4377e2d47591338d3fad724dbaf43889882"),
        ("lock-heavy", "c6b33f70284b0a69d1926f280f91e3497daa548f01c1685e573d2375e337e831"),
        ("priced", "5171bf696b6204d9234fe7c3be88dfe8307d5a49c9faa24dea2eb9a32707e3e6"),
        ("dishonest", "61fd4b0b2f0baf4f0e44a8a8f8982409c727707e358be357e7ae0fc4d840c6e1"),
        ("crashes", "69ecd466a72f3bf71294122a9b338c42bdd22e3df2350334020c37072372099e"),
        ("arbiter-down", "646d7891ec67eff87ee3df71f295277b8d8d5ac0504a19141ac623b7ef517496"),
    ];
    for (name, fingerprint) in pinned {
        let results = run(&format!("compare {name} --scheduler local --seeds 1 --format json"));
        assert_eq!(results.json()["fingerprint"], fingerprint, "{name}");
    }
}
