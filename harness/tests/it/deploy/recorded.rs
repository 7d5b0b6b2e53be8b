//! Recordings of real Slurm clusters before and after a study's files, which `slurm/record.sh` made.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::support::Folder;

fn recorded(path: &str) -> String {
    fs::read_to_string(format!("{}/tests/it/deploy/slurm/{path}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// A row of an export that really ran.
struct Ran {
    id: String,
    site: String,
    user: String,
    is_guest: bool,
    /// Its submission, start and end.
    times: [i64; 3],
    cores: i64,
    is_requeued: bool,
}

fn runs(proof: &str, sites: &[&str], when: &str, seed: u32) -> Vec<Ran> {
    let logs = Vec::from_iter(
        sites.iter().map(|site| recorded(&format!("{proof}/{site}/{when}-{seed}.txt"))),
    );
    let ran = |line: &str| {
        let cells = Vec::from_iter(line.split('|'));
        let time = |column: usize| {
            Some(format!("{}Z", cells[column]).parse::<jiff::Timestamp>().ok()?.as_second())
        };
        Some(Ran {
            id: cells[0].into(),
            site: cells[1].into(),
            user: cells[3].into(),
            is_guest: cells[4].starts_with("guests_"),
            times: [time(7)?, time(9)?, time(10)?],
            cores: cells[14].parse().ok()?,
            is_requeued: cells[13] != "COMPLETED",
        })
    };
    logs.iter().flat_map(|log| log.lines().filter_map(ran)).collect()
}

/// From each job's first submission to its last start.
fn mean_wait_s(runs: &[Ran]) -> f64 {
    let mut jobs = BTreeMap::<_, [i64; 2]>::new();
    for Ran { id, site, times: [submit, start, _], .. } in runs {
        // Only a federation's ids, which are long, are the same at all its clusters.
        let job = jobs.entry((id, (id.len() < 8).then_some(site))).or_insert([*submit, *start]);
        *job = [job[0].min(*submit), job[1].max(*start)];
    }
    jobs.values().map(|[submit, start]| (start - submit) as f64).sum::<f64>() / jobs.len() as f64
}

/// A study of the first half of a recording, and the option whose files were then applied.
fn studied(proof: &str, sites: &[&str], seed: u32) -> (Folder, Value) {
    let mut files = vec![("sites.toml".to_owned(), recorded(&format!("{proof}.toml")))];
    for site in sites {
        let (before, after) = (format!("before-{seed}.txt"), format!("after-{seed}.txt"));
        let kept = ["slurm.conf", "qos.txt", "assoc.txt"].map(|name| (name, name));
        for (to, from) in [("sacct.txt", &*before), ("later.txt", &*after)].into_iter().chain(kept)
        {
            files.push((format!("{site}/{to}"), recorded(&format!("{proof}/{site}/{from}"))));
        }
    }
    let folder = Folder::with(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
    let study =
        folder.gridweave("study sites.toml --scheduler local --out out --format json").json();
    let name = recorded(&format!("{proof}/option-{seed}.txt"));
    let option = study["options"].as_array().unwrap().iter().find(|own| own["name"] == name.trim());
    (folder, option.unwrap().clone())
}

fn promise(folder: &Folder, option: &Value, sites: &[&str], log: &str) -> Value {
    let logs = String::from_iter(sites.iter().map(|site| format!(" --trace {site}/{log}")));
    let scenario = option["scenario"].as_str().unwrap();
    folder.gridweave(&format!("validate out/{scenario} --format json{logs}")).json()["promise"]
        .take()
}

fn assert_comes_true(proof: &str, sites: &[&str]) {
    let mut errors = Vec::new();
    for seed in 1..=3 {
        let (folder, option) = studied(proof, sites, seed);
        let [before_s, after_s] =
            ["before", "after"].map(|when| mean_wait_s(&runs(proof, sites, when, seed)));
        let (predicted, measured) =
            (option["change"]["mean"].as_f64().unwrap(), after_s / before_s - 1.0);
        println!(
            "{proof} {seed}: {before_s:.1} s to {after_s:.1} s, {measured:+.3} against {predicted:+.3}"
        );
        errors.push(measured - predicted);

        let promise = promise(&folder, &option, sites, "later.txt");
        println!("{promise}");
        assert!((promise["recorded_wait_s"].as_f64().unwrap() - after_s).abs() < 1e-6, "{promise}");
        assert_eq!(promise["jobs"], runs(proof, sites, "before", seed).len());
    }
    assert!((errors.iter().sum::<f64>() / 3.0).abs() <= 0.1, "{errors:?}");
}

#[test]
fn a_raised_limit_cuts_the_wait_as_predicted() {
    assert_comes_true("limit", &["north"]);
}

#[test]
fn sharing_changes_the_wait_as_predicted() {
    assert_comes_true("sharing", &["north", "south"]);
}

#[test]
fn validate_tells_a_gain_that_came_from_one_that_did_not() {
    let (folder, option) = studied("limit", &["north"], 1);
    let kept = |log| promise(&folder, &option, &["north"], log)["kept"].take();
    assert_eq!([kept("later.txt"), kept("sacct.txt")], ["yes", "no"]);
}

#[test]
fn guests_kept_the_cap_pinned_jobs_stayed_and_owners_reclaimed() {
    for seed in 1..=3 {
        let runs = runs("sharing", &["north", "south"], "after", seed);
        let guests = || runs.iter().filter(|ran| ran.is_guest);
        let held_at_start = |own: &Ran| {
            let is_beside = |ran: &&Ran| {
                ran.site == own.site && (ran.times[1]..ran.times[2]).contains(&own.times[1])
            };
            guests().filter(is_beside).map(|ran| ran.cores).sum::<i64>()
        };
        assert_eq!(guests().map(held_at_start).max(), Some(6));
        assert!(guests().all(|ran| ran.user != "cat") && guests().any(|ran| ran.is_requeued));
    }
}
