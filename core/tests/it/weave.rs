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
    // It puts up with 12 s for each of its jobs.
    assert_eq!(starts(&run(&world, &["weave"]))[2], (B, 112.0));
    assert_eq!(starts(&run_with(&world, "guards", false))[2], (B, 5013.0));
}

#[test]
fn a_host_lets_its_jobs_wait_for_as_long_as_sharing_has_saved_them() {
    // Alone, b's second job would start at 9000 s and not at 13 s. With 12 s for each of its three jobs,
    // that is 9023 s to spend.
    let gain = [job(B, 0, 9000, 2), job(B, 10, 5000, 2)];
    let loss = [job(A, 10_000, 9000, 2), job(A, 10_010, 20_000, 2), pinned(job(B, 10_100, 50, 2))];
    let starts = starts(&run(&world_of(&[2, 2], gain.into_iter().chain(loss)), &["weave"]));
    assert_eq!([starts[1], starts[4]], [(A, 13.0), (B, 19_123.0)]);
}

fn with_gpu(mut job: JobSpec<'static>) -> JobSpec<'static> {
    Arc::make_mut(job.request.get_or_insert_default()).gpus = 1;
    job
}

/// Two sites that are each one node, with that many cores and a GPU.
fn gpu_nodes(cores: u32, jobs: impl IntoIterator<Item = JobSpec<'static>>) -> WorldBuilder {
    let mut world = World::builder();
    for name in ["a", "b"] {
        let (mut site, mut cluster) = (Site::new(name, cores), Cluster::default());
        cluster.nodes.push(Node::new("n1", cores));
        cluster.nodes[0].gpus = 1;
        site.cluster = Some(Arc::new(cluster));
        world.site(site);
    }
    world.network(Network::with_latency(Span::from_secs(1)));
    jobs.into_iter().for_each(|job| _ = world.job(job));
    world
}

#[test]
fn a_small_job_that_lacks_a_gpu_hides_no_other_from_a_host() {
    let busy = [job(A, 0, 9000, 4), with_gpu(job(B, 0, 9000, 1))];
    let waiting = [with_gpu(job(A, 10, 100, 1)), job(A, 10, 5000, 2)];
    let world = gpu_nodes(4, busy.into_iter().chain(waiting));
    assert_eq!(starts(&run(&world, &["weave"]))[3], (B, 13.0));
}

#[test]
fn a_host_takes_back_a_gpu_though_it_has_free_cores() {
    let jobs = [job(A, 0, 9000, 1), job(A, 10, 5000, 1), pinned(job(B, 100, 50, 1))];
    assert_eq!(starts(&run(&gpu_nodes(4, jobs.map(with_gpu)), &["weave"]))[2], (B, 112.0));
}

#[test]
fn a_large_job_that_may_move_lets_the_others_go_first_but_not_for_ever() {
    // Site b is never free. A pinned job waits at a from 10 s on, and one more comes every 50 s.
    let start = |pinned_jobs, runtime, yields| {
        let first = [pinned(job(B, 0, 90_000, 2)), pinned(job(A, 0, 100, 2))];
        let stream = (0..pinned_jobs).map(|nth| pinned(job(A, 10 + 50 * nth, 100, 2)));
        let world =
            world_of(&[2, 2], first.into_iter().chain(stream).chain([job(A, 20, runtime, 2)]));
        starts(&run_with(&world, "yields", yields))[3].1
    };
    // With three, it takes the place that the last leaves in the queue. With many, it waits four hours.
    let starts = [start(3, 5000, false), start(3, 5000, true), start(300, 5000, true)];
    assert_eq!(starts, [200.0, 400.0, 14_500.0]);
    // A longer one waits for twice its estimate and the 180 s that were forecast.
    assert_eq!(start(300, 10_000, true), 20_400.0);
}

#[test]
fn a_site_with_nobody_to_borrow_from_serves_its_jobs_as_it_would_alone() {
    let jobs = [job(A, 0, 100, 2), job(A, 10, 100, 2), job(A, 20, 5000, 2), job(A, 30, 100, 2)];
    let world = world_of(&[2], jobs);
    assert_eq!(starts(&run(&world, &["weave"])), starts(&run(&world, &["local"])));
}

#[test]
fn a_wide_job_that_has_long_waited_is_passed_only_by_a_short_one() {
    // The wide job waits for 50,000 s, and a guest fills the gap before it from 30,003 s to 40,003 s.
    let start = |wide_submit, runtime| {
        let wide = [pinned(job(B, 0, 50_000, 2)), pinned(job(B, wide_submit, 100, 4))];
        let guest = [job(A, 29_990, 90_000, 2), job(A, 30_000, 10_000, 2)];
        let passing = pinned(job(B, 30_010, runtime, 2));
        let world = world_of(&[2, 4], wide.into_iter().chain(guest).chain([passing]));
        starts(&run_with(&world, "guards", false))[4].1
    };
    assert_eq!([start(29_000, 30_000), start(10, 30_000)], [30_010.0, 50_100.0]);
    assert_eq!(start(10, 1000), 30_010.0);
}

#[test]
fn a_site_that_has_never_waited_does_not_risk_a_long_job_on_a_poor_forecast() {
    // Its jobs use a hundredth of their estimates, so the last can start at home after 90 s.
    let guessed = |submit, runtime| {
        let mut job = job(A, submit, runtime, 2);
        job.estimate = job.runtime * 100;
        job
    };
    let world = world_of(&[2, 2], [guessed(0, 100), guessed(200, 100), guessed(210, 5000)]);
    assert_eq!(starts(&run(&world, &["weave"]))[2], (A, 300.0));
    assert_eq!(starts(&run_with(&world, "guards", false))[2], (B, 213.0));
}

#[test]
fn a_site_with_no_credit_evicts_a_guest_rather_than_send_a_long_job_away() {
    // Site c is idle from 90 s on, but could evict the job after hours.
    let guest = [job(A, 0, 9000, 2), job(C, 0, 90, 2), job(A, 10, 5000, 2)];
    let world = world_of(&[2, 2, 2], guest.into_iter().chain([job(B, 100, 5000, 2)]));
    assert_eq!(starts(&run(&world, &["weave"])).last(), Some(&(B, 112.0)));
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
