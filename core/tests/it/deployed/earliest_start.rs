//! `sbatch -M all`.

use crate::support::{A, B, C, crash, job, run, sites, starts};

#[test]
fn a_job_goes_by_the_limits_and_never_moves_again() {
    let mut world = sites(&[1; 3]);
    let mut short = job(C, 0, 10, 1);
    short.estimate = gridweave_core::Span::from_secs(500);
    world.job(job(A, 0, 300, 1)).job(job(B, 0, 200, 1)).job(short).job(job(A, 1, 10, 1));
    let outcome = run(&world, &["earliest-start"]);
    assert_eq!(starts(&outcome)[3], (B, 200.0));
    // Two questions and their answers, then an offer, its reply and the outcome.
    assert_eq!(outcome.metrics.messages.total, 4 + 3);
}

#[test]
fn waiting_work_counts_in_whole_minutes() {
    for (waiting_s, host) in [(119, B), (120, A)] {
        let mut world = sites(&[1, 1]);
        world.job(job(A, 0, 300, 1)).job(job(B, 0, 200, 1)).job(job(B, 0, waiting_s, 1));
        world.job(job(A, 10, 10, 1));
        assert_eq!(starts(&run(&world, &["earliest-start"]))[3].0, host);
    }
}

#[test]
fn a_tie_stays_home() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(B, 0, 100, 1)).job(job(B, 5, 10, 1));
    assert_eq!(starts(&run(&world, &["earliest-start"]))[2], (B, 100.0));
}

#[test]
fn a_burst_is_submitted_one_job_at_a_time_and_so_spreads() {
    let mut world = sites(&[1; 3]);
    (0..3).for_each(|_| _ = world.job(job(A, 0, 100, 1)));
    assert_eq!(starts(&run(&world, &["earliest-start"])), [(A, 0.0), (B, 3.0), (C, 5.0)]);
}

#[test]
fn a_site_that_does_not_answer_costs_the_timeout() {
    let mut world = sites(&[1; 3]);
    world.job(job(A, 0, 100, 1)).job(job(A, 1, 10, 1)).fault(crash(B, 0, 1000));
    assert_eq!(starts(&run(&world, &["earliest-start"]))[1], (C, 12.0));
}
