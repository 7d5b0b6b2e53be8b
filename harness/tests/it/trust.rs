//! `reproduce trust`, and the trust plugins on real logs.

use gridweave_core::{Policy, Role, catalog, conformance};
use gridweave_harness as _;
use serde_json::Value;

use crate::support::{gridweave, trace};

#[test]
fn the_reproduction_gives_the_scenarios_the_figures_and_a_verdict_on_each_claim() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let found =
        gridweave(["reproduce", "trust", "--quick", "--format", "json", "--out", out]).json();

    let rows = found["tables"][0]["rows"].as_array().unwrap();
    let column =
        |name: &str| rows.iter().map(|row| row[name].as_f64().unwrap()).collect::<Vec<_>>();
    let (rjc, requests) = (column("RJC %"), column("REQUEST"));
    assert_eq!(rows.len(), 14);
    // Crossed NONE asks its three neighbors, and no other scenario does worse on its grid.
    assert_eq!(requests[7], 3.0);
    assert!(rjc.chunks(7).all(|grid| grid.iter().all(|&rjc| rjc >= grid[0])), "{rjc:?}");
    // A job that is assigned completes.
    assert!(rjc.iter().zip(column("ASSIGN")).all(|(rjc, sent)| (rjc - 100.0 * sent).abs() < 0.5));

    let holds = |words: &str| {
        let mut claims = found["claims"].as_array().unwrap().iter();
        claims.find(|claim| claim["claim"].as_str().unwrap().contains(words)).unwrap()["holds"]
            == true
    };
    assert!(holds("growth rule matters more") && holds("sites are bad from the start"));
    assert!(!holds("efficiency reaches 42%"));
    assert!(found["notes"].to_string().contains("uses 3.6% of the grid"));
    for figure in 1..=3 {
        for grid in ["isolated", "crossed"] {
            let path = folder.path().join(format!("trust-figure-{figure}-{grid}.svg"));
            assert!(std::fs::read_to_string(path).unwrap().contains("M-T"));
        }
    }
}

#[test]
fn each_plugin_conforms_beside_every_policy_of_the_other_crates() {
    let policy = |role, name| Policy::new(role, name).unwrap();
    let ours = [policy(Role::Scheduler, "casp"), policy(Role::Discovery, "critical-friends")];
    let others = catalog().unwrap().iter().filter(|info| !info.is_baseline());
    for other in others.map(|info| policy(info.role, info.name)) {
        for own in ours.iter().filter(|own| own.role() != other.role()) {
            let partners = std::slice::from_ref(&other);
            for seed in 1..=10 {
                conformance::check(own, partners, seed).unwrap_or_else(|flaw| panic!("{flaw}"));
            }
        }
    }
}

/// The share of `local`'s mean wait that is left under the plugins' defaults.
fn share_of_the_local_wait(input: &[&str]) -> f64 {
    let run = |policies: &[&str]| -> Value {
        gridweave([&["run", "--format", "json"], input, policies].concat()).json()
    };
    let local = run(&["--scheduler", "local"]);
    let casp = run(&["--scheduler", "casp", "--discovery", "critical-friends"]);
    assert_eq!(casp["jobs"]["completed"], casp["jobs"]["submitted"]);
    casp["wait_s"]["mean"].as_f64().unwrap() / local["wait_s"]["mean"].as_f64().unwrap()
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_defaults_run_every_job_of_metacentrum_and_cut_its_wait() {
    let share = share_of_the_local_wait(&[&trace("metacentrum.toml")]);
    assert!(share < 0.25, "{share}");
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_defaults_run_every_job_of_lcg_and_cut_its_wait() {
    let share = share_of_the_local_wait(&["--trace", &trace("swf/LCG.swf.gz")]);
    assert!(share < 0.25, "{share}");
}
