//! Core's conformance kit. Set `CONFORMANCE_SEEDS` for a longer search.

use gridweave_core::conformance::{assert_conforms, check};
use gridweave_core::{Policy, Role};
use gridweave_pricing::Scheme;
use serde_json::json;

use super::policy;

fn seeds() -> u64 {
    std::env::var("CONFORMANCE_SEEDS").map_or(100, |seeds| seeds.parse().unwrap())
}

#[test]
fn every_scheduler_conforms() {
    for scheme in Scheme::ALL {
        assert_conforms(policy(Role::Scheduler, scheme.name(), json!({})), seeds());
    }
}

#[test]
fn the_schedulers_conform_at_the_ends_of_their_parameters() {
    let hasty = json!({"interval": "1ms", "window": "1s", "drain": "1ms", "markup": 0, "rungs": 2});
    let narrow = json!({"partners": 1, "drain": "0s", "markup": 100, "rungs": 40});
    assert_conforms(policy(Role::Scheduler, "optimal", hasty), seeds());
    assert_conforms(policy(Role::Scheduler, "gosp", narrow), seeds());
}

#[test]
fn clusters_conforms() {
    for parameters in [json!({}), json!({"groups": 1000, "link_weight": 0})] {
        assert_conforms(policy(Role::Discovery, "clusters", parameters), seeds());
    }
}

#[test]
fn nash_conforms_with_clusters() {
    let nash = Policy::new(Role::Scheduler, "nash").unwrap();
    let clusters = [Policy::new(Role::Discovery, "clusters").unwrap()];
    for seed in 1..=seeds() {
        check(&nash, &clusters, seed).unwrap_or_else(|failure| panic!("{failure}"));
    }
}
