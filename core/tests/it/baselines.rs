//! Each baseline does what its name says, at the messages that it should cost.

use gridweave_core::Fault;

use crate::support::*;

#[test]
fn local_sends_nothing_and_rejects_what_does_not_fit_at_home() {
    let mut world = sites(&[1, 4]);
    world.job(job(A, 0, 10, 1)).job(job(A, 0, 10, 1)).job(job(A, 0, 10, 2));
    let outcome = run(&world, &["local"]);
    assert_eq!(starts(&outcome)[..2], [(A, 0.0), (A, 10.0)]);
    let jobs = outcome.metrics.jobs;
    assert_eq!((jobs.rejected, jobs.unfit, outcome.metrics.messages.total), (1, 0, 0));
}

#[test]
fn random_spreads_jobs_evenly_over_the_sites_that_fit() {
    let mut world = sites(&[2, 2, 1, 2]);
    (0..3000).for_each(|i| _ = world.job(job(A, i * 10, 1, 2)));
    let starts = starts(&run(&world, &["random"]));
    let counts =
        [0, 1, 2, 3].map(|site| starts.iter().filter(|start| start.0.index() == site).count());
    // The standard deviation of each count is 26.
    assert!(
        counts[2] == 0 && [0, 1, 3].iter().all(|&i| counts[i].abs_diff(1000) < 100),
        "{counts:?}"
    );
}

#[test]
fn round_robin_starts_at_home_and_skips_sites_that_are_too_small() {
    let mut world = sites(&[2, 2, 2, 1]);
    (0..5).for_each(|i| _ = world.job(job(B, i * 10, 1, 2)));
    let hosts: Vec<_> =
        starts(&run(&world, &["round-robin"])).iter().map(|start| start.0).collect();
    assert_eq!(hosts, [B, C, A, B, C]);
}

#[test]
fn least_wait_spreads_a_burst_that_one_reading_of_the_directory_serves() {
    let mut world = sites(&[1, 1, 1]);
    (0..3).for_each(|_| _ = world.job(job(A, 0, 100, 1)));
    let outcome = run(&world, &["least-wait", "directory"]);
    assert_eq!(starts(&outcome), [(A, 0.0), (B, 3.0), (C, 3.0)]);
    // Each of two jobs has an offer, a reply and an outcome.
    assert_eq!(outcome.metrics.messages.scheduler, 6);
    // Three first updates, two queries, and an update at each start and end.
    assert_eq!(outcome.metrics.messages.discovery, 3 + 2 * 2 + 6);
}

#[test]
fn two_choices_probes_two_sites_however_many_there_are() {
    let mut world = sites(&[1; 9]);
    world.job(job(A, 0, 100, 1)).job(job(A, 1, 100, 1));
    let outcome = run(&world, &["two-choices", "random-k"]);
    assert_eq!(starts(&outcome)[1].1, 4.0);
    assert_eq!(outcome.metrics.messages.total, 2 * 2 + 3);
}

#[test]
fn an_idle_site_steals_the_oldest_job_that_it_can_start() {
    let mut world = sites(&[2, 1]);
    world
        .job(job(A, 0, 1000, 2))
        .job(job(A, 0, 1000, 2))
        .job(job(A, 0, 1000, 1))
        .job(job(A, 0, 1000, 1));
    let starts = starts(&run(&world, &["work-stealing", "random-k"]));
    assert_eq!(starts[..3], [(A, 0.0), (A, 1000.0), (B, 2.0)]);
}

#[test]
fn sites_that_overstate_their_room_do_not_steal_a_job_back_and_forth() {
    let mut world = sites(&[4, 4]);
    world.job(job(A, 0, 900, 3)).job(job(B, 0, 2000, 3)).job(job(A, 0, 100, 2));
    world.fault(Fault::dishonest(A, true, 0.0)).fault(Fault::dishonest(B, true, 0.0));
    let outcome = run(&world, &["work-stealing", "random-k"]);
    assert_eq!(starts(&outcome)[2], (B, 2000.0));
    assert!(outcome.metrics.messages.total < 100, "{:?}", outcome.metrics.messages);
}

#[test]
fn central_costs_three_messages_and_ricart_agrawala_two_for_each_other_site() {
    let mut world = sites(&[1; 5]);
    world.job(locking(job(B, 0, 10, 1), &["tape"])).job(locking(job(C, 0, 10, 1), &["tape"]));
    let central = run(&world, &["central"]);
    assert_eq!((starts(&central), central.metrics.messages.mutex), (vec![(B, 2.0), (C, 14.0)], 6));
    let all = run(&world, &["ricart-agrawala"]);
    assert_eq!((starts(&all), all.metrics.messages.mutex), (vec![(B, 2.0), (C, 13.0)], 16));
}

#[test]
fn jobs_with_different_locks_run_together() {
    let mut world = sites(&[1, 1, 1]);
    world.job(locking(job(B, 0, 10, 1), &["tape"])).job(locking(job(C, 0, 10, 1), &["display"]));
    for mutex in ["central", "ricart-agrawala"] {
        assert_eq!(starts(&run(&world, &[mutex])), [(B, 2.0), (C, 2.0)]);
    }
}

#[test]
fn a_standing_request_is_served_when_cores_come_free_and_the_most_urgent_jobs_go_first() {
    let mut world = sites(&[1, 2]);
    world.job(job(A, 0, 1000, 1)).job(job(B, 0, 100, 2));
    [700, 500, 600].into_iter().for_each(|runtime| _ = world.job(job(A, 10, runtime, 1)));
    let starts = starts(&run(&world, &["standing-requests"]));
    // An invitation and an offer take a second each.
    assert_eq!(starts[2..], [(B, 604.0), (B, 102.0), (B, 102.0)]);
}

#[test]
fn a_site_of_one_core_is_left_no_standing_request() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 1000, 1)).job(job(A, 0, 1000, 1));
    assert_eq!(run(&world, &["standing-requests"]).metrics.messages.total, 0);
}

#[test]
fn standing_requests_cost_five_messages_for_one_job_and_lodge_a_job_too_wide_for_home() {
    let mut world = sites(&[1, 50]);
    world.job(job(A, 0, 1000, 1)).job(job(A, 10, 5, 1)).job(job(A, 100, 5, 50));
    let outcome = run(&world, &["standing-requests"]);
    assert_eq!(starts(&outcome)[1..], [(B, 13.0), (B, 101.0)]);
    assert_eq!(outcome.metrics.messages.total, 5 + 3);
}

#[test]
fn a_site_that_fails_a_job_is_left_no_more_standing_requests() {
    let mut world = sites(&[1, 50]);
    (0..20).for_each(|i| _ = world.job(job(A, i * 100, 200, 1)));
    world.fault(gridweave_core::Fault::dishonest(B, false, 1.0));
    let jobs = run(&world, &["standing-requests"]).metrics.jobs;
    assert!(jobs.completed == 20 && (1..=2).contains(&jobs.resubmitted), "{jobs:?}");
}
