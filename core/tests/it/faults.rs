//! Crashes, partitions and dishonest sites. Links take 1 s, and faults are noticed after 5 s.

use gridweave_core::*;

use crate::support::*;

#[test]
fn a_crash_kills_running_jobs_and_their_home_submits_them_again() {
    let mut world = sites(&[1]);
    world.job(job(A, 0, 100, 1)).job(job(A, 60, 10, 1)).fault(crash(A, 50, 20));
    let outcome = run(&world, &[]);
    assert_eq!(starts(&outcome), [(A, 70.0), (A, 170.0)]);
    assert_eq!((outcome.records[0].resubmissions, outcome.metrics.jobs.resubmitted), (1, 1));
}

#[test]
fn a_job_fails_once_it_has_used_up_its_resubmissions() {
    let mut world = sites(&[1]);
    world.job(job(A, 0, 100, 1)).fault(crash(A, 50, 10)).fault(crash(A, 90, 10)).resubmit_limit(1);
    let outcome = run(&world, &[]);
    assert_eq!((outcome.records[0].ending, outcome.metrics.jobs.failed), (Ending::Killed, 1));
}

#[test]
fn a_job_that_ends_as_its_site_crashes_has_completed() {
    let mut world = sites(&[1]);
    world.job(job(A, 0, 50, 1)).fault(crash(A, 50, 10));
    assert_eq!(run(&world, &[]).metrics.jobs.resubmitted, 0);
}

#[test]
fn an_offer_to_a_site_that_has_just_crashed_times_out_and_the_job_runs_at_home() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(A, 10, 100, 1)).fault(crash(B, 11, 1000));
    assert_eq!(starts(&run(&world, &["least-wait"]))[1], (A, 100.0));
}

#[test]
fn a_job_that_fits_only_a_crashed_site_waits_for_it() {
    let mut world = sites(&[1, 2]);
    world.job(job(A, 10, 100, 2)).fault(crash(B, 0, 1000));
    let record = run(&world, &["least-wait"]).records[0];
    assert_eq!((record.site, record.ending), (B, Ending::Completed));
}

#[test]
fn a_lock_is_kept_until_the_outcome_gets_home_through_a_partition() {
    let mut world = sites(&[1, 2]);
    world.job(locking(job(A, 0, 50, 2), &["tape"])).job(locking(job(A, 1, 10, 1), &["tape"]));
    world.fault(Fault::partition([B], Time::from_secs(20), Span::from_secs(100)));
    assert_eq!(starts(&run(&world, &["least-wait"])), [(B, 3.0), (A, 126.0)]);
}

#[test]
fn both_lock_policies_resume_when_a_crashed_site_is_back() {
    let mut world = sites(&[1, 1]);
    world.job(locking(job(B, 10, 10, 1), &["tape"])).fault(crash(A, 0, 100));
    for mutex in ["central", "ricart-agrawala"] {
        assert_eq!(starts(&run(&world, &[mutex])), [(B, 107.0)]);
    }
}

#[test]
fn an_overstating_site_draws_jobs_that_it_cannot_start() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(B, 0, 900, 1)).job(job(A, 10, 10, 1));
    assert_eq!(starts(&run(&world, &["least-wait"]))[2], (A, 100.0));
    world.fault(Fault::dishonest(B, true, 0.0));
    assert_eq!(starts(&run(&world, &["least-wait"]))[2], (B, 900.0));
}

#[test]
fn a_dishonest_site_fails_guests_at_its_rate_and_none_of_its_own() {
    let mut world = sites(&[1, 2]);
    (0..2000).for_each(|i| _ = world.job(job(A, i * 100, 10, 2)).job(job(B, i * 100 + 50, 10, 2)));
    world.fault(Fault::dishonest(B, false, 0.3)).resubmit_limit(0);
    let sites = run(&world, &["least-wait"]).metrics.sites;
    // The standard deviation is 20.
    assert!(sites[0].jobs.failed.abs_diff(600) < 80 && sites[1].jobs.failed == 0);
}

#[test]
fn every_request_that_a_partition_lost_reaches_the_coordinator_on_either_side() {
    let ids = |indexes: [usize; 3]| indexes.map(SiteId::new);
    let central = Policies::default().with(policy("central").with("coordinator", "c").unwrap());
    for inside in [[0, 1, 4], [2, 3, 5]] {
        let mut world = sites(&[1; 6]);
        for (home, lock) in ids([0, 1, 4]).into_iter().zip(["x", "y", "z"]) {
            world.job(locking(job(home, 30, 10, 1), &[lock]));
        }
        world.fault(Fault::partition(ids(inside), Time::from_secs(20), Span::from_secs(80)));
        let outcome = simulate(&world.build().unwrap(), &central, &recording(1)).unwrap();
        // The links heal at 105 s, and a recap and its grant take a second each.
        assert_eq!(start_s(&outcome), [107.0; 3]);
    }
}

/// Site a writes to b once. All count the links of which they hear.
struct Listener<const ONLY_CONTACTS: bool>(u32);

impl<const ONLY_CONTACTS: bool> Scheduler for Listener<ONLY_CONTACTS> {
    const MINDS_ONLY_CONTACTS: bool = ONLY_CONTACTS;
    const USES_DISCOVERY: bool = false;
    type Message = ();
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, _: Job) -> Placement {
        cx.send(B, ());
        Placement::Here
    }

    fn on_unreachable(&mut self, _: &mut SchedulerContext<Self>, _: SiteId) {
        self.0 += 1;
    }

    fn on_reachable(&mut self, _: &mut SchedulerContext<Self>, _: SiteId) {
        self.0 += 100;
    }

    fn report(&self, report: &mut Report) {
        report.sum("calls", self.0.into());
    }
}

#[test]
fn a_policy_that_minds_only_its_contacts_hears_of_each_link_that_has_lost_a_message() {
    fn calls<const ONLY_CONTACTS: bool>(submit: u64) -> f64 {
        let mut world = sites(&[1; 10]);
        world.job(job(A, submit, 1000, 1));
        world.fault(Fault::partition([B], Time::from_secs(20), Span::from_secs(100)));
        let build =
            |_: &_, setup: &mut Setup| Ok(setup.each_site(|_| Listener::<ONLY_CONTACTS>(0)));
        let policy = Plugin::new("listener", "Counts links.").build(roles::scheduler, build);
        let policies = Policies::default().with(policy.unwrap());
        let outcome = simulate(&world.build().unwrap(), &policies, &recording(1)).unwrap();
        outcome.metrics.policy_metrics["calls"]
    }
    // Nine links break and heal, and each has two ends. A message during the outage is lost.
    assert_eq!([calls::<false>(0), calls::<true>(0), calls::<true>(50)], [1818.0, 202.0, 200.0]);
}
