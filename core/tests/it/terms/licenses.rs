//! Licenses whose seats all sites share.

use gridweave_core::*;

use super::{asking, federation};
use crate::support::{A, B, job, locking, plugin, policies, recording, run, starts};

fn taking(seats: u32, job: JobSpec<'static>) -> JobSpec<'static> {
    asking(job, |request| _ = request.licenses.insert("matlab".into(), seats))
}

/// Five jobs of 100 s, a second apart, for three seats.
fn crowded() -> WorldBuilder {
    let mut world = federation(&[9, 9], |_, _| {});
    world.license("matlab", 3);
    world.job(taking(2, job(A, 0, 100, 1))).job(locking(job(B, 1, 100, 1), &["matlab"]));
    world.job(taking(3, job(A, 2, 100, 1))).job(taking(1, job(B, 3, 100, 1)));
    world.job(taking(4, job(B, 4, 100, 1)));
    world
}

#[test]
fn central_fills_the_seats_in_order_and_a_job_that_wants_more_is_unfit() {
    let outcome = run(&crowded(), &["central"]);
    assert_eq!(starts(&outcome)[..4], [(A, 0.0), (B, 1.0), (A, 101.0), (B, 201.0)]);
    assert_eq!(outcome.metrics.jobs.unfit, 1);
}

#[test]
fn a_mutex_policy_without_seats_is_refused_before_the_run() {
    let error = policies(&["ricart-agrawala"]).check(&crowded().build().unwrap()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "mutex `ricart-agrawala` gives a lock to one job at a time, but the license \"matlab\" has 3 seats"
    );
}

plugin!(mutex, "open-house", OpenHouse {});

impl MutexPolicy for OpenHouse {
    type Message = ();
    type Timer = ();
    const SUPPORTS_SEATS: bool = true;

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        cx.grant(job.id());
    }

    fn release(&mut self, _: &mut MutexContext<Self>, _: Job) {}
}

#[test]
fn the_engine_stops_a_policy_that_gives_out_too_many_seats() {
    let outcome = simulate(&crowded().build().unwrap(), &policies(&["open-house"]), &recording(1));
    let Err(RunError::Breach(breach)) = outcome else { panic!("{outcome:?}") };
    assert_eq!((breach.kind, breach.at), (BreachKind::Exclusion, Time::from_secs(2)));
}
