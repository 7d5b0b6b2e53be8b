//! A pass costs what has changed, and not what waits. The cost is counted in looks at jobs and reservations.

use gridweave_core::*;

use super::{asks, cluster, site, with};
use crate::support::{A, job, on, priority, run_ordered};

const USERS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];

/// Four nodes get one job every `gap_s`, of which 45 would keep them full.
fn looks(
    (queue, order): (Discipline, &str),
    (jobs, gap_s): (u64, u64),
    change: impl Fn(&mut Cluster, u64),
) -> f64 {
    let mut nodes = cluster(&[(8, 32, 0); 4]);
    change(&mut nodes, jobs);
    let seats = nodes.licenses.clone();
    let jobs = (0..jobs).map(|number| {
        let mut spec = job(A, number * gap_s, 60 + number * 37 % 640, 1 << (number * 7 % 11 % 4));
        (spec.user, spec.estimate) = (Some(USERS[number as usize % 7]), spec.runtime * 2);
        asks(spec, |request| request.licenses.extend(seats.keys().map(|name| (name.clone(), 1))))
    });
    // A pass looks at each step of priority that the waiting jobs have, and those grow until their ages are full.
    let order = priority(order).with("max_age", "2h").unwrap_or(priority(order));
    run_ordered(&on(site(queue, nodes), jobs), Some(order)).queue_looks as f64
}

fn assert_linear(rules: (Discipline, &str), gap_s: u64, change: impl Fn(&mut Cluster, u64)) {
    let [few, many] = [3000, 30_000].map(|jobs| looks(rules, (jobs, gap_s), &change));
    assert!(many <= 15.0 * few, "{rules:?}: {few} looks, and {many} for ten times the jobs");
}

#[test]
fn a_deep_queue_is_not_walked_at_every_pass() {
    for queue in [Discipline::Fcfs, Discipline::Easy, Discipline::Slurm] {
        for order in ["submit-order", "multifactor"] {
            assert_linear((queue, order), 10, |_, _| {});
        }
    }
}

#[test]
fn neither_are_the_jobs_behind_a_limit_or_a_license() {
    for queue in [Discipline::Easy, Discipline::Slurm] {
        assert_linear((queue, "submit-order"), 10, |own, _| own.per_user.jobs = Some(1));
        assert_linear((queue, "submit-order"), 10, |own, _| {
            _ = own.licenses.insert("sim".into(), 2)
        });
    }
}

#[test]
fn a_reservation_far_ahead_costs_a_pass_nothing() {
    assert_linear((Discipline::Slurm, "submit-order"), 60, |own, jobs| {
        own.reservations.extend((0..jobs / 100).map(|number| {
            with(|own: &mut Reservation| {
                own.nodes = vec![format!("n{}", number % 4)];
                (own.at, own.duration) = (Span::from_secs(6000 * number), Span::from_secs(600));
            })
        }));
    });
}
