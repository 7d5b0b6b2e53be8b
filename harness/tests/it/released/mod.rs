//! What earlier programs stored opens whole, and their scenarios give their results.
//!
//! Each folder is named for the commit whose program read the scenarios and logs in it and wrote the rest,
//! by the commands in these tests. Never write them again with a later one. Keys, columns and references may be added.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Finished, command, finish};

/// The files of one commit.
#[derive(Clone, Copy)]
struct Stored(&'static str);

const FIRST: Stored = Stored("5103f71");
/// Its `every-key.toml` has the keys that the first lacks.
const SECOND: Stored = Stored("259c8d0");

impl Stored {
    fn folder(self) -> PathBuf {
        [env!("CARGO_MANIFEST_DIR"), "tests/it/released", self.0].iter().collect()
    }

    fn run(self, line: &str) -> Finished {
        finish(command().current_dir(self.folder()).args(line.split(' ')))
    }

    /// Runs a command on `every-key.toml` as its program understood it. That took the jobs of a log with no
    /// partitions to be of none, not of their site's default, so `movable_partitions` let none of them leave.
    fn run_as_understood(self, line: &str) -> Finished {
        if self.0 != SECOND.0 {
            return self.run(line);
        }
        let scratch = tempfile::tempdir().unwrap();
        let mut text = self
            .text("every-key.toml")
            .replace(r#"movable_partitions = ["batch"]"#, "movable_partitions = []");
        for (key, name) in [("cluster", "east"), ("trace", "log.csv")] {
            text = text.replace(
                &format!("{key} = {name:?}"),
                &format!("{key} = {:?}", self.folder().join(name)),
            );
        }
        fs::write(scratch.path().join("every-key.toml"), text).unwrap();
        finish(command().current_dir(scratch.path()).args(line.split(' ')))
    }

    fn text(self, name: &str) -> String {
        fs::read_to_string(self.folder().join(name)).unwrap()
    }

    fn json(self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }
}

/// A fingerprint holds only within one build.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::String(_), Value::String(_)) if path.ends_with(".fingerprint") => {}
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

#[test]
fn a_scenario_with_every_key_gives_its_stored_results() {
    for stored in [FIRST, SECOND] {
        stored.run("compare every-key.toml").success();
        let mut now = stored.run_as_understood("compare every-key.toml --format json").json();
        now["references"].as_array_mut().unwrap().retain(|row| row["name"] != "omniscient");
        assert_holds(&now, &stored.json("results.json"), stored.0);
    }
}

#[test]
fn stored_shards_merge_to_their_stored_ranking_and_to_the_runs_of_today() {
    for (stored, flags) in [
        (FIRST, "--scheduler random --seeds 2"),
        (SECOND, "--scheduler local --periods 2 --sweep site.queue=fcfs,slurm"),
    ] {
        let merged = stored.run("merge . --format csv").success();
        assert_holds(&rows(&merged), &rows(&stored.text("merged.csv")), stored.0);

        let today = stored.run(&format!("compare init.toml {flags} --format json")).json();
        let merged = stored.run("merge . --format json").json();
        let shard = stored.json("shard-0-of-2.json");
        assert_eq!(merged["fingerprint"], shard["design"]["fingerprint"]);
        // Run 2 is the first combination's, after those of the two references.
        for results in [today, merged] {
            assert_holds(&results["runs"][0], &shard["runs"]["2"]["Ok"]["results"], stored.0);
        }
    }
}

#[test]
fn a_stored_shard_is_not_merged_with_one_of_today() {
    let scratch = tempfile::tempdir().unwrap();
    let out = scratch.path().to_str().unwrap();
    FIRST
        .run(&format!("compare init.toml --scheduler random --seeds 2 --shard 1/2 --out {out}"))
        .success();
    let message = FIRST.run(&format!("merge shard-0-of-2.json {out}")).refusal();
    assert!(message.contains("different builds"), "{message}");
}

#[test]
fn a_stored_jobs_file_is_written_alike_and_reads_as_a_log() {
    // The work is the sum of the cores times the runtimes: in north.csv and south.csv, and in jobs.csv.
    for (stored, arguments, read, work) in [
        (FIRST, "init.toml --scheduler least-wait", "8 of 8 rows", "6,800 core-seconds"),
        (SECOND, "every-key.toml", "84 of 84 rows", "94,688 core-seconds"),
    ] {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("jobs.csv");
        stored
            .run_as_understood(&format!("run {arguments} --jobs-out {}", path.display()))
            .success();
        let now = rows(&fs::read_to_string(path).unwrap());
        let mut then = rows(&stored.text("jobs.csv"));
        // The stored numbers of cores take no notice of nodes, so some lie outside the job's own.
        for row in then.as_array_mut().unwrap() {
            if row.get("node_list").is_some_and(|nodes| nodes != "") {
                row.as_object_mut().unwrap().remove("allocated_resources");
            }
        }
        assert_holds(&now, &then, stored.0);

        let page = stored.run("inspect jobs.csv").success();
        assert!(page.contains(read) && page.contains(work), "{page}");
    }
}

/// `calibrate --trace log.csv --cores 20` and `study --trace log.csv --scheduler random` wrote these.
#[test]
fn stored_models_wait_as_their_log_does() {
    // Eight times, two jobs wait 600 s and two wait 1,200 s. The log has 52 jobs.
    for name in ["fitted.toml", "studied.toml"] {
        let wait_s = &SECOND.run(&format!("run {name} --format json")).json()["wait_s"]["mean"];
        assert!((wait_s.as_f64().unwrap() - 8.0 * 3600.0 / 52.0).abs() < 1e-9, "{name}: {wait_s}");
    }
}
