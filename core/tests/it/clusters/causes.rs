//! The causes of waiting.

use super::*;
use crate::support::{crash, locking, sites};

fn explained(world: &World, policies: &Policies) -> Outcome {
    let mut options = recording(1);
    options.causes = true;
    simulate(world, policies, &options).unwrap()
}

/// The seconds of each cause that the last job waited for.
fn causes_of_last(world: &World, names: &[&str]) -> Vec<(Cause, f64)> {
    let causes = *explained(world, &policies(names)).causes.last().unwrap();
    let all = Cause::ALL.into_iter().map(|cause| (cause, causes[cause].as_secs_f64()));
    all.filter(|part| part.1 > 0.0).collect()
}

#[test]
fn a_job_waits_for_the_order_while_it_fits_and_for_capacity_while_it_does_not() {
    // The last job fits beside the first until 100, and then the second has all the cores until 150.
    let jobs = [job(A, 0, 100, 6), job(A, 1, 50, 8), job(A, 10, 200, 2)];
    for queue in [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative] {
        let mut pool = Site::new("a", 8);
        pool.queue = queue;
        for site in [pool, site(queue, cluster(&[(4, 8, 0); 2]))] {
            let causes = causes_of_last(&on(site, jobs.clone()), &[]);
            assert_eq!(causes, [(Cause::Capacity, 50.0), (Cause::Order, 90.0)]);
        }
    }
}

#[test]
fn a_limit_comes_before_a_lack_of_room() {
    let mut limited = cluster(&[(8, 8, 0)]);
    limited.per_user.jobs = Some(1);
    let jobs =
        [of("ann", job(A, 0, 100, 2)), of("bob", job(A, 0, 130, 6)), of("ann", job(A, 10, 5, 4))];
    let causes = causes_of_last(&on(site(Discipline::Easy, limited), jobs), &[]);
    assert_eq!(causes, [(Cause::Limit, 90.0), (Cause::Capacity, 30.0)]);
}

#[test]
fn nodes_that_are_down_or_reserved_are_an_outage_only_for_a_job_that_would_fit() {
    let (at, duration, nodes) = (Span::from_secs(20), Span::from_secs(80), vec!["n1".to_owned()]);
    let (mut down, mut reserved) = (cluster(&[(4, 8, 0); 2]), cluster(&[(4, 8, 0); 2]));
    down.outages.push(with(|own: &mut Outage| {
        (own.at, own.duration, own.nodes) = (at, duration, nodes.clone())
    }));
    reserved.reservations.push(with(|own: &mut Reservation| {
        (own.at, own.duration, own.nodes) = (at, duration, nodes)
    }));
    for closed in [down, reserved] {
        let world = on(site(Discipline::Easy, closed), [job(A, 25, 15, 4), job(A, 30, 10, 8)]);
        assert_eq!(causes_of_last(&world, &[]), [(Cause::Outage, 60.0), (Cause::Capacity, 10.0)]);
    }
}

#[test]
fn holds_and_locks_come_before_the_queue() {
    let held = gated(locking(job(A, 0, 10, 8), &["x"]), |gate| {
        gate.not_before = Some(Time::from_secs(30))
    });
    let world = on(Site::new("a", 8), [locking(job(A, 0, 50, 1), &["x"]), job(A, 0, 70, 1), held]);
    let expected = [(Cause::Held, 30.0), (Cause::Locks, 20.0), (Cause::Capacity, 20.0)];
    assert_eq!(causes_of_last(&world, &[]), expected);
}

#[test]
fn a_run_that_a_crash_takes_is_part_of_the_outage() {
    let mut world = sites(&[4]);
    world.job(job(A, 0, 100, 4));
    world.fault(crash(A, 40, 500));
    assert_eq!(causes_of_last(&world.build().unwrap(), &[]), [(Cause::Outage, 540.0)]);
}

#[test]
fn causes_add_up_to_each_wait_and_change_no_result() {
    let schedulers = ["local", "least-wait", "slurm-federation", "pilots", "cohort", "weave"];
    let mut seen = WaitCauses::default();
    for (seed, scheduler) in (0..240).zip(schedulers.iter().cycle()) {
        let world = conformance::world_with_clusters(seed);
        let policies = policies(&[scheduler]);
        let outcome = explained(&world, &policies);
        assert_eq!(outcome.metrics, simulate(&world, &policies, &recording(1)).unwrap().metrics);
        for (record, causes) in outcome.records.iter().zip(&outcome.causes) {
            if record.ending == Ending::Completed {
                assert_eq!(
                    causes.total(),
                    record.wait(world.job(record.job)),
                    "{scheduler}, seed {seed}"
                );
                Cause::ALL.into_iter().for_each(|cause| seen[cause] += causes[cause]);
            }
        }
    }
    assert!(Cause::ALL.into_iter().all(|cause| !seen[cause].is_zero()), "{seen:?}");
}
