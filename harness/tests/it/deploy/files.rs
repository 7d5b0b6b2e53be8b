//! What `deploy/SITE` holds. `slurm/check.sh` loads such files into a real Slurm.

use std::fmt::Write;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, finish};

/// Each day the site `busy` gets twice what it can run at once, and `idle` one job.
fn study(terms: &str, flags: &str) -> (Folder, Value) {
    let mut log = String::from("submit,site,runtime,estimate,cores,user\n");
    for day in 0..20 {
        let mut job = |site| writeln!(log, "{},{site},3600,3600,1,ann", day * 86_400).unwrap();
        ["busy"; 16].into_iter().chain(["idle"]).for_each(&mut job);
    }
    let sites = "site = [{ name = 'busy', cores = 8 }, { name = 'idle', cores = 40 }]";
    let scenario = format!("workload = [{{ trace = 'jobs.csv' }}]\n{sites}\n[sharing]\n{terms}");
    let folder = Folder::with(&[("jobs.csv", &log), ("s.toml", &scenario)]);
    let study = folder
        .gridweave(&format!("study s.toml --scheduler local --out out --format json {flags}"))
        .json();
    (folder, study)
}

fn assert_scripts_parse(folder: &Folder, study: &Value) {
    let files =
        study["deploy"].as_array().unwrap().iter().flat_map(|own| own["files"].as_array().unwrap());
    let scripts = Vec::from_iter(
        files.filter_map(|own| own["path"].as_str().filter(|path| path.ends_with(".sh"))),
    );
    assert!(scripts.len() >= 4, "{scripts:?}");
    for script in scripts {
        finish(Command::new("bash").arg("-n").arg(folder.0.path().join("out").join(script)))
            .success();
    }
}

#[test]
fn each_system_shares_by_its_own_scheduler_and_is_given_the_cap() {
    for (system, scheduler, file, cap) in [
        ("slurm", "slurm-federation", "apply.sh", "GrpTRES=cpu=10"),
        ("pbs", "peer-scheduling", "apply.sh", "[o:PBS_ALL=10]"),
        ("htcondor", "flocking", "90-gridweave.conf", "10"),
        ("kueue", "cohort", "kueue.yaml", r#"lendingLimit: "10""#),
    ] {
        let (folder, study) = study("lend_at_most = 0.25", &format!("--system {system}"));
        assert_eq!(study["deployable"]["policies"]["scheduler"], scheduler);
        assert_eq!(study["choice"], study["best_share"], "{}", study["decision"]);
        let text = folder.read(&format!("out/deploy/idle/{file}"));
        assert!(text.contains(cap), "{text}");
        assert_scripts_parse(&folder, &study);
    }
}

#[test]
fn a_term_that_slurm_lacks_is_shown_beside_the_nearest() {
    let (folder, study) = study("lend_at_most = 0.25\nreclaim_after = '30m'", "");
    let options = study["options"].as_array().unwrap();
    let [nearest, given] = [&study["best_share"], &"share on the terms as given".into()]
        .map(|name| options.iter().find(|own| own["name"] == *name).unwrap());
    assert_eq!(given["verdict"], "not_deployable");
    assert!(nearest["description"].as_str().unwrap().contains("owners reclaim at once"));
    let scenario = folder.read(&format!("out/{}", nearest["scenario"].as_str().unwrap()));
    assert!(scenario.contains(r#"reclaim_after = "0s""#), "{scenario}");
}

#[test]
fn a_name_stays_text_in_every_file() {
    for system in ["slurm", "pbs", "htcondor"] {
        let name = r#""\"]] $(touch pwned) '\nEVIL = 1""#;
        let (folder, study) =
            study(&format!("pinned_users = [{name}]"), &format!("--system {system}"));
        let files = study["deploy"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|own| own["files"].as_array().unwrap());
        for text in files.map(|own| own["text"].as_str().unwrap()) {
            assert!(text.lines().all(|line| !line.starts_with("EVIL")), "{text}");
        }
        if system != "htcondor" {
            assert_scripts_parse(&folder, &study);
        }
    }
}

#[test]
fn a_file_of_the_users_own_is_not_replaced() {
    let (folder, _) = study("", "");
    std::fs::write(folder.0.path().join("out/deploy/idle/README.md"), "mine").unwrap();
    let error = folder.gridweave("study s.toml --scheduler local --out out").refusal();
    assert!(error.contains("no study wrote it"), "{error}");
    assert_eq!(folder.read("out/deploy/idle/README.md"), "mine");
}
