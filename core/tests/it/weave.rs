//! `weave`, against schedules worked by hand. Sites are one second apart.

use std::sync::Arc;

use gridweave_core::*;

use crate::support::*;

fn run_with(world: &WorldBuilder, key: &str, value: impl Into<serde_json::Value>) -> Outcome {
    let policies = Policies::default().with(policy("weave").with(key, value).unwrap());
    simulate(&world.clone().build().unwrap(), &policies, &recording(1)).unwrap()
}

fn world_of(cores: &[u32], jobs: impl IntoIterator<Item = JobSpec<'static>>) -> WorldBuilder {
    let mut world = sites(cores);
    jobs.into_iter().for_each(|job| _ = world.job(job));
    world
}

fn pinned(mut job: JobSpec<'static>) -> JobSpec<'static> {
    let mut request = Request::default();
    request.movable = Some(false);
    job.request = Some(Arc::new(request));
    job
}

#[test]
fn a_job_that_starts_at_home_costs_no_message() {
    let outcome = run(&world_of(&[4, 4], [job(A, 0, 100, 2), job(A, 5, 100, 2)]), &["weave"]);
    assert_eq!((starts(&outcome), outcome.metrics.messages.total), (vec![(A, 0.0), (A, 5.0)], 0));
}

#[test]
fn free_cores_go_to_the_smaller_job_and_a_later_one_needs_no_invitation() {
    // The request, the invitation and the offer take a second each.
    let jobs = [job(A, 0, 9000, 2), job(A, 10, 5000, 2), job(A, 10, 100, 2)];
    assert_eq!(starts(&run(&world_of(&[2, 2], jobs), &["weave"]))[2], (B, 13.0));

    let world = world_of(&[2, 8], [job(A, 0, 9000, 2), job(A, 10, 500, 2), job(A, 100, 500, 2)]);
    assert_eq!(starts(&run(&world, &["weave"]))[2], (B, 101.0));
    assert_eq!(starts(&run_with(&world, "memory", 0))[2], (B, 103.0));
}

#[test]
fn a_request_is_restated_when_a_job_comes_that_fills_the_gap() {
    let jobs = [job(A, 0, 9000, 4), job(B, 0, 9500, 3), job(A, 10, 100, 4), job(A, 50, 100, 1)];
    let world = world_of(&[4, 4], jobs);
    assert_eq!(starts(&run(&world, &["weave"]))[3], (B, 53.0));
    assert!(starts(&run_with(&world, "restates", false))[3].1 >= 9000.0);
}

#[test]
fn a_movable_job_is_found_behind_any_number_of_pinned_ones() {
    let jobs = (0..500).map(|_| pinned(job(A, 0, 100, 2))).chain([job(A, 10, 100, 2)]);
    assert_eq!(starts(&run(&world_of(&[2, 2], jobs), &["weave"]))[500], (B, 13.0));
}

#[test]
fn a_host_that_has_gained_nothing_takes_its_cores_back() {
    let jobs = [job(A, 0, 9000, 2), job(A, 10, 5000, 2), pinned(job(B, 100, 50, 2))];
    let world = world_of(&[2, 2], jobs);
    assert_eq!(starts(&run(&world, &["weave"]))[2], (B, 100.0));
    assert_eq!(starts(&run_with(&world, "guards", false))[2], (B, 5013.0));
}

#[test]
fn a_job_displaces_a_guest_that_has_run_for_half_as_long_as_it_has_waited() {
    // The guest starts at 13 s. A job counts as having waited a minute when it comes.
    let start = |submit, displaces| {
        let jobs = [job(A, 0, 9000, 2), job(A, 10, 5000, 2), pinned(job(B, submit, 50, 2))];
        let weave = policy("weave").with("guards", false).unwrap();
        let policies = Policies::default().with(weave.with("displaces", displaces).unwrap());
        let world = world_of(&[2, 2], jobs).build().unwrap();
        starts(&simulate(&world, &policies, &recording(1)).unwrap())[2].1
    };
    assert_eq!([start(43, true), start(44, true), start(43, false)], [43.0, 5013.0, 5013.0]);
}

#[test]
fn a_site_that_fails_a_job_or_claims_to_be_idle_gets_no_more() {
    for (overstates, failure_rate) in [(false, 1.0), (true, 0.0)] {
        let later = (0..20).map(|nth| job(A, 1000 * nth + 10, 100, 2));
        let mut world = world_of(&[2, 2], later.chain([job(A, 0, 50_000, 2)]));
        world.fault(Fault::dishonest(B, overstates, failure_rate));
        let jobs = run(&world, &["weave"]).metrics.jobs;
        assert_eq!((jobs.completed, jobs.remote + jobs.resubmitted), (21, 1));
    }
}

#[test]
fn a_job_that_does_not_fit_at_home_runs_elsewhere() {
    let outcome = run(&world_of(&[1, 8], [job(A, 0, 100, 8)]), &["weave"]);
    // The copy, its request to start and the grant take a second each.
    assert_eq!(starts(&outcome), [(B, 3.0)]);
}
