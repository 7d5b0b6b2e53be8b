//! The cap on guests, and reclaiming.

use std::sync::Arc;

use gridweave_core::*;

use super::{asking, federation, lender, push_all};
use crate::support::{A, B, C, job, run, starts};

fn reclaiming(cores: &[u32; 2]) -> WorldBuilder {
    lender(cores, |terms| terms.reclaim_after = Some(Span::from_secs(30)))
}

#[test]
fn a_guest_that_the_cap_holds_is_passed_by_the_owners_jobs_and_by_guests_that_fit() {
    let mut world = lender(&[8, 8], |terms| terms.lend_at_most = 0.25);
    world.job(job(A, 0, 100, 1)).job(job(A, 1, 100, 2)).job(job(A, 2, 100, 1));
    world.job(job(B, 3, 500, 6));
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 102.0), (B, 2.0), (B, 3.0)]);
}

#[test]
fn a_guest_that_can_never_fit_under_the_cap_is_refused() {
    let mut world = lender(&[30, 100], |terms| terms.lend_at_most = 0.29);
    world.job(job(A, 0, 9, 29)).job(job(A, 0, 9, 30)).job(job(A, 0, 9, 31));
    let outcome = push_all(&world);
    assert_eq!(starts(&outcome)[..2], [(B, 0.0), (A, 0.0)]);
    assert_eq!(outcome.metrics.jobs.unfit, 1);
}

#[test]
fn a_forecast_sees_that_the_cap_is_full() {
    let mut world = federation(&[1, 64, 1], |id, site| {
        site.sharing.lend_at_most = if id == B { 1.0 / 64.0 } else { 1.0 };
    });
    world.job(job(A, 0, 900, 1)).job(job(A, 20, 900, 1)).job(job(A, 40, 900, 1));
    assert_eq!(starts(&run(&world, &["least-wait"])), [(A, 0.0), (B, 20.0), (C, 40.0)]);
}

#[test]
fn an_owner_evicts_the_newest_guests_that_it_needs_and_their_work_is_lost() {
    let mut world = reclaiming(&[4, 4]);
    (0..4).for_each(|submit| _ = world.job(job(A, submit, 1000, 1)));
    world.job(job(B, 10, 100, 2)).resubmit_limit(0);
    let outcome = push_all(&world);
    assert_eq!(starts(&outcome), [0.0, 1.0, 140.0, 140.0, 40.0].map(|start| (B, start)));
    assert_eq!(Vec::from_iter(outcome.records.iter().map(|r| r.evictions)), [0, 0, 1, 1, 0]);
    let evictions = outcome.metrics.evictions.unwrap();
    assert_eq!((evictions.count, evictions.lost_core_s), (2, 38.0 + 37.0));
    assert_eq!(outcome.metrics.jobs.completed, 5);
}

#[test]
fn no_guest_is_evicted_until_that_lets_the_owner_start() {
    let mut world = reclaiming(&[4, 4]);
    world.job(job(B, 0, 200, 2)).job(job(A, 0, 1000, 2)).job(job(B, 10, 100, 4));
    let outcome = push_all(&world);
    assert_eq!(starts(&outcome), [0.0, 300.0, 200.0].map(|start| (B, start)));
    assert_eq!(outcome.metrics.evictions.unwrap().lost_core_s, 400.0);
}

#[test]
fn a_later_owner_reclaims_only_where_it_could_have_backfilled() {
    let start_of_last = |queue, runtime| {
        let mut world = federation(&[4, 4], |_, site| {
            (site.queue, site.sharing.reclaim_after) = (queue, Some(Span::from_secs(30)));
        });
        world.job(job(B, 0, 200, 2)).job(job(A, 0, 1000, 2));
        world.job(job(B, 10, 100, 4)).job(job(B, 20, runtime, 2));
        starts(&push_all(&world))[3].1
    };
    assert_eq!(start_of_last(Discipline::Easy, 150), 50.0);
    assert_eq!(start_of_last(Discipline::Easy, 151), 300.0);
    assert_eq!(start_of_last(Discipline::Fcfs, 150), 300.0);
}

#[test]
fn an_overdue_owner_starts_before_a_queued_guest_and_so_evicts_none() {
    let mut world = reclaiming(&[4, 4]);
    world.job(job(B, 0, 100, 4)).job(job(A, 1, 100, 4)).job(job(B, 2, 100, 4));
    let outcome = push_all(&world);
    assert_eq!(starts(&outcome), [0.0, 200.0, 100.0].map(|start| (B, start)));
    assert_eq!(outcome.metrics.evictions, None);
}

/// Site b has four nodes of four cores.
fn with_nodes(change: impl Fn(&mut Terms, &mut Cluster)) -> WorldBuilder {
    federation(&[8, 16], |id, site| {
        if id == B {
            let mut cluster = Cluster::default();
            cluster.nodes = (1..=4).map(|index| Node::new(format!("n{index}"), 4)).collect();
            change(&mut site.sharing, &mut cluster);
            site.cluster = Some(Arc::new(cluster));
        }
    })
}

fn exclusive(job: JobSpec<'static>) -> JobSpec<'static> {
    asking(job, |request| request.exclusive = true)
}

#[test]
fn the_cap_counts_the_whole_nodes_that_a_guest_holds() {
    let mut world = with_nodes(|terms, _| terms.lend_at_most = 7.0 / 16.0);
    world.job(exclusive(job(A, 0, 100, 1))).job(exclusive(job(A, 0, 100, 1)));
    world.job(exclusive(job(A, 0, 100, 5)));
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 100.0), (A, 0.0)]);
}

#[test]
fn an_owner_reclaims_a_whole_node() {
    let mut world = with_nodes(|terms, _| terms.reclaim_after = Some(Span::from_secs(30)));
    (0..4).for_each(|submit| _ = world.job(exclusive(job(A, submit, 1000, 1))));
    world.job(job(B, 10, 100, 2));
    assert_eq!(starts(&push_all(&world)), [0.0, 1.0, 2.0, 140.0, 40.0].map(|start| (B, start)));
}

#[test]
fn guests_that_come_last_stand_behind_later_owners() {
    let mut world = with_nodes(|terms, cluster| {
        (terms.lend_at_most, cluster.guest_priority) = (0.5, GuestPriority::Last);
    });
    world.job(job(B, 0, 100, 16)).job(job(A, 1, 100, 8)).job(job(B, 2, 100, 16));
    assert_eq!(starts(&push_all(&world)), [0.0, 200.0, 100.0].map(|start| (B, start)));
}
