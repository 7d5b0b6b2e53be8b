//! The terms in the conformance worlds, checked from the jobs' records.

use gridweave_core::*;

use crate::support::{policies, recording};

#[test]
fn the_terms_hold_under_every_built_in_scheduler_and_one_that_ignores_them() {
    let infos = catalog().unwrap().iter();
    let own = infos.filter(|info| info.role == Role::Scheduler && info.package == "gridweave-core");
    let names = own.filter(|info| !info.summary.is_empty()).map(|info| info.name);
    let names: Vec<_> = names.chain(["all-to-b"]).collect();
    let (mut guests, mut evictions, mut transfers) = (0, 0, 0);
    for seed in 0..1500 {
        let world = conformance::world_with_terms(seed);
        if world.sites().len() == 1 {
            continue;
        }
        let name = names[seed as usize % names.len()];
        let outcome = simulate(&world, &policies(&[name]), &recording(seed)).unwrap();
        assert!(outcome.records.iter().map(|r| r.job).eq(world.jobs().map(Job::id)));
        let ran = || outcome.records.iter().filter(|record| record.ending != Ending::Rejected);
        for record in ran() {
            let running = ran().filter(|other| (other.start..other.end).contains(&record.start));
            let running = running.map(|other| (world.job(other.job), other.site));
            let (job, site) = (world.job(record.job), world.site(record.site));
            for &lock in job.locks() {
                let holders = running.clone().filter(|(other, _)| other.locks().contains(&lock));
                let seats: u32 = holders.map(|(other, _)| other.seats(lock)).sum();
                assert!(seats <= world.seats(lock), "{name} {seed}");
            }
            if record.site != job.home() {
                let here = running.filter(|&(other, at)| at == record.site && at != other.home());
                let held: u32 = here.map(|(other, _)| other.cores().0).sum();
                let cap = site.sharing.lend_at_most * f64::from(site.cores.0);
                assert!(f64::from(held) <= cap, "{name} {seed}");
                check_guest(&world, record, &format!("{name} {seed}"));
                guests += 1;
            }
        }
        evictions += outcome.metrics.evictions.map_or(0, |evictions| evictions.count);
        transfers += outcome.metrics.transfers.map_or(0, |transfers| transfers.count);
    }
    assert!(guests > 1000 && evictions > 50 && transfers > 100, "{guests} {evictions} {transfers}");
}

fn check_guest(world: &World, record: &JobRecord, run: &str) {
    let job = world.job(record.job);
    let (home, host) = (world.site(job.home()), world.site(record.site));
    assert!(
        job.request().movable.unwrap_or(home.sharing.movable > 0.0) && job.is_movable(),
        "{run}"
    );
    assert!([home, host].iter().all(|site| site.is_member_at(record.start)), "{run}");
    let least =
        job.request().data.0 as f64 / world.network().bandwidth.map_or(f64::MAX, |b| b.0 as f64);
    assert!((record.start - job.submit()).as_secs_f64() + 1e-6 >= least, "{run}");
    if record.ending == Ending::Completed {
        let work = world.runtime(job.id()).mul_f64(home.sharing.remote_slowdown);
        assert_eq!(record.end - record.start, host.time_to_run(work, record.start), "{run}");
    }
}
