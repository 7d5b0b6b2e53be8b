//! Core's conformance kit, and the plugins' own promises in its worlds.

use gridweave_core::Ending;
use gridweave_core::conformance::{self, assert_conforms};
use serde_json::json;

use super::*;

#[test]
fn casp_conforms() {
    assert_conforms(casp(json!({})), 200);
    assert_conforms(casp(json!({"strict": true})), 100);
    assert_conforms(casp(json!({"run_at_home": false, "fanout": 1, "inform_every": "20s"})), 100);
}

#[test]
fn critical_friends_conforms() {
    assert_conforms(friends(json!({})), 200);
    for parameters in [
        json!({"growth": "massive", "dispatch": "tolerant", "fanout": 100, "relay_fanout": 100}),
        json!({"growth": "optimized", "neighbors": 1, "organizations": "isolated", "max_hops": 8}),
        json!({"growth": "none", "neighbors": 2, "max_hops": 1, "decay": "score"}),
    ] {
        assert_conforms(friends(parameters), 100);
    }
}

#[test]
fn the_defaults_give_up_no_job_that_fits_at_home_and_count_the_rest_truly() {
    let policies = Policies::named("casp", "critical-friends", "central").unwrap();
    for seed in 1..=200 {
        let world = conformance::world(seed);
        let mut options = Options::seeded(seed);
        options.record_jobs = true;
        let outcome = simulate(&world, &policies, &options).unwrap();
        for (job, record) in world.jobs().zip(&outcome.records) {
            let fits = job.fits(world.site(job.home()));
            assert!(!fits || record.ending != Ending::Rejected, "seed {seed}: {job:?}");
        }
        let jobs = outcome.metrics.jobs;
        if jobs.submitted > jobs.unfit {
            let rjc = jobs.completed as f64 / (jobs.submitted - jobs.unfit) as f64;
            assert_eq!(metrics(&outcome, ["rjc"]), [rjc], "seed {seed}");
        }
    }
}
