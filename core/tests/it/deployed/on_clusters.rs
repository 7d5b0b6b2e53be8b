//! Copies and pilots at sites that have nodes, preempt their guests and lose nodes.

use std::sync::Arc;

use gridweave_core::*;

use crate::support::{policies, recording};

/// Gives a site nodes of two cores, and whichever other features the bits of `dice` name.
fn with_nodes(mut site: Site, dice: u64, first_submit: Span) -> Site {
    let mut cluster = Cluster::default();
    let size = site.cores.0.min(2);
    cluster.nodes.extend((0..site.cores.0 / size).map(|node| Node::new(format!("n{node}"), size)));
    if dice & 1 > 0 {
        site.queue = Discipline::Slurm;
    }
    if dice & 2 > 0 {
        let (mut owner, mut guest) = (Qos::default(), Qos::default());
        (owner.name, owner.preempts) = ("normal".into(), vec!["guest".into()]);
        guest.name = "guest".into();
        guest.preempt_mode = if dice & 4 > 0 { PreemptMode::Cancel } else { PreemptMode::Requeue };
        (cluster.qos, cluster.guest_qos) = (vec![owner, guest], Some("guest".into()));
        (cluster.preemption, cluster.guest_priority) = (Preemption::Qos, GuestPriority::Last);
    }
    if dice & 8 > 0 {
        let mut outage = Outage::default();
        (outage.at, outage.duration) = (first_submit + Span::from_secs(70), Span::from_secs(100));
        outage.nodes = vec!["n0".into()];
        cluster.outages.push(outage);
    }
    site.cluster = Some(Arc::new(cluster));
    site
}

fn world(seed: u64) -> World {
    let plain = conformance::world_with_terms(seed);
    let first_submit = plain.jobs().next().unwrap().submit() - Time::ZERO;
    let mut world = World::builder();
    for (index, site) in plain.sites().iter().enumerate() {
        world.site(with_nodes(site.clone(), seed / 5 + 3 * index as u64, first_submit));
    }
    for job in plain.jobs() {
        let mut spec = plain.job_spec(job.id());
        spec.locks.clear();
        Arc::make_mut(spec.request.get_or_insert_default()).exclusive = job.id().index() % 5 == 4;
        world.job(spec);
    }
    plain.faults().iter().for_each(|fault| _ = world.fault(fault.clone()));
    world.network(plain.network().clone());
    world.build().unwrap()
}

#[test]
fn every_job_ends_once_and_no_site_runs_more_than_its_cores() {
    let names =
        ["cohort", "earliest-start", "flocking", "peer-scheduling", "pilots", "slurm-federation"];
    let (mut guests, mut evictions) = ([0; 6], [0; 6]);
    for seed in 0..3000 {
        let (world, index) = (world(seed), seed as usize % names.len());
        let outcome = simulate(&world, &policies(&[names[index]]), &recording(seed)).unwrap();
        assert!(outcome.records.iter().map(|record| record.job).eq(world.jobs().map(Job::id)));
        let ran = || outcome.records.iter().filter(|record| record.start < record.end);
        for record in ran() {
            let here = ran().filter(|other| other.site == record.site);
            let running = here.filter(|other| (other.start..other.end).contains(&record.start));
            let cores: u32 = running.map(|other| outcome.allocations[&other.job].cores.0).sum();
            assert!(cores <= world.site(record.site).cores.0, "{seed}");
        }
        guests[index] += outcome.metrics.jobs.remote;
        evictions[index] += outcome.metrics.evictions.map_or(0, |evictions| evictions.count);
    }
    assert!(guests.iter().all(|&count| count > 200), "{guests:?}");
    assert!(evictions.iter().all(|&count| count > 10), "{evictions:?}");
}
