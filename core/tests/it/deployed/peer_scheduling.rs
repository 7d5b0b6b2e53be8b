//! PBS's peer scheduling.

use super::{asking, pinned, run_with, sites_with};
use crate::support::{A, B, job, run, sites, starts};

#[test]
fn an_idle_site_notices_a_waiting_job_only_at_its_next_iteration() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 5000, 1)).job(job(A, 10, 10, 1));
    // The invitation and the offer take a second each.
    assert_eq!(starts(&run(&world, &["peer-scheduling"]))[1], (B, 602.0));
    let brisk = run_with(&world, "peer-scheduling", "scheduler_iteration", 60.into());
    assert_eq!(starts(&brisk)[1], (B, 62.0));
}

#[test]
fn a_site_pulls_as_soon_as_a_job_of_its_own_comes_or_ends() {
    let mut world = sites(&[1, 2]);
    world.job(job(A, 0, 5000, 1)).job(job(A, 10, 500, 1)).job(job(A, 20, 500, 1));
    world.job(job(B, 100, 50, 1));
    assert_eq!(
        starts(&run(&world, &["peer-scheduling"]))[1..],
        [(B, 102.0), (B, 152.0), (B, 100.0)]
    );
}

#[test]
fn arrays_and_pinned_jobs_are_never_pulled() {
    let mut world = sites(&[1, 4]);
    world.job(job(A, 0, 5000, 1)).job(pinned(job(A, 1, 10, 1)));
    world.job(asking(job(A, 2, 10, 1), |request| request.array = Some(7))).job(job(A, 3, 10, 1));
    assert_eq!(
        starts(&run(&world, &["peer-scheduling"]))[1..],
        [(A, 5000.0), (A, 5010.0), (B, 602.0)]
    );
}

#[test]
fn a_host_pulls_no_more_than_its_cap() {
    let mut world = sites_with(&[1, 4], |_, site| site.sharing.lend_at_most = 0.5);
    world.job(job(A, 0, 5000, 1));
    (0..3).for_each(|_| _ = world.job(job(A, 1, 100, 1)));
    assert_eq!(
        starts(&run(&world, &["peer-scheduling"]))[1..],
        [602.0, 602.0, 704.0].map(|at| (B, at))
    );
}
