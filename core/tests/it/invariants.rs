//! What must hold in every world, checked from the jobs' records and not by the engine.

use gridweave_core::*;

use crate::support::recording;

fn built_in() -> impl Iterator<Item = &'static PolicyInfo> {
    let is_ours =
        |info: &&PolicyInfo| info.deployment().is_some() || info.name == "standing-requests";
    catalog().unwrap().iter().filter(move |info| info.is_baseline() || is_ours(info))
}

fn names(role: Role) -> Vec<&'static str> {
    built_in().filter(|info| info.role == role).map(|info| info.name).collect()
}

fn each_run(check: impl Fn(&World, &Outcome)) {
    let names = Role::MESSAGING.map(names);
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
fn what_each_site_lent_and_borrowed_is_what_the_records_add_up_to() {
    let loans_seen = std::cell::Cell::new(0);
    each_run(|world, outcome| {
        // A record holds only a job's last attempt.
        if outcome.metrics.jobs.resubmitted > 0 || outcome.metrics.evictions.is_some() {
            return;
        }
        let between = |lender: Option<SiteId>, borrower: Option<SiteId>| -> f64 {
            let ran = outcome.records.iter().map(|record| (record, world.job(record.job)));
            ran.filter(|(record, job)| record.site != job.home())
                .filter(|(record, _)| lender.is_none_or(|site| site == record.site))
                .filter(|(_, job)| borrower.is_none_or(|site| site == job.home()))
                .map(|(record, job)| job.cores().core_seconds(record.end - record.start))
                .sum()
        };
        for (index, site) in outcome.metrics.sites.iter().enumerate() {
            let id = Some(SiteId::new(index));
            assert!((site.lent_core_s - between(id, None)).abs() < 1e-6);
            assert!((site.borrowed_core_s - between(None, id)).abs() < 1e-6);
        }
        for loan in &outcome.detail.as_ref().unwrap().loans {
            assert!((loan.core_s - between(Some(loan.lender), Some(loan.borrower))).abs() < 1e-6);
            loans_seen.set(loans_seen.get() + 1);
        }
    });
    assert!(loans_seen.get() > 100);
}

#[test]
fn the_charts_hold_all_the_work() {
    each_run(|world, outcome| {
        let (metrics, detail) = (&outcome.metrics, outcome.detail.as_ref().unwrap());
        assert_eq!(detail.waits.iter().map(|bin| bin.jobs).sum::<u64>(), metrics.jobs.measured);
        let work = metrics.utilization * metrics.makespan_s * f64::from(world.cores().0);
        let charted = detail.load.busy_cores.iter().sum::<f64>() * detail.load.step_s;
        assert!((work - charted).abs() <= 0.01 * detail.load.step_s, "{work} {charted}");
    });
}

#[test]
fn every_built_in_policy_conforms() {
    for info in built_in() {
        conformance::assert_conforms(Policy::new(info.role, info.name).unwrap(), 300);
    }
}
