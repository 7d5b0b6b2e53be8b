//! `critical-friends`: searches, growth and trust.

use gridweave_core::{Ending, Fault};
use serde_json::json;

use super::*;

fn strict() -> Policy {
    casp(json!({"strict": true, "run_at_home": false}))
}

/// The paper's broadcast, with `more` parameters.
fn broadcast(more: Value) -> Policy {
    let mut parameters = json!({"fanout": 100, "relay_fanout": 100, "max_hops": 1});
    parameters.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    friends(parameters)
}

fn failures_at(outcome: &Outcome, site: SiteId) -> usize {
    outcome.records.iter().filter(|r| r.site == site && r.ending == Ending::Failed).count()
}

#[test]
fn the_information_system_names_that_many_other_sites() {
    for (neighbors, known) in [(0, 0.0), (3, 3.0), (7, 7.0), (100, 7.0)] {
        let mut world = sites(&[1; 8]);
        let outcome = run(
            world.job(job(A, 0, 1, 1)),
            casp(json!({})),
            friends(json!({"neighbors": neighbors})),
        );
        assert_eq!(metrics(&outcome, ["network_coverage"]), [known / 8.0]);
    }
}

#[test]
fn no_job_leaves_an_isolated_organization() {
    let mut world = sites_with(&[1, 1, 8], |id, site| site.organization = (id == C).to_string());
    for second in 0..6 {
        world.job(job(A, second, 1000, 1));
    }
    let at_c = |organizations| {
        let outcome =
            run(&world, casp(json!({})), friends(json!({"organizations": organizations})));
        assert_eq!(outcome.metrics.jobs.completed, 6);
        hosts(&outcome).into_iter().filter(|&site| site == C).count()
    };
    assert_eq!(at_c("isolated"), 0);
    assert!(at_c("crossed") >= 4);
}

/// Only C can run the job that B submits, and only B the one that A submits. Then A submits one
/// that no site can start, which all that are asked relay if they will.
fn requests_of_a_futile_search(a_is_a_friend: bool, growth: &str, dispatch: &str) -> f64 {
    let mut world = sites_with(&[1; 4], |_, site| site.tags = [site.name.clone()].into());
    let mut needing = |tag, mut job: JobSpec<'static>| {
        job.tags.push(tag);
        world.job(job);
    };
    needing("s2", job(B, 0, 10, 1));
    if a_is_a_friend {
        needing("s1", job(A, 0, 10, 1));
    }
    let discovery = broadcast(json!({"growth": growth, "dispatch": dispatch}));
    let [before] = metrics(&run(&world, strict(), discovery.clone()), ["requests"]);
    let mut futile = job(A, 100, 10, 1);
    futile.tags.push("s0");
    metrics(&run(world.job(futile), strict(), discovery), ["requests"])[0] - before
}

#[test]
fn the_dispatch_rule_says_for_whom_a_site_relays() {
    // A asks three sites. B's one other friend is C, and C's is B.
    assert_eq!(requests_of_a_futile_search(true, "restrict", "none"), 3.0);
    assert_eq!(requests_of_a_futile_search(false, "restrict", "restrict"), 3.0);
    assert_eq!(requests_of_a_futile_search(true, "restrict", "restrict"), 4.0);
    assert_eq!(requests_of_a_futile_search(false, "restrict", "tolerant"), 5.0);
    assert_eq!(requests_of_a_futile_search(true, "none", "tolerant"), 3.0);
}

#[test]
fn relays_never_loop_where_everyone_knows_everyone() {
    let mut world = sites(&[2, 1, 1, 1, 1, 1, 1, 1, 1]);
    world.job(job(A, 0, 10, 2));
    let outcome = run(&world, strict(), broadcast(json!({"max_hops": 8})));
    // Eight searches ask eight sites. In all but the first, each relays once to the other seven.
    assert_eq!(metrics(&outcome, ["requests", "relays"]), [64.0 + 7.0 * 56.0, 7.0 * 56.0]);
    assert_eq!(outcome.metrics.messages.discovery, 2 * (64 + 7 * 56));
}

#[test]
fn widening_finds_the_one_site_that_fits() {
    let mut cores = [1; 30];
    cores[29] = 4;
    let mut world = sites(&cores);
    world.job(job(A, 0, 10, 4));
    let found = |max_hops| {
        let discovery = friends(json!({"max_hops": max_hops}));
        let runs = (0..40).map(|seed| run_seeded(&world, casp(json!({})), discovery.clone(), seed));
        runs.map(|outcome| outcome.metrics.jobs.completed).sum::<u64>()
    };
    // A knows 8 sites of 29.
    assert!((4..=20).contains(&found(1)));
    assert_eq!(found(3), 40);
}

#[test]
fn each_growth_rule_makes_sites_know_more_than_the_one_before() {
    let mut world = sites(&[2; 20]);
    for index in 0..400 {
        world.job(job(SiteId::new(index % 20), index as u64 * 10, 150, 1));
    }
    let coverage = ["none", "restrict", "optimized", "massive"].map(|growth| {
        let outcome = run(&world, strict(), broadcast(json!({"neighbors": 2, "growth": growth})));
        metrics(&outcome, ["network_coverage", "cfc_coverage"])
    });
    assert!((coverage[0][0] - 0.1).abs() < 1e-12 && coverage[0][1] == 0.0);
    assert!(coverage.is_sorted_by(|a, b| a[0] < b[0]), "{coverage:?}");
}

#[test]
fn a_lost_response_does_not_lose_the_others() {
    let mut world = sites(&[1, 2, 2]);
    world.job(job(A, 100, 10, 2)).fault(Fault::crash(B, Time::from_secs(99), Span::from_hours(1)));
    let record = run(&world, strict(), friends(json!({}))).records[0];
    assert!(record.site == C && record.start < Time::from_secs(111), "{record:?}");
}

/// A sends 40 jobs, one at a time, to B or C. B is three times as fast, and fails every job.
fn with_a_fast_cheat() -> WorldBuilder {
    let mut world = sites_with(&[1, 2, 2], |id, site| site.speed += 2.0 * f64::from(id == B));
    world.fault(Fault::dishonest(B, true, 1.0)).resubmit_limit(0);
    for index in 0..40 {
        world.job(job(A, index * 200, 150, 2));
    }
    world
}

#[test]
fn one_failure_gets_a_stranger_shunned_under_any_scheduler() {
    for scheduler in ["casp", "round-robin", "random"] {
        let scheduler = Policy::new(Role::Scheduler, scheduler).unwrap();
        let outcome = run(&with_a_fast_cheat(), scheduler, friends(json!({"decay": "none"})));
        assert_eq!((failures_at(&outcome, B), outcome.metrics.jobs.completed), (1, 39));
    }
    let naive = run(&with_a_fast_cheat(), strict(), friends(json!({"use_trust": false})));
    assert_eq!(failures_at(&naive, B), 40);
}

#[test]
fn a_shunned_site_is_tried_again_once_the_evidence_has_faded() {
    let mut world = with_a_fast_cheat();
    world.job(job(A, 7 * 86_400, 150, 2));
    let last = |decay| hosts(&run(&world, strict(), friends(json!({"decay": decay}))))[40];
    assert_eq!((last("evidence"), last("none")), (B, C));
}

#[test]
fn the_papers_decay_does_not_get_an_old_friend_shunned() {
    let mut world = sites(&[1, 1]);
    world.fault(Fault::crash(B, Time::from_secs(1050), Span::from_secs(10))).resubmit_limit(0);
    for second in [0, 200, 400, 1000, 30 * 86_400] {
        world.job(job(A, second, 100, 1));
    }
    let outcome = run(&world, strict(), friends(json!({"decay": "score"})));
    assert_eq!(outcome.records[3].ending, Ending::Killed);
    assert_eq!(outcome.records[4].ending, Ending::Completed);
}

#[test]
fn a_shunned_site_still_gets_the_job_that_fits_nowhere_else() {
    let mut world = sites(&[1, 2]);
    let mut fault = Fault::dishonest(B, false, 1.0);
    fault.duration = Span::from_secs(500);
    world.fault(fault).resubmit_limit(0).job(job(A, 0, 100, 2)).job(job(A, 1000, 100, 2));
    let outcome = run(&world, casp(json!({})), friends(json!({})));
    assert_eq!([0, 1].map(|job| outcome.records[job].ending), [Ending::Failed, Ending::Completed]);
}

#[test]
fn a_crash_counts_as_one_failure_however_many_jobs_it_kills() {
    let mut world = sites(&[1, 8]);
    world.fault(Fault::crash(B, Time::from_secs(250), Span::from_secs(10))).resubmit_limit(0);
    for second in [0, 200, 200, 200, 200, 200, 400] {
        world.job(job(A, second, 100, 1));
    }
    // One success and one failure leave 0.5. Five failures would leave 0.25.
    let outcome = run(&world, strict(), friends(json!({})));
    assert_eq!((outcome.metrics.jobs.failed, outcome.records[6].ending), (5, Ending::Completed));
}

/// C fails a job of B's, and A runs one. Then A has a job for C, of that speed, or for D.
fn choice_between_strangers(speed_of_c: f64, parameters: Value) -> Outcome {
    let mut world = sites_with(&[1, 1, 4, 4], |id, site| {
        site.tags.insert(site.name.clone());
        site.speed = if id == C { speed_of_c } else { 1.0 };
    });
    world.fault(Fault::dishonest(C, false, 1.0)).resubmit_limit(0);
    for tag in ["s2", "s0"] {
        let mut tagged = job(B, 0, 10, 1);
        tagged.tags.push(tag);
        world.job(tagged);
    }
    run(world.job(job(A, 100, 10_000, 4)), strict(), broadcast(parameters))
}

#[test]
fn a_friends_bad_opinion_costs_a_stranger_the_job_and_two_messages() {
    // A's trust in C is (1/2 + 2/3 × 1/3) / 2 = 13/36, which takes a speed of 18/13 to offset.
    let heard = choice_between_strangers(1.37, json!({"decay": "none"}));
    let deaf = choice_between_strangers(1.37, json!({"max_opinion_weight": 0}));
    assert_eq!((hosts(&heard)[2], hosts(&deaf)[2]), (D, C));
    assert_eq!(heard.metrics.messages.discovery, deaf.metrics.messages.discovery + 2);
    assert_eq!(hosts(&choice_between_strangers(1.4, json!({"decay": "none"})))[2], C);
}

#[test]
fn a_colluders_praise_wins_its_fellow_the_job_unless_its_weight_is_limited() {
    // At a weight of 10 the trust in C is 0.65, and at 1 it is 0.58. It needs 0.5 / 0.8.
    let host = |weight| {
        let parameters = json!({"colluders": ["s1", "s2"], "max_opinion_weight": weight});
        hosts(&choice_between_strangers(0.8, parameters))[2]
    };
    assert_eq!((host(10), host(1)), (C, D));
}

#[test]
fn a_bad_parameter_is_refused_by_name() {
    let world = sites(&[1, 1]).build().unwrap();
    for (parameters, problem) in [
        (json!({"colluders": ["s9"]}), "`colluders` names \"s9\", which is not a site"),
        (json!({"organization_trust": {"cms": 1}}), "names \"cms\", which no site belongs to"),
        (json!({"organization_trust": {"": 2}}), "must be from 0 to 1, not 2"),
        (json!({"half_life": "0s"}), "`half_life` must be at least 1 ms"),
    ] {
        let error = Policies::default().with(strict()).with(friends(parameters)).check(&world);
        assert!(error.as_ref().unwrap_err().to_string().contains(problem), "{error:?}");
    }
    for (key, value) in [("max_hops", 0), ("max_hops", 9), ("fanout", 0), ("threshold", 2)] {
        assert!(friends(json!({})).with(key, value).unwrap_err().to_string().contains(key));
    }
}
