//! `reproduce buddy`, and the buddy plugins on real logs.

use serde_json::Value;

use crate::support::{gridweave, trace};

#[test]
fn the_reproduction_draws_the_figures_and_tests_the_claims() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let found =
        gridweave(["reproduce", "buddy", "--quick", "--format", "json", "--out", out]).json();
    let holds = |words: &str| {
        let mut claims = found["claims"].as_array().unwrap().iter();
        claims.find(|claim| claim["claim"].as_str().unwrap().contains(words)).unwrap()["holds"]
            == true
    };
    for words in ["local share falls", "double deadlines", "all at once", "25% fewer"] {
        assert!(holds(words), "{words}: {:#}", found["claims"]);
    }
    assert!(!holds("better than random"));
    for name in ["figure-4", "figure-5", "figure-6", "figure-7", "methods"] {
        let svg = std::fs::read_to_string(folder.path().join(format!("buddy-{name}.svg"))).unwrap();
        assert!(svg.contains("% of tasks"), "{name}");
    }
    for row in found["tables"][0]["rows"].as_array().unwrap() {
        let links = ["local", "first buddy", "second buddy", "rejected"];
        let total: f64 = links.iter().map(|&link| row[link].as_f64().unwrap()).sum();
        assert!((total - 100.0).abs() < 1e-9, "{row}");
    }
}

#[test]
fn a_world_with_no_computers_is_refused() {
    assert!(gridweave(["reproduce", "buddy", "--per-zone", "0"]).refusal().contains("--per-zone"));
}

fn run_chain(workload: &[&str]) -> Value {
    let flags = ["--scheduler", "deadline-chain", "--discovery", "buddy", "--format", "json"];
    gridweave([&["run"], workload, &flags].concat()).json()
}

/// Under `local`, 103,628 jobs run and wait 13,905 s.
#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_chain_runs_all_of_metacentrum_and_halves_its_wait() {
    let results = run_chain(&[&trace("metacentrum.toml")]);
    assert_eq!(results["jobs"]["completed"], 103_656);
    assert!(results["wait_s"]["mean"].as_f64().unwrap() < 13_905.0 / 2.0);
}

/// Under `local`, 188,041 jobs run and wait 34,897 s.
#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_chain_runs_all_of_lcg_with_a_fifth_of_its_wait() {
    let results = run_chain(&["--trace", &trace("swf/LCG.swf.gz")]);
    assert_eq!(results["jobs"]["completed"], 188_041);
    assert!(results["wait_s"]["mean"].as_f64().unwrap() < 34_897.0 / 5.0);
}
