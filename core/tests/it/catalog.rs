//! Choosing policies and their parameters.

use gridweave_core::*;

use crate::support::{A, job, locking, policies, policy, sites};

#[test]
fn an_unknown_name_is_told_the_valid_ones() {
    let error = Policy::new(Role::Mutex, "centrl").unwrap_err().to_string();
    assert!(
        error
            == "no mutex is named \"centrl\"; there are central, deadlocks, grants-twice, open-house, ricart-agrawala"
    );
}

#[test]
fn a_bad_parameter_is_named() {
    let error = |key, value: serde_json::Value| {
        policy("random-k").with(key, value).unwrap_err().to_string()
    };
    assert_eq!(error("n", 2.into()), "discovery `random-k`: `n` is no parameter; it has k");
    assert_eq!(error("k", 0.into()), "discovery `random-k`: `k` must be at least 1, not 0");
    assert!(error("k", "two".into()).contains("`k` is not valid: invalid type: string \"two\""));
}

#[test]
fn a_parameter_that_does_not_suit_the_world_is_found_before_the_run() {
    let mut world = sites(&[1]);
    world.job(locking(job(A, 0, 1, 1), &["tape"]));
    let policies = policies(&[]).with(policy("central").with("coordinator", "z").unwrap());
    let error = policies.check(&world.build().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "mutex `central`: `coordinator` names no site: \"z\"");
}

#[test]
fn the_catalog_takes_meanings_and_defaults_from_the_source() {
    let policy = policy("random-k");
    let info = policy.info();
    assert!(
        info.summary.starts_with("Proposes `k` sites") && !info.summary.contains("no messages")
    );
    let k = &info.parameters[0];
    assert_eq!(
        (&*k.name, k.default.as_u64(), &*k.meaning),
        ("k", Some(3), "How many sites to propose.")
    );
}

#[test]
fn policies_are_written_as_tagged_tables_and_shown_with_what_was_changed() {
    let policies = policies(&[]).with(policy("least-wait").with("margin", 90).unwrap());
    let json = serde_json::to_value(policies.get(Role::Scheduler)).unwrap();
    assert_eq!(json, serde_json::json!({ "type": "least-wait", "margin": "1m 30s" }));
    let read = catalog().unwrap().chosen(Role::Scheduler, &serde_json::from_value(json).unwrap());
    assert_eq!(read.unwrap(), *policies.get(Role::Scheduler));
    assert_eq!(policies.to_string(), "least-wait(margin=1m 30s) + directory + central");
}
