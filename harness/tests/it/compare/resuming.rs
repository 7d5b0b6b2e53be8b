//! Saved runs: reused after a kill, and never after a change.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use super::{Lab, SWEEP};

fn saved_runs(lab: &Lab) -> Vec<PathBuf> {
    let entries = fs::read_dir(lab.path("out/runs")).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect()
}

#[test]
fn a_killed_sweep_resumes_to_the_same_bytes() {
    let lab = Lab::new();
    let whole = lab.run(&format!("{SWEEP} --threads 3 --format json")).success();
    let line = format!("{SWEEP} --threads 1 --out out");
    // The kill may come too late, on a machine that is busy.
    let was_cut_short = || {
        let _ = fs::remove_dir_all(lab.path("out"));
        let mut child =
            lab.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while saved_runs(&lab).len() < 3 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        !lab.path("out/results.json").exists()
    };
    assert!((0..10).any(|_| was_cut_short()));

    let saved = saved_runs(&lab);
    let written = |path| fs::metadata(path).unwrap().modified().unwrap();
    let times: Vec<_> = saved.iter().map(written).collect();
    fs::write(&saved[0], "{\"format\": 1, \"ru").unwrap();
    let resumed = lab.run(&line);
    assert!(
        resumed.stderr.contains(&format!("resuming: {} of", saved.len() - 1)),
        "{}",
        resumed.stderr
    );
    resumed.success();
    assert_eq!(lab.read("out/results.json"), whole);
    assert!(saved.iter().map(written).zip(times).skip(1).all(|(now, then)| now == then));
}

#[test]
fn a_changed_input_is_never_served_from_saved_runs() {
    let lab = Lab::new();
    let log =
        "job_id,submit,runtime,cores,site\n1,0,100,1,a\n2,0,100,1,a\n3,0,50,1,b\n4,1,70,1,c\n";
    let sites =
        "site = [{name = 'a', cores = 1}, {name = 'b', cores = 1}, {name = 'c', cores = 1}]";
    let scenario = format!("workload = [{{trace = 'log.csv'}}]\n{sites}\n");
    let mut seen = Vec::new();
    let mut check = |log: &str, scenario: &str, flags: &str| {
        lab.write("log.csv", log);
        lab.write("log.toml", scenario);
        let line = format!("compare log.toml --scheduler least-wait --discovery random-k {flags}");
        let results = lab.json(&format!("{line} --runs out/runs"));
        assert_eq!(results, lab.json(&line), "{scenario}{flags}");
        assert!(!seen.contains(&results["runs"]), "{scenario}{flags} changes nothing");
        seen.push(results["runs"].clone());
    };
    check(log, &scenario, "");
    check(&log.replace("50", "60"), &scenario, "");
    check(log, &format!("{scenario}network.latency = '1s'"), "");
    check(log, &format!("{scenario}fault = [{{at = 20, duration = 5, crash = 'a'}}]"), "");
    for flags in ["--set random-k.k=1", "--seed 2", "--load-factor 0.1", "--warm-up 0.5"] {
        check(log, &scenario, flags);
    }
}

/// Bytes after the end of a program do not change what it does, but they do make another build.
#[test]
#[cfg(target_os = "linux")]
fn another_build_reuses_nothing_and_cannot_be_merged() {
    let lab = Lab::new();
    let line = "compare small.toml --scheduler local --out out --shard";
    lab.run(&format!("{line} 0/2")).success();
    let script = format!(
        "cp \"$0\" edited && echo >> edited && ./edited {line} 0/2 && ./edited {line} 1/2 && \"$0\" {line} 0/2"
    );
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(lab.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_gridweave")]);
    let finished = crate::support::finish(&mut shell);
    assert_eq!(finished.stderr.matches("resuming").count(), 1, "{}", finished.stderr);
    assert!(lab.run("merge out").refusal().contains("different builds"));
}
