//! Which jobs the real systems move, and under which of the host's rules.

use std::sync::Arc;

use gridweave_core::*;

use super::{asking, pinned, run_with, sites_with};
use crate::support::{A, B, job, run, sites, starts};

fn sites_of(world: &WorldBuilder, scheduler: &str) -> Vec<SiteId> {
    run(world, &[scheduler]).records.iter().map(|record| record.site).collect()
}

/// Two sites, each with two nodes of 4 cores and 2 GPUs.
fn with_nodes(change_b: impl Fn(&mut Cluster)) -> WorldBuilder {
    sites_with(&[8, 8], |id, site| {
        let mut cluster = Cluster::default();
        cluster.nodes = vec![Node::new("n1", 4), Node::new("n2", 4)];
        cluster.nodes.iter_mut().for_each(|node| node.gpus = 2);
        if id == B {
            change_b(&mut cluster);
        }
        site.cluster = Some(Arc::new(cluster));
    })
}

fn partition(name: &str, node: &str) -> Partition {
    let mut partition = Partition::default();
    (partition.name, partition.nodes) = (name.into(), vec![node.into()]);
    partition
}

#[test]
fn parts_of_heterogeneous_jobs_and_jobs_in_reservations_stay_home() {
    for scheduler in
        ["slurm-federation", "earliest-start", "flocking", "pilots", "cohort", "peer-scheduling"]
    {
        let mut world = sites(&[1, 4]);
        world.job(job(A, 0, 5000, 1)).job(job(A, 1, 10, 1));
        world.job(asking(job(A, 2, 10, 1), |request| request.heterogeneous = Some(1)));
        world.job(asking(job(A, 3, 10, 1), |request| request.reservation = Some("course".into())));
        assert_eq!(sites_of(&world, scheduler), [A, B, A, A], "{scheduler}");
    }
}

#[test]
fn an_array_stays_home_in_a_federation_and_goes_whole_to_the_earliest_start() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 600, 1));
    (0..3).for_each(|_| {
        _ = world.job(asking(job(A, 60, 1800, 1), |request| request.array = Some(7)))
    });
    assert_eq!(sites_of(&world, "slurm-federation"), [A; 4]);
    assert_eq!(sites_of(&world, "earliest-start"), [A, B, B, B]);
}

#[test]
fn no_dependency_crosses_clusters_outside_a_federation() {
    let mut world = sites(&[1, 1]);
    let (mut second, mut gate) = (job(A, 2, 10, 1), Gate::default());
    gate.after.push((1, Milestone::Success));
    second.gate = Some(Box::new(gate));
    world.job(job(A, 0, 600, 1)).job(job(A, 1, 10, 1)).job(second);
    assert_eq!(sites_of(&world, "earliest-start"), [A; 3]);
}

#[test]
fn an_earliest_start_counts_only_the_queue_of_the_jobs_partition() {
    let in_partition =
        |name: &str, job| asking(job, |request| request.partitions = vec![name.into()]);
    let mut world =
        with_nodes(|b| b.partitions = vec![partition("batch", "n1"), partition("long", "n2")]);
    world.job(job(A, 0, 900, 8));
    (0..2).for_each(|_| _ = world.job(pinned(in_partition("long", job(B, 0, 7000, 4)))));
    world
        .job(in_partition("batch", job(A, 60, 300, 4)))
        .job(in_partition("long", job(A, 70, 300, 4)));
    assert_eq!(sites_of(&world, "earliest-start")[3..], [B, A]);
}

#[test]
fn an_earliest_start_counts_the_guests_that_wait_for_the_cap() {
    let mut world = sites_with(&[1, 100], |_, site| site.sharing.lend_at_most = 0.01);
    (0..6).for_each(|index| _ = world.job(job(A, 10 * index, 600, 1)));
    assert_eq!(sites_of(&world, "earliest-start"), [A, B, A, B, A, B]);
}

#[test]
fn only_jobs_of_one_node_flock_or_run_in_pilots() {
    for scheduler in ["flocking", "pilots"] {
        let mut world = with_nodes(|_| {});
        world.job(job(A, 0, 5000, 8)).job(job(A, 1, 10, 5));
        world
            .job(asking(job(A, 2, 10, 2), |request| request.nodes = Some(2)))
            .job(job(A, 3, 10, 4));
        assert_eq!(sites_of(&world, scheduler), [A, A, A, B], "{scheduler}");
    }
}

#[test]
fn jobs_in_pilots_count_against_their_users_limit_at_the_host() {
    let mut world = with_nodes(|b| b.per_user.jobs = Some(1));
    world.job(job(A, 0, 50_000, 8));
    for cores in [4, 1, 1, 1] {
        let mut own = job(A, 1, 100, cores);
        own.user = Some("ann");
        world.job(own);
    }
    let mut guests = run(&world, &["pilots"]).records.split_off(1);
    guests.sort_by_key(|record| record.start);
    assert!(guests.iter().all(|record| record.site == B));
    assert!(guests.windows(2).all(|pair| pair[0].end <= pair[1].start), "{guests:?}");
}

#[test]
fn a_pilot_takes_no_job_that_would_pass_its_partitions_time_limit() {
    let mut world = with_nodes(|b| {
        b.partitions = vec![partition("short", "n1")];
        b.partitions[0].time_limit = Some(Span::from_secs(1000));
    });
    world.job(job(A, 0, 50_000, 8)).job(job(A, 1, 700, 4)).job(job(A, 1, 700, 4));
    // The first pilot has 300 s left after one job. It leaves at its limit, and the next takes the other.
    assert_eq!(starts(&run(&world, &["pilots"]))[1..], [(B, 63.0), (B, 1063.0)]);
}

#[test]
fn a_cohort_reclaims_and_limits_gpus_as_it_does_cores() {
    let with_gpus =
        |job, gpus| asking(job, |request| (request.gpus, request.nodes) = (gpus, Some(1)));
    let mut world = with_nodes(|_| {});
    world.job(job(A, 0, 5000, 8));
    (1..=2).for_each(|submit| _ = world.job(with_gpus(job(A, submit * 10, 1000, 1), 2)));
    let limited = run_with(&world, "cohort", "lending_limit", 0.5.into());
    assert!(limited.records[2].start >= limited.records[1].end);
    world.job(with_gpus(job(B, 100, 50, 1), 1));
    let outcome = run(&world, &["cohort"]);
    assert_eq!((starts(&outcome)[3], outcome.records[2].evictions), ((B, 100.0), 1));
}
