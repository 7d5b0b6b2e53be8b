//! Kueue's cohort.

use gridweave_core::*;

use super::run_with;
use crate::support::{A, B, job, run, sites, starts};

/// Site a is full, and three more of its jobs come ten seconds apart. Site b has three cores.
fn borrowing() -> WorldBuilder {
    let mut world = sites(&[1, 3]);
    (0..4).for_each(|index| _ = world.job(job(A, 10 * index, 1000, 1)));
    world
}

#[test]
fn an_owner_takes_its_quota_back_from_the_borrowers_that_started_last() {
    let mut world = borrowing();
    world.job(job(B, 100, 50, 2));
    let outcome = run(&world, &["cohort"]);
    assert_eq!(starts(&outcome), [(A, 0.0), (B, 13.0), (B, 152.0), (B, 152.0), (B, 100.0)]);
    let evictions = outcome.metrics.evictions.unwrap();
    assert_eq!((evictions.count, evictions.lost_core_s), (2, 77.0 + 67.0));

    let patient = run_with(&world, "cohort", "reclaim", false.into());
    assert_eq!((starts(&patient)[4], patient.metrics.evictions), ((B, 1023.0), None));
}

#[test]
fn a_site_reclaims_nothing_beyond_its_quota() {
    let mut world = sites(&[1, 3]);
    world.job(job(A, 0, 1000, 1)).job(job(A, 0, 500, 1)).job(job(B, 10, 1000, 2));
    world.job(job(B, 20, 10, 2));
    assert_eq!(run(&world, &["cohort"]).metrics.evictions, None);
}

#[test]
fn the_limits_bound_what_is_borrowed_and_what_is_lent() {
    let at_once = |key, limit: f64| {
        let starts = starts(&run_with(&borrowing(), "cohort", key, limit.into()));
        starts.iter().filter(|&&(site, start)| site == B && start < 100.0).count()
    };
    assert_eq!([0.0, 1.0, 2.0, 9.0].map(|limit| at_once("borrowing_limit", limit)), [0, 1, 2, 3]);
    assert_eq!([0.0, 0.5, 0.7, 1.0].map(|limit| at_once("lending_limit", limit)), [0, 1, 2, 3]);
}
