//! The plugins with each other, and with core's.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::*;

/// Four hours at four sites of 16 cores. One gets twice what it can do, the others a quarter.
fn short_federation(seed: u64) -> WorldBuilder {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut world = sites(&[16; 4]);
    for (home, count) in [(A, 200), (B, 25), (C, 25), (D, 25)] {
        for _ in 0..count {
            let submit = rng.random_range(0..4 * 3600);
            world.job(job(home, submit, rng.random_range(60..1800), rng.random_range(1..=4)));
        }
    }
    world
}

fn mean_wait(world: &WorldBuilder, scheduler: &str, discovery: &str) -> f64 {
    let scheduler = policy(Role::Scheduler, scheduler, json!({}));
    let metrics = run(world, scheduler, policy(Role::Discovery, discovery, json!({}))).metrics;
    assert_eq!(metrics.jobs.completed, metrics.jobs.submitted);
    metrics.wait_s.mean
}

#[test]
fn the_defaults_cut_the_wait_of_a_small_federation_within_hours() {
    for seed in 0..5 {
        let world = short_federation(seed);
        let alone = mean_wait(&world, "local", "directory");
        let shared = mean_wait(&world, "casp", "critical-friends");
        assert!(shared < alone / 10.0, "{shared} against {alone}");
    }
}

#[test]
fn each_plugin_cuts_the_wait_with_cores_policies() {
    let world = short_federation(1);
    let alone = mean_wait(&world, "local", "directory");
    for (scheduler, discovery) in [
        ("casp", "directory"),
        ("casp", "random-k"),
        ("least-wait", "critical-friends"),
        ("two-choices", "critical-friends"),
        ("work-stealing", "critical-friends"),
    ] {
        let shared = mean_wait(&world, scheduler, discovery);
        assert!(shared < alone / 3.0, "{scheduler} + {discovery}: {shared} against {alone}");
    }
}
