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
        (3, &serde_json::json!([]))
    );
}

/// Site a can run one of its six jobs at a time, and b lends two of its eight cores.
const SIX_JOBS: &str = r#"
site = [{ name = "a", cores = 1 }, { name = "b", cores = 8 }]
network = { latency = "10s" }
job = [
  { site = "a", runtime = 100 }, { site = "a", runtime = 100 }, { site = "a", runtime = 100 },
  { site = "a", runtime = 100 }, { site = "a", runtime = 100 }, { site = "a", runtime = 100 },
]
"#;

#[test]
fn the_omniscient_reference_keeps_the_terms_and_pays_nothing_for_messages() {
    let scenario = format!("sharing = {{ lend_at_most = 0.25 }}{SIX_JOBS}");
    let folder = Folder::with(&[("s.toml", &scenario)]);
    let results = folder.gridweave("compare s.toml --scheduler least-wait --format json").json();
    let wait = |name: &str| results["reference_runs"][name][0]["wait_s"]["mean"].as_f64().unwrap();
    // One core at home and two under the cap run the six jobs in two rounds.
    assert_eq!([wait("alone"), wait("omniscient"), wait("pooled")], [250.0, 50.0, 0.0]);
    let own = results["runs"][0]["wait_s"]["mean"].as_f64().unwrap();
    let share = results["ranking"][0]["share_of_omniscient"].as_f64().unwrap();
    assert!(own > 50.0 && (share - (250.0 - own) / 200.0).abs() < 1e-9, "{own} {share}");
}

#[test]
fn the_omniscient_reference_believes_no_site_that_overstates_its_offers() {
    let terms =
        "sharing = { lend_at_most = 0.25 }\nfault = [{ dishonest = 'b', overstates = true }]";
    let folder = Folder::with(&[("s.toml", &format!("{terms}{SIX_JOBS}"))]);
    let results = folder.gridweave("compare s.toml --scheduler least-wait --format json").json();
    assert_eq!(results["reference_runs"]["omniscient"][0]["jobs"]["remote"], 0);
}

#[test]
fn a_comparison_has_the_omniscient_reference_only_if_it_has_or_sweeps_terms() {
    let folder = Folder::with(&[("s.toml", SIX_JOBS)]);
    let has_it = |flags: &str| {
        let command = format!("compare s.toml --scheduler least-wait --format json{flags}");
        folder.gridweave(&command).json()["reference_runs"].get("omniscient").is_some()
    };
    assert_eq!([has_it(""), has_it(" --sweep sharing.lend_at_most=0.25,0.5")], [false, true]);
}

#[test]
fn a_name_in_a_term_is_pointed_out_only_if_no_site_that_has_the_term_knows_it() {
    let scenario = gridweave_harness::scenario::Scenario::parse(
        r#"
sharing = { pinned_users = ["ann"], pinned_partitions = ["secur"] }
site = [
  { name = "a", cores = 1, partition = [{ name = "secure", default = true }] },
  { name = "b", cores = 1, sharing = { movable_users = ["ann"] } },
]
job = [{ site = "a", runtime = 1, user = "ann" }, { site = "b", runtime = 1, user = "bob" }]
"#,
    );
    let notes = scenario.unwrap().notes().to_vec();
    assert_eq!(notes.len(), 2, "{notes:?}");
    assert!(notes[0].contains("`movable_users` names `ann`"), "{notes:?}");
    assert!(
        notes[1].contains("`secur`") && notes[1].contains("did you mean `secure`"),
        "{notes:?}"
    );
}

#[test]
fn a_common_guest_qos_applies_at_the_sites_that_have_it() {
    let sites = |qos: &str| {
        let text = format!(
            r#"
sharing = {{ guest_qos = "{qos}" }}
site = [
  {{ name = "a", cores = 1, qos = [{{ name = "normal" }}] }},
  {{ name = "b", cores = 1, qos = [{{ name = "normal" }}, {{ name = "guest" }}] }},
]
job = [{{ site = "a", runtime = 1 }}]
"#
        );
        let world = gridweave_harness::scenario::Scenario::parse(&text)?.world(1)?;
        let own = world.sites().iter().map(|site| site.cluster.as_ref()?.guest_qos.clone());
        Ok::<_, gridweave_harness::Error>(Vec::from_iter(own))
    };
    assert_eq!(sites("guest").unwrap(), [None, Some("guest".into())]);
    assert!(sites("gust").unwrap_err().to_string().contains("did you mean `guest`"));
}
