//! `local-coterie` in the simulator.

use gridweave_core::conformance::assert_conforms;
use gridweave_core::{
    Fault, JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    WorldBuilder, simulate,
};
use gridweave_coterie::Family;

fn policy() -> Policy {
    Policy::new(Role::Mutex, "local-coterie").unwrap()
}

/// Sites, and jobs of ten seconds as (site, submit time, locks).
fn world(sites: usize, jobs: &[(usize, u64, &str)]) -> WorldBuilder {
    let mut builder = World::builder();
    for site in 0..sites {
        builder.site(Site::new(format!("s{site}"), 4));
    }
    for &(site, submit, locks) in jobs {
        let mut job =
            JobSpec::new(SiteId::new(site), Time::from_secs(submit), Span::from_secs(10), 1);
        job.locks = locks.split(' ').collect();
        builder.job(job);
    }
    builder
}

fn run(builder: WorldBuilder, policy: Policy) -> Outcome {
    let mut options = Options::default();
    options.record_jobs = true;
    simulate(&builder.build().unwrap(), &Policies::default().with(policy), &options).unwrap()
}

fn lock_waits_ms(outcome: &Outcome) -> Vec<u64> {
    outcome.records.iter().map(|record| record.lock_wait.as_micros() / 1000).collect()
}

#[test]
fn only_the_sites_that_use_a_lock_are_asked_for_it() {
    let outcome =
        run(world(20, &[(3, 0, "a"), (7, 100, "a"), (9, 200, "a"), (12, 300, "b")]), policy());
    // One round trip to one other site, and nothing for a lock that only one site uses.
    assert_eq!(lock_waits_ms(&outcome), [40, 40, 40, 0]);
    assert_eq!(outcome.metrics.policy_metrics["messages_per_entry"], 9.0 / 4.0);
}

#[test]
fn a_license_serves_as_many_jobs_at_once_as_it_has_seats() {
    let mut builder = world(3, &[(0, 0, "a"), (1, 1, "a"), (2, 2, "a")]);
    builder.license("a", 2);
    let waits_s: Vec<_> =
        lock_waits_ms(&run(builder, policy())).iter().map(|ms| ms / 1000).collect();
    // The third waits from second 2 until the first job ends, at second 10.
    assert_eq!(waits_s, [0, 0, 8]);
}

#[test]
fn the_family_decides_how_many_are_asked() {
    let jobs: Vec<_> = (0..25).map(|site| (site, 100 * site as u64, "a")).collect();
    for (family, members) in [("majority", 13.0), ("grid", 9.0)] {
        let outcome = run(world(25, &jobs), policy().with("family", family).unwrap());
        assert_eq!(outcome.metrics.policy_metrics["messages_per_entry"], 3.0 * (members - 1.0));
    }
}

#[test]
fn a_lock_is_granted_while_an_arbiter_is_down_and_central_waits_for_it() {
    let waits = |policy| {
        let mut builder = world(3, &[(0, 0, "a"), (2, 101, "a"), (1, 200, "a")]);
        builder.fault(Fault::crash(SiteId::new(0), Time::from_secs(100), Span::from_secs(1000)));
        lock_waits_ms(&run(builder, policy))
    };
    // Site 2 asks site 0 first, and turns to site 1 when it hears of the crash after five seconds.
    assert_eq!(waits(policy()), [40, 4040, 40]);
    assert!(
        waits(Policy::new(Role::Mutex, "central").unwrap())[1..].iter().all(|&ms| ms > 900_000)
    );
}

#[test]
fn the_repair_lets_a_job_go_on_where_the_papers_quorums_wait() {
    // Site 0 is the only arbiter of `c`. But nobody takes `c` without `a`, so `a` can guard both.
    let jobs = [(0, 0, "a c"), (1, 20, "a"), (2, 40, "a"), (1, 200, "a c")];
    let wait = |construction| {
        let mut builder = world(3, &jobs);
        builder.fault(Fault::crash(SiteId::new(0), Time::from_secs(100), Span::from_secs(1000)));
        lock_waits_ms(&run(builder, policy().with("construction", construction).unwrap()))[3]
    };
    assert_eq!(wait("nondominated"), 40);
    assert!(wait("jiang") > 900_000);
}

#[test]
fn one_vote_for_each_arbiter_makes_jobs_with_different_locks_take_turns() {
    let jobs = [(0, 0, "a"), (0, 0, "b")];
    assert_eq!(lock_waits_ms(&run(world(1, &jobs), policy())), [0, 0]);
    let single = policy().with("voting", "single").unwrap();
    assert_eq!(lock_waits_ms(&run(world(1, &jobs), single)), [0, 10_000]);
}

#[test]
fn a_family_that_would_be_ignored_is_refused() {
    let policy = policy().with("construction", "cheng").unwrap().with("family", "tree").unwrap();
    let world = world(1, &[(0, 0, "a")]).build().unwrap();
    let error = Policies::default().with(policy).check(&world).unwrap_err();
    assert!(error.to_string().contains("has no effect on the construction `cheng`"), "{error}");
}

#[test]
fn a_skipped_repair_is_a_warning_of_the_run() {
    let pairs: Vec<_> = (0..40).flat_map(|a| (0..a).map(move |b| format!("l{a} l{b}"))).collect();
    let jobs: Vec<_> = pairs.iter().enumerate().map(|(site, locks)| (site, 0, &**locks)).collect();
    let outcome = run(world(jobs.len(), &jobs), policy());
    assert!(
        outcome.warnings[0].contains("of 780 pairs") && outcome.warnings[0].contains("too large")
    );
}

/// Each other value of each parameter.
fn variants() -> impl Iterator<Item = Policy> {
    let families = Family::ALL[1..].iter().map(|family| ("family", family.to_string()));
    let others = [
        ("construction", "kakugawa-yamashita"),
        ("construction", "cheng"),
        ("construction", "jiang"),
        ("voting", "single"),
    ];
    let changes = families.chain(others.map(|(key, value)| (key, value.to_owned())));
    changes.map(|(key, value)| policy().with(key, value).unwrap())
}

#[test]
fn it_conforms() {
    assert_conforms(policy(), 300);
    variants().for_each(|variant| assert_conforms(&variant, 40));
}

#[test]
#[ignore = "takes a minute"]
fn it_conforms_on_ten_thousand_seeds() {
    variants().chain([policy()]).for_each(|variant| assert_conforms(&variant, 10_000));
}
