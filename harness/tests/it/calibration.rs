//! `calibrate`, on the logs of clusters whose rules are known.

use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::Folder;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A cluster, and the log that it kept of 600 jobs. They bring about 37 cores' work, over twelve days.
struct Truth(Folder);

impl Truth {
    /// The log has each job's partition in the column of that name.
    fn new(keys: &str, column: &str) -> Self {
        let mut chance = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut submit, mut jobs) = (0, Vec::new());
        for id in 0..600 {
            let (runtime, cores) = (chance.random_range(1800..18_000), chance.random_range(1..13));
            let (estimate, user) = (runtime * chance.random_range(1..3), chance.random_range(0..5));
            jobs.push(format!(
                "{id},{submit},{runtime},{estimate},{cores},u{user},{}",
                ["a", "b"][id % 2]
            ));
            submit += chance.random_range(0..3500);
        }
        let header = "job_id,submit,runtime,estimate,cores,user";
        let folder = Folder::with(&[
            ("jobs.csv", &format!("{header},partition\n{}", jobs.join("\n"))),
            (
                "truth.toml",
                &format!("workload = [{{ trace = 'jobs.csv' }}]\n[[site]]\nname = 'log'\n{keys}"),
            ),
        ]);
        folder.gridweave("run truth.toml --jobs-out run.csv").success();
        let run = folder.read("run.csv");
        let mut rows = run.lines().map(|line| Vec::from_iter(line.split(',')));
        let wait = rows.next().unwrap().iter().position(|&name| name == "waiting_time").unwrap();
        let mut log = format!("{header},{column},wait\n");
        for row in rows {
            writeln!(log, "{},{}", jobs[row[0].parse::<usize>().unwrap()], row[wait]).unwrap();
        }
        std::fs::write(folder.0.path().join("log.csv"), log).unwrap();
        Self(folder)
    }

    /// The keys that are fitted to its log, if it is declared to have so many cores.
    fn fit(&self, cores: u32) -> Value {
        let command =
            format!("calibrate --trace log.csv --cores {cores} --out fitted.toml --format json");
        self.0.gridweave(&command).json()["sites"][0]["fitted"].take()
    }

    /// By what share a sweep changes a scenario's mean wait.
    fn change(&self, scenario: &str, sweep: &str) -> f64 {
        let results = self
            .0
            .gridweave(&format!(
                "compare {scenario} --scheduler local --sweep {sweep} --format json"
            ))
            .json();
        let wait = |step: usize| number(&results["ranking"][step]["wait_s"]["mean"]);
        wait(1) / wait(0) - 1.0
    }

    /// Fits it, and holds the model's what-ifs against its own.
    #[track_caller]
    fn predicted(&self, cores: u32) -> Value {
        let keys = self.fit(cores);
        for sweep in ["extra_cores=0,16", "load=1,0.85"] {
            let [real, model] = ["truth.toml", "fitted.toml"].map(|own| self.change(own, sweep));
            assert!((real - model).abs() < 0.1, "{sweep}: {real} but {model} with {keys}");
        }
        keys
    }
}

fn fitted(keys: &str, cores: u32) -> Value {
    Truth::new(keys, "ignored").predicted(cores)
}

#[test]
fn a_site_that_is_as_declared_gets_no_rule() {
    assert_eq!(fitted("cores = 48", 48), json!({}));
}

#[test]
fn a_size_is_corrected_either_way_and_its_evidence_is_written() {
    let truth = Truth::new("cores = 48", "ignored");
    for declared in [8, 64] {
        assert_eq!(truth.fit(declared), json!({ "cores": 48 }));
    }
    let text = truth.0.read("fitted.toml");
    let line = text.lines().find(|line| line.starts_with("cores = 48")).unwrap();
    assert!(line.contains("# in place of 64: use stood at 48 cores"), "{line}");
    assert_eq!(truth.0.gridweave("validate fitted.toml --format json").json()["trust"], "good");
}

#[test]
fn a_limit_and_an_order_are_found_together_with_a_size() {
    let keys = fitted("cores = 48\nper_user = { jobs = 2 }\npriority = 'shortest-first'", 64);
    assert_eq!(
        keys,
        json!({ "cores": 48, "per_user": { "jobs": 2 }, "priority": "shortest-first" })
    );
    assert_eq!(
        fitted("cores = 64\nper_user = { cores = 16 }", 64),
        json!({ "per_user": { "cores": 16 } })
    );
}

#[test]
fn whole_nodes_are_found() {
    let keys = fitted(
        "nodes = [{ count = 9, cores = 8 }]\npartition = [{ name = 'all', exclusive = true }]",
        72,
    );
    assert_eq!(keys["nodes"], json!([{ "names": "n[1-9]", "cores": 8 }]));
    assert_eq!(keys["partition"][0]["exclusive"], true);
}

#[test]
fn partitions_with_their_own_nodes_are_found_whichever_column_names_them() {
    let rules = "nodes = [{ count = 56, cores = 1 }]\n\
        partition = [{ name = 'a', nodes = 'n[1-24]' }, { name = 'b', nodes = 'n[25-56]' }]";
    // A log's own sites are partitions once `--cores` makes them one machine, as with SWF.
    for (column, prefix) in [("partition", ""), ("site", "partition-")] {
        let keys = Truth::new(rules, column).predicted(56);
        let mut names = Vec::from_iter(
            keys["partition"].as_array().unwrap().iter().map(|own| own["name"].to_string()),
        );
        names.sort();
        assert_eq!(names, ["a", "b"].map(|name| format!("\"{prefix}{name}\"")));
    }
}

#[test]
fn maintenance_is_told_from_an_outage() {
    let rules = "cores = 64\nreservation = [{ at = '3d', duration = '12h' }]\n\
        outage = [{ at = '7d', duration = '3h', drains = true }]";
    let keys = fitted(rules, 64);
    let counts = ["reservation", "outage"].map(|key| keys[key].as_array().map(Vec::len));
    assert_eq!(counts, [Some(1); 2], "{keys}");
}

#[test]
fn growth_is_found() {
    let keys = fitted("cores = 56\noutage = [{ cores = 16, duration = '6d', drains = true }]", 56);
    assert_eq!(keys["outage"][0]["cores"], 16, "{keys}");
}

#[test]
fn real_holds_are_called_unexplained_and_every_what_if_is_a_range() {
    let truth = Truth::new("cores = 48\nhold = { share = 0.4, duration = '5h' }", "ignored");
    let keys = truth.predicted(48);
    let names = Vec::from_iter(keys.as_object().unwrap().keys());
    assert_eq!(names, ["unexplained", "unexplained_as", "unexplained_stretch"]);
    assert_eq!(keys["unexplained_as"], "hold");
    assert_ne!(truth.0.gridweave("validate fitted.toml --format json").json()["trust"], "good");
    // Both ends give today's wait.
    assert!(truth.change("fitted.toml", "unexplained_as=hold,queueing").abs() < 0.1);

    let command = "compare fitted.toml --scheduler local --sweep extra_cores=16";
    let found = &truth.0.gridweave(&format!("{command} --format json")).json()["ranges"][0];
    assert!(number(&found["as_queueing"]) < number(&found["as_hold"]) - 0.2, "{found}");
    let range = number(&found["range"][0])..number(&found["range"][1]);
    assert!(range.contains(&truth.change("truth.toml", "extra_cores=0,16")), "{found}");
    assert!(truth.0.gridweave(command).success().contains("as a hold"));
}

#[test]
fn the_keys_of_the_unexplained_wait_act_on_jobs_by_class() {
    let keys = "workload = [{ trace = 'log.csv' }]\n[[site]]\nname = 'a'\ncores = 8\nunexplained_stretch = 1.5\n\
        unexplained = [{ cores = 1, estimate = '1h', wait = '10s' }, { cores = 1, wait = '50s' }]";
    let log = "submit,runtime,cores\n0,100,1\n0,4000,1\n0,100,4\n";
    let run = |more: &str| {
        Folder::with(&[("s.toml", &format!("{keys}\n{more}")), ("log.csv", log)])
            .gridweave("run s.toml --format json")
    };
    let figures = |results: Value| [&results["wait_s"]["mean"], &results["makespan_s"]].map(number);
    assert_eq!(figures(run("").json()), [20.0, 4050.0]);
    assert_eq!(figures(run("unexplained_as = 'queueing'").json()), [0.0, 6000.0]);
    let shrunk = keys.replace("1.5", "0.5");
    let refusal =
        Folder::with(&[("s.toml", &shrunk), ("log.csv", log)]).gridweave("run s.toml").refusal();
    assert!(refusal.contains("from 1 to 100"), "{refusal}");
}

#[test]
fn what_a_clusters_files_say_stays_and_what_they_lack_is_fitted() {
    let rules = "nodes = [{ count = 4, cores = 16 }]\nqueue = 'slurm'\nper_user = { jobs = 2 }";
    let truth = Truth::new(rules, "ignored");
    let conf = "PriorityType=priority/basic\nNodeName=n[1-4] CPUs=16\nPartitionName=all Nodes=ALL Default=YES\n";
    std::fs::create_dir(truth.0.0.path().join("c")).unwrap();
    std::fs::write(truth.0.0.path().join("c/slurm.conf"), conf).unwrap();
    let fit = truth.0.gridweave("calibrate --trace log.csv --cluster c --format json").json();
    assert_eq!(fit["sites"][0]["fitted"], json!({ "per_user": { "jobs": 2 } }));
}

#[test]
fn a_fitted_scenario_outlives_its_log() {
    // Every day one user submits 20 jobs of an hour, which run five at a time. Later days have no waits.
    let log = |days: usize| {
        let job = |(day, nth): (usize, usize)| {
            let wait = if day < 32 { (3600 * (nth / 5)).to_string() } else { String::new() };
            format!("{},3600,1,u{},{wait}\n", day * 86_400, day % 3)
        };
        let jobs = (0..days).flat_map(|day| (0..20).map(move |nth| (day, nth)));
        format!("submit,runtime,cores,user,wait\n{}", String::from_iter(jobs.map(job)))
    };
    let folder = Folder::with(&[("log.csv", &log(32))]);
    let fit = folder
        .gridweave("calibrate --trace log.csv --cores 20 --out fitted.toml --format json")
        .json();
    assert_eq!(number(&fit["held_out"]["job_error"]), 0.0);
    std::fs::write(folder.0.path().join("log.csv"), log(64)).unwrap();
    let results = folder.gridweave("run fitted.toml --format json").json();
    assert_eq!(
        [&results["jobs"]["completed"], &results["wait_s"]["mean"]].map(number),
        [1280.0, 5400.0]
    );
}
