//! Core's conformance kit, and the pair's own promises in the kit's worlds.

use gridweave_core::{Ending, FaultKind, Role, conformance};
use serde_json::{Value, json};

use super::{policies, run_with};

/// `GRIDWEAVE_SEEDS` asks for a longer search.
fn seeds() -> u64 {
    std::env::var("GRIDWEAVE_SEEDS").map_or(100, |seeds| seeds.parse().expect("a number of seeds"))
}

fn assert_conforms(role: Role, parameters: Value) {
    conformance::assert_conforms(policies("lending", &parameters).get(role), seeds());
}

#[test]
fn lending_conforms() {
    assert_conforms(Role::Scheduler, json!({}));
}

#[test]
fn lending_conforms_with_other_strategies_and_a_credit_limit() {
    assert_conforms(Role::Scheduler, json!({"strategy": "round-robin", "refresh": "1m"}));
    assert_conforms(Role::Scheduler, json!({"strategy": "proportional", "credit": "1m"}));
}

#[test]
fn neighborhood_conforms() {
    assert_conforms(Role::Discovery, json!({}));
}

#[test]
fn neighborhood_conforms_with_small_sets_that_change_often() {
    let parameters =
        json!({"neighbors": 2, "view": 2, "contacts": 1, "period": "5m", "criterion": "quality"});
    assert_conforms(Role::Discovery, parameters);
}

#[test]
fn no_job_that_fits_its_home_is_rejected_and_with_honest_sites_up_none_fails() {
    for seed in 1..=seeds() {
        let world = conformance::world(seed);
        let loses_no_job = world.faults().iter().all(|f| matches!(f.kind, FaultKind::Partition(_)));
        for record in run_with(&world, &policies("lending", &json!({})), seed).records {
            let job = world.job(record.job);
            if job.fits(world.site(job.home())) {
                assert_ne!(record.ending, Ending::Rejected, "seed {seed}");
                assert!(!loses_no_job || record.ending == Ending::Completed, "seed {seed}");
            }
        }
    }
}
