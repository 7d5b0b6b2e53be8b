//! Figure 3 and the fallbacks, in worlds small enough to work out.

use gridweave_core::{Cores, Fault, Outcome, Role, SiteId, Span, Time, WorldBuilder};
use serde_json::json;

use super::{buddy, chain, federation, hosts, job, policy, run, sites};

/// One-core sites, each busy from time 0 for so long. Site 0's buddies are sites 1 and 2.
fn busy_for(seconds: &[u64]) -> WorldBuilder {
    let mut world = federation(sites(seconds.iter().map(|_| 1)));
    seconds.iter().enumerate().for_each(|(site, &busy)| _ = world.job(job(site, 0, busy)));
    world
}

/// Where a job of 100 s goes that comes to site 0 at time 10 and is due at 210, and the share that
/// counts it.
fn place(busy_s: &[u64], fallback: &str) -> (usize, String) {
    let mut urgent = job(0, 10, 100);
    urgent.deadline = Some(Time::from_secs(210));
    let mut world = busy_for(busy_s);
    world.job(urgent);
    let policies = [chain(json!({"fallback": fallback})), buddy(json!({"method": "paper"}))];
    let outcome = run(&world.build().unwrap(), policies);
    let link = LINKS[1..].iter().find(|link| share(&outcome, link) > 0.0).unwrap_or(&"local");
    (hosts(&outcome)[busy_s.len()], (*link).to_owned())
}

const LINKS: [&str; 6] =
    ["local", "first_buddy", "second_buddy", "later_buddy", "fallback", "rejected"];

fn share(outcome: &Outcome, link: &str) -> f64 {
    outcome.metrics.policy_metrics[&format!("{link}_share")]
}

#[test]
fn the_first_link_that_meets_the_deadline_takes_the_job() {
    assert_eq!(place(&[110, 1, 1], "reject"), (0, "local".into()));
    assert_eq!(place(&[111, 109, 1], "reject"), (1, "first_buddy".into()));
    assert_eq!(place(&[111, 111, 109], "reject"), (2, "second_buddy".into()));
}

#[test]
fn the_fallback_decides_when_no_buddy_meets_it() {
    let busy_s = [500, 400, 300, 600, 1];
    assert_eq!(place(&busy_s, "reject"), (0, "rejected".into()));
    assert_eq!(place(&busy_s, "best-seen"), (2, "fallback".into()));
    assert_eq!(place(&busy_s, "wider-search"), (4, "fallback".into()));
}

#[test]
fn the_best_seen_may_be_the_local_site() {
    assert_eq!(place(&[200, 400, 300], "best-seen"), (0, "fallback".into()));
}

#[test]
fn a_wider_search_that_fails_takes_the_best_of_all_it_saw() {
    assert_eq!(place(&[500, 400, 300, 200, 600], "wider-search"), (3, "fallback".into()));
}

#[test]
fn a_job_with_no_deadline_gets_a_multiple_of_its_estimate() {
    let mut world = busy_for(&[210, 1]);
    world.job(job(0, 10, 100));
    let world = world.build().unwrap();
    let host = |factor| {
        hosts(&run(&world, [chain(json!({"deadline_factor": factor})), buddy(json!({}))]))[2]
    };
    assert_eq!((host(3.0), host(2.9)), (0, 1));
}

#[test]
fn each_buddy_that_is_asked_costs_two_messages() {
    let mut world = busy_for(&[500, 500, 500]);
    world.job(job(0, 10, 100));
    let outcome =
        run(&world.build().unwrap(), [chain(json!({"fallback": "reject"})), buddy(json!({}))]);
    assert_eq!(outcome.metrics.messages.scheduler, 4);
}

#[test]
fn a_candidate_that_is_known_to_be_too_busy_is_not_asked() {
    let mut world = busy_for(&[500, 500, 500, 1]);
    world.job(job(0, 10, 100));
    let outcome = run(&world.build().unwrap(), [chain(json!({}))]);
    assert_eq!((hosts(&outcome)[4], share(&outcome, "later_buddy")), (3, 0.2));
    // The offer, its answer, and the news of the job's end.
    assert_eq!(outcome.metrics.messages.scheduler, 3);
}

#[test]
fn more_candidates_than_the_engine_allows_offers_still_end_in_the_fallback() {
    let mut world = busy_for(&[500; 100]);
    world.job(job(0, 10, 100));
    let everyone = policy(Role::Discovery, "random-k", json!({"k": 99}));
    let outcome = run(&world.build().unwrap(), [chain(json!({"fallback": "reject"})), everyone]);
    assert_eq!(outcome.metrics.jobs.rejected, 1);
}

#[test]
fn a_burst_does_not_bury_the_best_seen() {
    let mut world = busy_for(&[1000, 750]);
    (0..10).for_each(|_| _ = world.job(job(0, 10, 100)));
    let outcome = run(&world.build().unwrap(), [chain(json!({})), buddy(json!({}))]);
    // They end there at 850, 950 and 1,050. A fourth would not beat the 1,100 of its own site.
    assert_eq!(hosts(&outcome)[2..].iter().filter(|&&host| host == 1).count(), 3);
}

#[test]
fn a_job_too_wide_for_its_site_and_its_buddies_finds_the_one_busy_site_that_holds_it() {
    let mut world = federation(sites([1; 30].into_iter().chain([8])));
    for (home, submit_s, runtime_s) in [(30, 0, 5000), (0, 10, 100)] {
        let mut wide = job(home, submit_s, runtime_s);
        wide.cores = Cores(8);
        world.job(wide);
    }
    let outcome =
        run(&world.build().unwrap(), [chain(json!({})), buddy(json!({"method": "paper"}))]);
    assert_eq!((outcome.metrics.jobs.completed, hosts(&outcome)), (2, vec![30, 30]));
}

#[test]
fn a_resubmitted_job_counts_once_by_its_last_placement() {
    let mut world = busy_for(&[100, 1]);
    world.job(job(0, 10, 100));
    world.fault(Fault::crash(SiteId::new(1), Time::from_secs(105), Span::from_secs(10)));
    let outcome = run(&world.build().unwrap(), [chain(json!({})), buddy(json!({}))]);
    assert_eq!((outcome.metrics.jobs.resubmitted, share(&outcome, "local")), (1, 1.0));
}

#[test]
fn a_small_federation_seen_for_three_hours_waits_far_less() {
    // One site is offered 150% of what it can do, and three are offered 25%.
    let mut world = federation(sites([8; 4]));
    for minute in 0..180 {
        world.job(job(0, minute * 60, 720));
        if minute % 2 == 0 {
            world.job(job(1 + minute as usize % 3, minute * 60, 720));
        }
    }
    let world = world.build().unwrap();
    let (local, shared) = (run(&world, []), run(&world, [chain(json!({})), buddy(json!({}))]));
    assert_eq!(shared.metrics.jobs.completed, 270);
    assert!(shared.metrics.wait_s.mean < local.metrics.wait_s.mean / 5.0);
    let total: f64 = LINKS.iter().map(|link| share(&shared, link)).sum();
    assert!((total - 1.0).abs() < 1e-12);
}

#[test]
fn a_job_that_no_buddy_lends_enough_for_is_searched_for_further() {
    let mut sites = sites([4, 4, 4, 16]);
    sites.iter_mut().for_each(|site| site.sharing.lend_at_most = 0.25);
    let mut world = federation(sites);
    for submit in [0, 10] {
        let mut wide = job(0, submit, 1000);
        wide.cores = Cores(4);
        world.job(wide);
    }
    let policies = [chain(json!({})), buddy(json!({"method": "paper"}))];
    assert_eq!(hosts(&run(&world.build().unwrap(), policies)), [0, 3]);
}

#[test]
fn a_buddy_that_takes_a_job_and_claims_to_be_idle_gets_no_more() {
    let mut world = busy_for(&[9000, 9000]);
    world.fault(Fault::dishonest(SiteId::new(1), true, 0.0));
    (1..=5).for_each(|nth| _ = world.job(job(0, 10 * nth, 100)));
    let world = world.build().unwrap();
    let sent = |avoids_liars| {
        run(&world, [chain(json!({"avoids_liars": avoids_liars})), buddy(json!({}))])
            .metrics
            .jobs
            .remote
    };
    assert_eq!([sent(true), sent(false)], [1, 5]);
}
