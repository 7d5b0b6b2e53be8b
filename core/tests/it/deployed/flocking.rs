//! HTCondor's flocking.

use super::{pinned, run_with};
use crate::support::{A, B, C, job, run, sites, starts};

#[test]
fn one_more_pool_is_asked_at_each_negotiation() {
    let mut world = sites(&[1; 3]);
    (0..3).for_each(|_| _ = world.job(job(A, 0, 5000, 1)));
    // A want, an invitation and an offer take a second each.
    assert_eq!(starts(&run(&world, &["flocking"])), [(A, 0.0), (B, 63.0), (C, 123.0)]);
    assert_eq!(starts(&run_with(&world, "flocking", "increment", 2.into()))[2], (C, 63.0));
}

#[test]
fn a_busy_pool_gives_its_cores_at_the_first_negotiation_after_they_come_free() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 5000, 1)).job(job(B, 0, 1000, 1)).job(job(A, 0, 10, 1));
    let outcome = run(&world, &["flocking"]);
    assert_eq!(starts(&outcome)[2], (B, 1022.0));
    // Want, invite, offer, done, reply, outcome, and the claim's vacancy and release.
    assert_eq!(outcome.metrics.messages.total, 8);
}

#[test]
fn a_claim_keeps_its_cores_from_their_owner_until_it_is_twenty_minutes_old() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 9000, 1));
    (0..4).for_each(|_| _ = world.job(job(A, 0, 500, 1)));
    world.job(pinned(job(B, 100, 100, 1)));
    let outcome = run(&world, &["flocking"]);
    // The claim is 1,504 s old when its third job ends. The next negotiation after 1,667 s is at 1,680.
    assert_eq!(
        starts(&outcome)[1..],
        [63.0, 565.0, 1067.0, 1682.0, 1567.0].map(|start| (B, start))
    );
    let unclaimed = run_with(&world, "flocking", "claim_worklife", 0.into());
    assert_eq!(starts(&unclaimed)[5], (B, 563.0));
}

#[test]
fn a_site_starts_over_with_the_first_pool_once_it_has_no_idle_job() {
    let mut world = sites(&[1; 3]);
    world.job(job(A, 0, 9000, 1)).job(job(B, 0, 9000, 1));
    world.job(job(A, 0, 10, 1)).job(job(A, 1000, 10, 1));
    assert_eq!(starts(&run(&world, &["flocking"]))[2..], [(C, 123.0), (C, 1083.0)]);
}
