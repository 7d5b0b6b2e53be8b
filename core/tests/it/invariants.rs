//! What must hold in every world, checked from the jobs' records and not by the engine.

use gridweave_core::*;

use crate::support::recording;

fn baselines(role: Role) -> Vec<&'static str> {
    let infos = catalog().unwrap().iter().filter(|info| info.is_baseline() && info.role == role);
    infos.map(|info| info.name).collect()
}

fn each_run(check: impl Fn(&World, &Outcome)) {
    let names = Role::ALL.map(baselines);
    for seed in 0..600 {
        let world = conformance::world(seed);
        let pick = |role: usize, step: usize| names[role][seed as usize / step % names[role].len()];
        let policies = Policies::named(pick(0, 1), pick(1, 7), pick(2, 14)).unwrap();
        check(&world, &simulate(&world, &policies, &recording(seed)).unwrap());
    }
}

fn running_at(outcome: &Outcome, at: Time) -> impl Iterator<Item = &JobRecord> {
    outcome.records.iter().filter(move |record| record.start <= at && at < record.end)
}

#[test]
fn no_site_runs_more_than_its_cores_and_no_lock_has_two_holders() {
    each_run(|world, outcome| {
        for record in &outcome.records {
            let here = running_at(outcome, record.start).filter(|other| other.site == record.site);
            let cores: u32 = here.map(|other| world.job(other.job).cores().0).sum();
            assert!(cores <= world.site(record.site).cores.0);
            for lock in world.job(record.job).locks() {
                let holds = |other: &&JobRecord| world.job(other.job).locks().contains(lock);
                assert!(running_at(outcome, record.start).filter(holds).count() <= 1);
            }
        }
    });
}

#[test]
fn every_job_ends_once_and_a_completed_one_ran_whole_on_a_site_that_was_up() {
    each_run(|world, outcome| {
        assert!(outcome.records.iter().map(|r| r.job).eq(world.jobs().map(Job::id)));
        let jobs = outcome.metrics.jobs;
        assert_eq!(jobs.completed + jobs.rejected + jobs.failed, world.jobs().len() as u64);
        for record in outcome.records.iter().filter(|record| record.ending == Ending::Completed) {
            let (job, site) = (world.job(record.job), world.site(record.site));
            assert!(job.fits(site) && record.start >= job.submit() + record.lock_wait);
            assert!(record.site == job.home() || !site.free_rider);
            assert_eq!(
                record.end - record.start,
                site.time_to_run(world.runtime(job.id()), record.start)
            );
            for fault in world.faults().iter().filter(|f| f.kind == FaultKind::Crash(record.site)) {
                assert!(record.end <= fault.at || record.start >= fault.end());
            }
        }
    });
}

#[test]
fn what_is_lent_is_borrowed_and_the_charts_hold_all_the_work() {
    each_run(|world, outcome| {
        let (metrics, detail) = (&outcome.metrics, outcome.detail.as_ref().unwrap());
        let lent: f64 = metrics.sites.iter().map(|site| site.lent_core_s).sum();
        let borrowed: f64 = metrics.sites.iter().map(|site| site.borrowed_core_s).sum();
        let loans: f64 = detail.loans.iter().map(|loan| loan.core_s).sum();
        assert!((lent - borrowed).abs() < 1e-6 && (lent - loans).abs() < 1e-6);
        assert_eq!(detail.waits.iter().map(|bin| bin.jobs).sum::<u64>(), metrics.jobs.measured);
        let work = metrics.utilization * metrics.makespan_s * f64::from(world.cores().0);
        let charted = detail.load.busy_cores.iter().sum::<f64>() * detail.load.step_s;
        assert!((work - charted).abs() <= 0.01 * detail.load.step_s, "{work} {charted}");
    });
}

#[test]
fn every_baseline_conforms() {
    for info in catalog().unwrap().iter().filter(|info| info.is_baseline()) {
        conformance::assert_conforms(Policy::new(info.role, info.name).unwrap(), 300);
    }
}
