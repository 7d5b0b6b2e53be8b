//! The terms at clusters that are drawn at random, recounted from the jobs' records.

use std::sync::Arc;

use gridweave_core::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{asking, partition};
use crate::support::{job, policies, recording};

const GIB: u64 = 1 << 30;

fn pick<T: Copy>(rng: &mut Xoshiro256PlusPlus, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

fn site(rng: &mut Xoshiro256PlusPlus, name: &str) -> Site {
    use Discipline::*;
    let (mut site, mut cluster) = (Site::new(name, 1), Cluster::default());
    for index in 1..=4 {
        let mut node = Node::new(format!("n{index}"), pick(rng, &[4, 4, 8]));
        (node.gpus, node.memory) = (pick(rng, &[0, 2]), Some(Bytes(pick(rng, &[16, 32]) * GIB)));
        cluster.nodes.push(node);
    }
    if rng.random() {
        let names = [("batch", &["n1", "n2", "n3"][..]), ("long", &["n3", "n4"])];
        cluster.partitions =
            names.map(|(name, nodes)| partition(name, nodes, name == "batch")).into();
        cluster.partitions[0].time_limit = pick(rng, &[None, Some(Span::from_secs(400))]);
        cluster.partitions[1].restricted = rng.random_ratio(1, 3);
    }
    cluster.per_user.jobs = pick(rng, &[None, None, Some(2)]);
    cluster.licenses.insert("solver".into(), 2);
    site.queue = pick(rng, &[Fcfs, Easy, Conservative, Slurm]);
    site.sharing.lend_at_most = pick(rng, &[0.3, 0.5, 1.0]);
    site.sharing.reclaim_after = pick(rng, &[None, Some(Span::ZERO), Some(Span::from_secs(60))]);
    site.cluster = Some(Arc::new(cluster));
    site
}

fn world(seed: u64) -> World {
    let (mut world, rng) = (World::builder(), &mut Xoshiro256PlusPlus::seed_from_u64(seed));
    for name in ["a", "b", "c"] {
        world.site(site(rng, name));
    }
    for _ in 0..60 {
        let (home, submit) = (SiteId::new(pick(rng, &[0, 0, 0, 1, 2])), rng.random_range(0..1500));
        let mut spec = job(home, submit, rng.random_range(10..600), pick(rng, &[1, 1, 2, 4, 6]));
        spec.user = Some(pick(rng, &["ann", "bob", "cy"]));
        world.job(asking(spec, |request| {
            let [per_job, per_core] =
                [Memory::PerJob(Bytes(12 * GIB)), Memory::PerCore(Bytes(GIB))];
            request.memory = pick(rng, &[None, Some(per_job), Some(per_core), Some(Memory::All)]);
            (request.gpus, request.nodes) =
                (pick(rng, &[0, 0, 1, 2]), pick(rng, &[None, Some(1), Some(2)]));
            request.exclusive = rng.random_ratio(1, 8);
            request.partitions.extend(rng.random_ratio(1, 4).then(|| "long".into()));
            request.licenses.extend(rng.random_ratio(1, 5).then(|| ("solver".into(), 1)));
        }));
    }
    world.build().unwrap()
}

#[test]
fn running_guests_keep_the_cap_on_every_resource_and_the_hosts_limits() {
    let names = [
        "random",
        "least-wait",
        "work-stealing",
        "weave",
        "slurm-federation",
        "earliest-start",
        "flocking",
        "pilots",
        "cohort",
    ];
    let (mut guests, mut evictions) = ([0; 9], 0);
    for seed in 0..450 {
        let (world, index) = (world(seed), seed as usize % names.len());
        let outcome = simulate(&world, &policies(&[names[index]]), &recording(seed)).unwrap();
        let ran = || outcome.records.iter().filter(|record| record.start < record.end);
        let is_guest = |record: &&JobRecord| world.job(record.job).home() != record.site;
        for guest in ran().filter(is_guest) {
            let (host, user) = (world.site(guest.site), world.job(guest.job).user());
            let beside = || {
                ran().filter(|own| {
                    own.site == guest.site && (own.start..own.end).contains(&guest.start)
                })
            };
            let held = |amount: fn(&Allocation) -> u64| {
                beside()
                    .filter(is_guest)
                    .map(|own| amount(&outcome.allocations[&own.job]))
                    .sum::<u64>() as f64
            };
            let cap = |amount: fn(&Node) -> u64| {
                host.sharing.lend_at_most * host.nodes().iter().map(amount).sum::<u64>() as f64
            };
            assert!(
                held(|own| own.cores.0.into()) <= cap(|node| node.cores.0.into()),
                "cores, {seed}"
            );
            assert!(held(|own| own.gpus.into()) <= cap(|node| node.gpus.into()), "GPUs, {seed}");
            assert!(
                held(|own| own.memory.0) <= cap(|node| node.memory.unwrap().0),
                "memory, {seed}"
            );

            let cluster = host.cluster.as_ref().unwrap();
            let of_user = beside().filter(|own| world.job(own.job).user() == user).count();
            assert!(
                cluster.per_user.jobs.is_none_or(|most| of_user <= most as usize),
                "jobs, {seed}"
            );
            if let Some(partition) =
                outcome.allocations[&guest.job].partition.map(|own| &cluster.partitions[own])
            {
                let is_in_time =
                    partition.time_limit.is_none_or(|limit| guest.end - guest.start <= limit);
                assert!(is_in_time && !partition.restricted, "partition, {seed}");
            }
        }
        guests[index] += outcome.metrics.jobs.remote;
        evictions += outcome.metrics.evictions.map_or(0, |evictions| evictions.count);
    }
    assert!(guests.iter().all(|&count| count > 100) && evictions > 100, "{guests:?} {evictions}");
}
