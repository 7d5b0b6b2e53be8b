//! `--slurm`. `.ci/slurm.sh` starts a Slurm and runs the tests whose names begin with `on_slurm`.

use super::{Lab, SWEEP};
use crate::support::finish;

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_a_sweep_gives_the_same_files() {
    let lab = Lab::new();
    lab.run(&format!("{SWEEP} --out whole")).success();
    let options = "--wait --partition=main --comment=mine --time=5";
    let jobs =
        lab.run(&format!("{SWEEP} --out out --format json --slurm --shards 3 -- {options}")).json();
    for file in ["results.json", "results.csv", "report.html"] {
        assert!(lab.read(&format!("out/{file}")) == lab.read(&format!("whole/{file}")), "{file}");
    }
    assert!(lab.read("out/slurm-1/shard-2.log").contains("shard 2/3"));
    for (job, tasks) in [("array_job", 3), ("merge_job", 1)] {
        let id = jobs[job].as_str().unwrap();
        let shown =
            finish(std::process::Command::new("scontrol").args(["show", "job", id])).success();
        for setting in ["Comment=mine", "TimeLimit=00:05:00", "JobState=COMPLETED"] {
            assert_eq!(shown.matches(setting).count(), tasks, "{shown}");
        }
    }
}

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_a_lost_shard_is_reported_and_the_same_command_finishes_the_rest() {
    let lab = Lab::new();
    let line = format!("{SWEEP} --out out --format json --slurm --shards 2");
    let jobs = lab.run(&format!("{line} -- --hold")).json();
    let [array, merge] = ["array_job", "merge_job"].map(|job| jobs[job].as_str().unwrap());
    let slurm = |line: String| {
        let (program, arguments) = line.split_once(' ').unwrap();
        finish(std::process::Command::new(program).args(arguments.split(' '))).success()
    };
    slurm(format!("scancel {array}_1"));
    slurm(format!("scontrol release {array}_0,{merge}"));
    let has_ended = |_| {
        std::thread::sleep(std::time::Duration::from_millis(200));
        slurm(format!("squeue --noheader --jobs={merge}")).is_empty()
    };
    assert!((0..600).any(has_ended));
    assert!(lab.read("out/slurm-1/merge.log").contains("shard 1/2 is missing"));
    assert!(!lab.path("out/results.json").exists());

    lab.run(&format!("{line} -- --wait")).success();
    assert!(lab.read("out/slurm-2/shard-0.log").contains("resuming"));
    assert_eq!(lab.read("out/results.json"), lab.run(&format!("{SWEEP} --format json")).success());
}

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_a_refused_option_is_reported_in_its_words() {
    let finished = Lab::new().run("compare small.toml --out out --slurm -- --partition=nowhere");
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("nvalid partition"), "{}", finished.stderr);
}

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_quiet_still_merges() {
    let lab = Lab::new();
    for (out, options) in [("a", "--quiet --wait"), ("b", "-QW")] {
        let line = "compare small.toml --scheduler local --slurm --shards 1";
        lab.run(&format!("{line} --out {out} -- {options}")).success();
        assert!(lab.path(out).join("results.json").exists(), "{options}");
    }
}

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_the_folder_may_have_a_backslash() {
    let lab = Lab::new();
    let (line, out) = ("compare small.toml --scheduler random", r"a\b%j\\c");
    lab.run(&format!("{line} --out {out} --slurm --shards 2 -- --wait")).success();
    let whole = lab.run(&format!("{line} --format json")).success();
    assert_eq!(lab.read(&format!("{out}/results.json")), whole);
    let log = lab.read(&format!("{out}/slurm-1/shards.log"));
    assert!(log.contains("shard 0/2") && log.contains("shard 1/2"), "{log}");
    assert!(lab.read(&format!("{out}/slurm-1/merge.log")).contains("The report is"));
}

/// Slurm's MaxArraySize is 1,001 by default.
#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_too_large_an_array_points_to_the_flag() {
    let line = "compare small.toml --scheduler local --seeds 400 --out out --slurm --shards 1100";
    let message = Lab::new().run(line).refusal();
    assert!(message.contains("array of 1100 jobs: lower --shards"), "{message}");
}

#[test]
fn what_slurm_cannot_do_is_said_plainly() {
    let lab = Lab::new();
    let run = |line| finish(lab.command(line).env("PATH", lab.path("")));
    assert!(run("compare small.toml --slurm").refusal().contains("--out"));
    assert!(
        run("compare small.toml --out out --slurm -- --array=1-9").refusal().contains("--shards")
    );
    let finished = run("compare small.toml --out out --slurm");
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("needs `sbatch`"), "{}", finished.stderr);
}
