//! Replays beside what real batch systems did.

use std::collections::BTreeMap;

use gridweave_harness::scenario::Scenario;

use super::{case, cluster, jobs, site};
use crate::support::{Folder, finish, gridweave, trace};

/// A folder that has the files of `source` under `c`.
fn copy(source: &str, is_wanted: impl Fn(&str) -> bool) -> Folder {
    let folder = Folder::with(&[("c/README", "")]);
    for file in std::fs::read_dir(source).unwrap().map(Result::unwrap) {
        if is_wanted(file.file_name().to_str().unwrap()) {
            std::fs::write(
                folder.0.path().join("c").join(file.file_name()),
                std::fs::read(file.path()).unwrap(),
            )
            .unwrap();
        }
    }
    folder
}

const REPLAY: &str = "--trace c/sacct.txt --cluster c";

/// The mean simulated wait and the mean error of a job's wait, over the mean recorded wait.
fn agreement(jobs: &[BTreeMap<String, String>]) -> (f64, f64) {
    let waits = jobs
        .iter()
        .map(|job| ["waiting_time", "recorded_wait"].map(|key| job[key].parse::<f64>().unwrap()));
    let sum = |of: fn([f64; 2]) -> f64| waits.clone().map(of).sum::<f64>();
    let recorded = sum(|[_, real]| real);
    (sum(|[ours, _]| ours) / recorded, sum(|[ours, real]| (ours - real).abs()) / recorded)
}

#[track_caller]
fn assert_agrees(name: &str) {
    let (mean, job_error) = agreement(&jobs(&copy(&case(name), |_| true), REPLAY));
    assert!((0.8..=1.2).contains(&mean) && job_error <= 0.36, "{mean} {job_error}");
}

#[test]
fn waits_agree_with_a_slurm_that_has_memory_and_gpus() {
    assert_agrees("resources");
}

#[test]
fn waits_agree_with_a_slurm_that_has_priorities_and_limits() {
    assert_agrees("priorities");
}

/// The recorded waits in the order of submission. The ids of two runs differ, as an array's tasks take some.
fn recorded_waits(jobs: &[BTreeMap<String, String>]) -> Vec<f64> {
    let number = |part: &str| part.parse::<u32>().unwrap();
    let wait = |job: &BTreeMap<String, String>| {
        (
            Vec::from_iter(job["job_id"].split('_').map(number)),
            job["recorded_wait"].parse().unwrap(),
        )
    };
    BTreeMap::from_iter(jobs.iter().map(wait)).into_values().collect()
}

/// `record.sh` beside the files has made all four runs. Each is held to the run that is nearest to it.
#[test]
fn waits_agree_with_a_slurm_that_preempts_nearly_as_well_as_it_does_with_itself() {
    let folder = copy(&case("preemption"), |_| true);
    let logs = ["sacct", "sacct-again", "sacct-third", "sacct-fourth"];
    let runs = logs.map(|log| jobs(&folder, &format!("--trace c/{log}.txt --cluster c")));
    let waits = runs.each_ref().map(|jobs| recorded_waits(jobs));
    for (jobs, own) in runs.iter().zip(&waits) {
        let apart = |other: &Vec<f64>| {
            own.iter().zip(other).map(|(own, other)| (own - other).abs()).sum::<f64>()
        };
        let nearest =
            waits.iter().filter(|&other| other != own).map(apart).fold(f64::INFINITY, f64::min);
        let ((mean, job_error), own_error) = (agreement(jobs), nearest / own.iter().sum::<f64>());
        assert_eq!(own.len(), 233);
        assert!(
            (0.8..=1.2).contains(&mean) && job_error <= own_error + 0.1,
            "{mean} {job_error} {own_error}"
        );
    }
}

#[test]
fn slurm_conf_the_exports_and_what_init_writes_give_one_site() {
    let shown = ["config.txt", "nodes.txt", "partitions.txt", "licenses.txt"];
    for name in ["resources", "priorities", "preemption"] {
        let written = |folder: Folder| {
            folder.gridweave("init c/sacct.txt --cluster c --out s.toml").success();
            let scenario = Scenario::open(folder.0.path().join("s.toml")).unwrap();
            (site(&scenario), cluster(&scenario), jobs(&folder, "s.toml"))
        };
        let declared = written(copy(&case(name), |file| !shown.contains(&file)));
        assert_eq!(declared, written(copy(&case(name), |file| file != "slurm.conf")));
        assert_eq!(declared.2, jobs(&copy(&case(name), |_| true), REPLAY));
    }
}

#[test]
fn a_jobs_file_tells_what_each_job_held_and_reads_back_as_a_log() {
    let folder = copy(&case("resources"), |_| true);
    let rows = jobs(&folder, REPLAY);
    let held = |id: &str| {
        let row = rows.iter().find(|row| row["job_id"] == id).unwrap();
        ["user", "account", "partition", "node_list", "memory", "gpus", "evictions"]
            .map(|key| &*row[key])
    };
    // As `sacct` has them.
    assert_eq!(held("1"), ["u2", "a1", "cpu", "n6", "96G", "0", "0"]);
    assert_eq!(held("3"), ["u3", "a1", "cpu", "n1 n2", "36G", "0", "0"]);
    assert_eq!(held("5")[2..6], ["gpu", "n7", "40G", "1"]);
    let again = folder.gridweave("inspect jobs.csv --format json").json();
    let first = folder.gridweave("inspect c/sacct.txt --format json").json();
    assert_eq!(again["jobs"], 160);
    assert_eq!(again["requests"]["gpu_seconds"], first["requests"]["gpu_seconds"]);
    let with_gpus = folder.read("c/sacct.txt").matches("--gres=gpu").count();
    assert_eq!(first["requests"]["gpus"], with_gpus);
    let page = folder.gridweave(&format!("run {REPLAY}")).success();
    assert!(page.contains("136 cores (9 nodes, 10 GPUs)") && page.contains("GPU use"), "{page}");
}

#[test]
fn each_log_takes_its_own_folder_and_that_folders_name() {
    let run = |clusters: &[&str]| {
        let mut command = crate::support::command();
        command.current_dir(case("")).args(["run", "--format", "json"]);
        command.args(["--trace", "resources/sacct.txt", "--trace", "priorities/sacct.txt"]);
        finish(command.args(clusters.iter().flat_map(|name| ["--cluster", name])))
    };
    let results = run(&["resources", "priorities"]).json();
    let sites = [0, 1].map(|index| &results["sites"][index]);
    assert_eq!(sites.map(|site| &site["name"]), ["resources", "priorities"]);
    assert_eq!(sites.map(|site| &site["cores"]), [136, 64]);
    assert!(run(&["resources"]).refusal().contains("one folder for each log (2), not 1"));
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_mean_wait_agrees_with_a_slurm_that_others_recorded() {
    let (mean, _) = agreement(&jobs(&copy(&trace("ub-micro"), |_| true), REPLAY));
    assert!((0.8..=1.2).contains(&mean), "{mean}");
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn two_users_wait_as_under_the_fair_share_of_pbs() {
    let folder = copy(&trace("swf"), |file| file.starts_with("PBS-fairshare-easy"));
    let rows =
        jobs(&folder, "--trace c/PBS-fairshare-easy.swf.gz --cores 4 --priority multifactor");
    for user in ["user_A", "user_B"] {
        let own: Vec<_> = rows.iter().filter(|row| row["user"] == user).cloned().collect();
        let (mean, _) = agreement(&own);
        assert!((0.8..=1.2).contains(&mean), "{user}: {mean}");
    }
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn queue_orders_give_the_waits_of_an_independent_replay() {
    let log = trace("published/KTH-SP2.pyss-easy.swf.gz");
    for (order, wait) in [("shortest-first", 4_623.73), ("smallest-area", 5_651.07)] {
        let flags = ["--cores", "100", "--priority", order, "--format", "json"];
        let results = gridweave([&["run", "--trace", &log], &flags[..]].concat()).json();
        assert!((results["wait_s"]["mean"].as_f64().unwrap() - wait).abs() <= 0.005, "{order}");
    }
}
