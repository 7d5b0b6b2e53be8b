//! Each metric against its formula, on worlds small enough to work out.

use gridweave_core::*;

use crate::support::*;

#[test]
fn waits_slowdown_and_utilization_follow_their_formulas() {
    let mut world = sites(&[2]);
    (0..100).for_each(|_| _ = world.job(job(A, 7, 5, 2)));
    let metrics = run(&world, &[]).metrics;
    let Waits { mean, p50, p95, p99, max, .. } = metrics.wait_s;
    assert_eq!([mean, p50, p95, p99, max], [247.5, 245.0, 470.0, 490.0, 495.0]);
    // Job k has max(1, 5k / 10), which is k / 2 for all but the first.
    assert_eq!(metrics.bounded_slowdown.mean, (5050.0 / 2.0 + 0.5) / 100.0);
    assert_eq!((metrics.utilization, metrics.makespan_s), (1.0, 500.0));
}

#[test]
fn a_guest_is_billed_and_timed_by_its_host() {
    let mut fast = Site::new("b", 4);
    (fast.speed, fast.price) = (2.0, 3.0);
    let mut world = sites(&[1]);
    world.site(fast);
    world.job(job(A, 0, 3600, 4));
    let metrics = run(&world, &["least-wait"]).metrics;
    assert_eq!((metrics.cost, metrics.jobs.remote), (6.0, 1));
    let [a, b] = &metrics.sites[..] else { panic!() };
    assert_eq!((a.borrowed_core_s, a.imbalance, a.cost), (7200.0, -1.0, 6.0));
    assert_eq!((b.lent_core_s, b.imbalance, b.cost), (7200.0, 1.0, 0.0));
}

#[test]
fn a_deadline_is_missed_by_ending_late_or_never() {
    let mut world = sites(&[1]);
    for (cores, deadline) in [(1, 10), (1, 19), (2, 1000)] {
        let mut job = job(A, 0, 10, cores);
        job.deadline = Some(Time::from_secs(deadline));
        world.job(job);
    }
    let metrics = run(&world, &[]).metrics;
    assert_eq!((metrics.deadlines.jobs, metrics.deadlines.missed, metrics.jobs.unfit), (3, 2, 1));
}

#[test]
fn the_warm_up_is_counted_but_not_measured() {
    let mut world = sites(&[2]);
    world.job(job(A, 0, 100, 2)).job(job(A, 50, 50, 1)).warm_up(Time::from_secs(50));
    let metrics = run(&world, &[]).metrics;
    assert_eq!((metrics.jobs.completed, metrics.jobs.measured, metrics.wait_s.mean), (2, 1, 50.0));
    assert_eq!((metrics.makespan_s, metrics.utilization), (100.0, 0.75));
}

#[test]
fn fairness_is_jains_index_of_the_sites_slowdowns() {
    let mut world = sites(&[1, 1, 1]);
    world.job(job(A, 0, 10, 1));
    (0..5).for_each(|_| _ = world.job(job(B, 0, 10, 1)));
    assert_eq!(run(&world, &[]).metrics.fairness, 16.0 / (2.0 * 10.0));
}

#[test]
fn lock_wait_is_that_of_the_jobs_with_locks() {
    let mut world = sites(&[4]);
    world
        .job(locking(job(A, 0, 10, 1), &["x"]))
        .job(locking(job(A, 2, 10, 1), &["x"]))
        .job(job(A, 0, 1, 1));
    assert_eq!(run(&world, &[]).metrics.lock_wait_s.mean, 4.0);
}

#[test]
fn a_world_with_no_jobs_has_results_that_survive_json() {
    let metrics = run(&sites(&[1]), &["random"]).metrics;
    let text = serde_json::to_string(&metrics).unwrap();
    assert_eq!(serde_json::from_str::<Metrics>(&text).unwrap(), metrics);
}
