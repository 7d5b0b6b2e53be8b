//! The terms of sharing in a scenario, checked from the file of jobs alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::support::Folder;

const SCENARIO: &str = r#"
site = [
  { name = "a", cores = 8 },
  { name = "b", cores = 16 },
  { name = "c", cores = 16, sharing = { lend_at_most = 0.5 } },
  { name = "d", cores = 16, member = false },
]
workload = [{ trace = "jobs.csv" }]
license = [{ name = "solver", seats = 2 }]
network = { bandwidth = "100MB/s" }

[sharing]
remote_slowdown = 1.5
lend_at_most = 0.25
reclaim_after = "10m"
"#;
const JOBS: usize = 240;

#[derive(serde::Deserialize)]
struct Row {
    job_id: usize,
    home_site: String,
    site: String,
    requested_number_of_resources: i64,
    waiting_time: f64,
    starting_time: f64,
    execution_time: f64,
    finish_time: f64,
}

fn runtime_s(job: usize) -> usize {
    600 + 20 * (job * 7 % 60)
}

/// Every third job is pinned, and every tenth takes a seat. Each has ten seconds of input.
fn folder(scenario: &str) -> Folder {
    let mut jobs = String::from("job_id,submit,runtime,cores,site,movable,licenses,data\n");
    for job in 0..JOBS {
        let (home, license) = (
            ["a", "a", "a", "a", "a", "b", "d"][job % 7],
            if job % 10 == 0 { "solver" } else { "" },
        );
        writeln!(
            jobs,
            "{job},{},{},{},{home},{},{license},1000MB",
            job * 90,
            runtime_s(job),
            1 + job % 4,
            job % 3 > 0
        )
        .unwrap();
    }
    Folder::with(&[("s.toml", scenario), ("jobs.csv", &jobs)])
}

fn rows(folder: &Folder, arguments: &str) -> Vec<Row> {
    folder.gridweave(&format!("run s.toml {arguments} --jobs-out out.csv")).success();
    csv::Reader::from_reader(folder.read("out.csv").as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn peak<'a>(rows: impl Iterator<Item = &'a Row>, size: fn(&Row) -> i64) -> i64 {
    let mut changes = BTreeMap::<i64, i64>::new();
    for row in rows {
        *changes.entry((row.starting_time * 1e6).round() as i64).or_default() += size(row);
        *changes.entry((row.finish_time * 1e6).round() as i64).or_default() -= size(row);
    }
    changes
        .values()
        .scan(0, |held, change| Some(*held + change).inspect(|&now| *held = now))
        .max()
        .unwrap_or(0)
}

#[test]
fn every_scheduler_keeps_every_term() {
    let folder = folder(SCENARIO);
    let listed = folder.gridweave("list --format json").json();
    for name in
        listed["scheduler"].as_array().unwrap().iter().map(|info| info["name"].as_str().unwrap())
    {
        let rows = rows(&folder, &format!("--scheduler {name}"));
        assert_eq!(
            (rows.len(), BTreeSet::from_iter(rows.iter().map(|row| row.job_id)).len()),
            (JOBS, JOBS),
            "{name}"
        );
        let guests = rows.iter().filter(|row| row.site != row.home_site);
        assert_eq!(guests.clone().next().is_none(), name == "local", "{name}");
        for row in guests.clone() {
            assert!(
                row.job_id % 3 > 0
                    && row.site != "d"
                    && row.home_site != "d"
                    && row.waiting_time >= 10.0,
                "{name}"
            );
            assert!(
                (row.execution_time - 1.5 * runtime_s(row.job_id) as f64).abs() < 1e-3,
                "{name}"
            );
        }
        for (site, cap) in [("a", 2), ("b", 4), ("c", 8)] {
            let held = peak(guests.clone().filter(|row| row.site == site), |row| {
                row.requested_number_of_resources
            });
            assert!(held <= cap, "{name} at {site}");
        }
        assert_eq!(peak(rows.iter().filter(|row| row.job_id % 10 == 0), |_| 1), 2, "{name}");
    }
}

#[test]
fn a_site_shares_only_between_its_dates_and_under_its_own_scheduler() {
    let dated = SCENARIO.replace("sharing = { lend_at_most = 0.5 }", "joins = '2h', leaves = '4h'");
    let all = rows(&folder(&dated), "--scheduler least-wait");
    let starts =
        Vec::from_iter(all.iter().filter(|row| row.site == "c").map(|row| row.starting_time));
    assert!(!starts.is_empty() && starts.iter().all(|start| (7200.0..14_400.0).contains(start)));

    let homely = SCENARIO.replace("cores = 8", "cores = 8, scheduler = 'local'");
    let all = rows(&folder(&homely), "--scheduler least-wait");
    assert!(all.iter().all(|row| row.home_site != "a" || row.site == "a"));
}

#[test]
fn a_term_that_is_out_of_range_and_a_mutex_policy_without_seats_are_refused() {
    let error = folder(&SCENARIO.replace("0.25", "25")).gridweave("run s.toml").refusal();
    assert!(error.contains("s.toml:14: sharing.lend_at_most: must be from 0 to 1"), "{error}");
    let error = folder(SCENARIO).gridweave("run s.toml --mutex ricart-agrawala").refusal();
    assert!(error.contains("seats"), "{error}");
}

#[test]
fn the_pooled_reference_ignores_the_coordinator() {
    let results = folder(SCENARIO)
        .gridweave("compare s.toml --scheduler local --set central.coordinator=b --format json")
        .json();
    assert_eq!(
        (results["references"].as_array().unwrap().len(), &results["failures"]),
        (2, &serde_json::json!([]))
    );
}
