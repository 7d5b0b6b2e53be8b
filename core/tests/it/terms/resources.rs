//! The cap and reclaiming at sites with nodes, GPUs, memory, partitions and limits.

use gridweave_core::*;

use super::{asking, gib, gpu_host, gpus, partition, push_all};
use crate::support::{A, B, job, start_s, starts};

fn half(site: &mut Site, _: &mut Cluster) {
    site.sharing.lend_at_most = 0.5;
}

fn reclaims(site: &mut Site, _: &mut Cluster) {
    site.sharing.reclaim_after = Some(Span::from_secs(30));
}

#[test]
fn the_cap_bounds_gpus() {
    let mut world = gpu_host(4, half);
    (0..3).for_each(|_| _ = world.job(gpus(job(A, 0, 100, 1), 1)));
    world.job(gpus(job(A, 0, 100, 3), 3)).job(job(A, 1, 100, 1));
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 0.0), (B, 100.0), (A, 0.0), (B, 1.0)]);
}

#[test]
fn the_cap_bounds_memory() {
    let mut world = gpu_host(4, half);
    (0..3).for_each(|_| _ = world.job(gib(job(A, 0, 100, 1), 12)));
    world.job(gib(job(A, 0, 100, 4), 33));
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 0.0), (B, 100.0), (A, 0.0)]);
}

#[test]
fn a_guest_that_takes_all_of_a_nodes_memory_counts_as_that() {
    let all =
        |job| asking(job, |request| (request.memory, request.nodes) = (Some(Memory::All), Some(1)));
    let mut world = gpu_host(4, half);
    (0..3).for_each(|_| _ = world.job(all(job(A, 0, 100, 1))));
    assert_eq!(start_s(&push_all(&world)), [0.0, 0.0, 100.0]);
}

#[test]
fn a_guest_that_waits_for_a_gpu_fills_no_cap() {
    let mut world = gpu_host(4, |site, _| site.sharing.lend_at_most = 0.25);
    world.job(gpus(job(B, 0, 1000, 4), 4)).job(gpus(job(A, 1, 100, 3), 1)).job(job(A, 2, 100, 3));
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 1000.0), (B, 2.0)]);
}

#[test]
fn a_guest_on_fewer_nodes_keeps_all_its_memory() {
    let site_of = |gib_on_each: u64| {
        let memory = Some(Memory::PerNode(Bytes(gib_on_each << 30)));
        let mut world = gpu_host(2, |_, _| {});
        world.job(asking(job(A, 0, 100, 4), |request| {
            (request.nodes, request.memory) = (Some(4), memory)
        }));
        let outcome = push_all(&world);
        (outcome.records[0].site, outcome.allocations.values().next().map(|held| held.memory))
    };
    assert_eq!([site_of(8), site_of(9)], [(B, Some(Bytes(32 << 30))), (A, None)]);
}

#[test]
fn a_guest_waits_in_the_partition_that_it_names_and_uses_none_that_is_closed() {
    let mut world = gpu_host(3, |_, cluster| {
        cluster.partitions = vec![
            partition("batch", &["n1"], true),
            partition("long", &["n2"], false),
            partition("down", &["n3"], false),
        ];
        cluster.partitions[2].restricted = true;
    });
    for name in ["long", "long", "unknown", "down"] {
        world.job(asking(job(A, 0, 100, 4), |request| request.partitions = vec![name.into()]));
    }
    assert_eq!(starts(&push_all(&world)), [(B, 0.0), (B, 100.0), (B, 0.0), (A, 0.0)]);
}

#[test]
fn a_job_that_names_no_partition_is_pinned_with_its_homes_default() {
    let mut world = gpu_host(2, |site, cluster| {
        cluster.partitions =
            vec![partition("secure", &["n1"], true), partition("open", &["n2"], false)];
        site.sharing.pinned_partitions.insert("secure".into());
    });
    world.job(job(B, 0, 100, 1));
    world.job(asking(job(B, 0, 100, 1), |request| request.partitions = vec!["open".into()]));
    assert_eq!(Vec::from_iter(world.build().unwrap().jobs().map(Job::is_movable)), [false, true]);
}

#[test]
fn an_owner_reclaims_a_gpu_and_memory_while_cores_are_free() {
    let needs: [fn(JobSpec<'static>) -> JobSpec<'static>; 2] =
        [|job| gpus(job, 1), |job| gib(job, 12)];
    for need in needs {
        let mut world = gpu_host(1, reclaims);
        world.job(need(job(A, 0, 1000, 1))).job(need(job(B, 10, 100, 1)));
        assert_eq!(start_s(&push_all(&world)), [140.0, 40.0]);
    }
}

#[test]
fn an_owner_reclaims_the_seat_of_a_license_from_the_guest_that_has_it() {
    let mut world = gpu_host(1, |site, cluster| {
        reclaims(site, cluster);
        cluster.licenses.insert("solver".into(), 1);
    });
    let seated = |job| asking(job, |request| _ = request.licenses.insert("solver".into(), 1));
    world.job(seated(job(A, 0, 1000, 1))).job(job(A, 1, 1000, 1)).job(seated(job(B, 10, 100, 1)));
    assert_eq!(start_s(&push_all(&world)), [140.0, 1.0, 40.0]);
}

#[test]
fn an_owner_reclaims_from_the_guests_that_a_rule_counts_though_there_is_room() {
    let rules: [fn(&mut Cluster); 3] = [
        |cluster| cluster.partitions[0].exclusive_user = true,
        |cluster| cluster.partitions[0].max_cores_per_node = Some(2),
        |cluster| cluster.per_user.jobs = Some(2),
    ];
    let expected = [[140.0, 140.0, 40.0], [0.0, 140.0, 40.0], [0.0, 140.0, 40.0]];
    for ((rule, owner), expected) in rules.into_iter().zip(["ann", "ann", "gus"]).zip(expected) {
        let mut world = gpu_host(1, |site, cluster| {
            reclaims(site, cluster);
            cluster.partitions = vec![partition("batch", &["n1"], true)];
            rule(cluster);
        });
        for (home, submit, runtime, user) in
            [(A, 0, 1000, "gus"), (A, 1, 1000, "gus"), (B, 10, 100, owner)]
        {
            let mut job = job(home, submit, runtime, 1);
            job.user = Some(user);
            world.job(job);
        }
        assert_eq!(start_s(&push_all(&world)), expected);
    }
}

#[test]
fn a_job_that_names_nodes_stays_at_home() {
    let mut world = gpu_host(1, |_, _| {});
    world.job(asking(job(A, 0, 100, 1), |request| request.named_nodes = vec!["n1".into()]));
    assert_eq!(starts(&push_all(&world)), [(A, 0.0)]);
}

#[test]
fn an_owner_reclaims_behind_any_number_of_jobs_that_a_limit_holds() {
    for queue in [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative, Discipline::Slurm] {
        let mut world = gpu_host(1, |site, cluster| {
            reclaims(site, cluster);
            (site.queue, cluster.per_user.jobs) = (queue, Some(1));
        });
        let of = |user, mut job: JobSpec<'static>| {
            job.user = Some(user);
            job
        };
        world.job(of("gus", job(A, 0, 9000, 3))).job(of("bob", job(B, 1, 9000, 1)));
        (0..300).for_each(|_| _ = world.job(of("bob", job(B, 2, 1, 1))));
        world.job(of("ann", job(B, 10, 100, 2)));
        assert_eq!(start_s(&push_all(&world))[302], 40.0, "{queue}");
    }
}

#[test]
fn an_owner_reclaims_behind_a_queue_for_another_partition() {
    let mut world = gpu_host(2, |site, cluster| {
        reclaims(site, cluster);
        cluster.partitions =
            vec![partition("batch", &["n1"], true), partition("long", &["n2"], false)];
    });
    world.job(job(A, 0, 9000, 4));
    for _ in 0..200 {
        world.job(asking(job(B, 1, 500, 4), |request| request.partitions = vec!["long".into()]));
    }
    world.job(job(B, 10, 5000, 4));
    assert_eq!(start_s(&push_all(&world))[201], 40.0);
}
