//! `casp`, on worlds small enough to work out by hand.

use gridweave_core::{Ending, Fault, Network};
use serde_json::json;

use super::*;

fn directory() -> Policy {
    Policy::new(Role::Discovery, "directory").unwrap()
}

/// One discovery that sends the REQUESTs itself, and one that leaves them to `casp`.
fn discoveries() -> [Policy; 2] {
    [friends(json!({})), directory()]
}

#[test]
fn a_job_that_can_start_at_home_costs_no_message() {
    let mut world = sites(&[2, 8]);
    world.job(job(A, 0, 100, 1)).job(job(A, 365 * 86_400, 100, 2));
    let outcome = run(&world, casp(json!({})), friends(json!({})));
    assert_eq!((hosts(&outcome), outcome.metrics.messages.total), (vec![A, A], 0));
}

#[test]
fn the_papers_metrics_match_a_count_by_hand() {
    // B is busy, so of three sites that are asked two accept.
    let mut world = sites(&[1, 2, 3, 4]);
    world.network(Network::with_latency(Span::ZERO));
    world.job(job(B, 0, 100, 2)).job(job(A, 10, 50, 2));
    let outcome = run(&world, casp(json!({})), friends(json!({})));
    assert_eq!(metrics(&outcome, ["requests", "accepts", "assigns", "rjc"]), [3.0, 2.0, 1.0, 1.0]);
    assert_eq!(metrics(&outcome, ["ce"]), [(200.0 + 100.0) / (10.0 * 100.0)]);
    // Every site knows three of four, and A and its host are each other's friends.
    assert_eq!(metrics(&outcome, ["network_coverage", "cfc_coverage"]), [0.75, 2.0 / 16.0]);
}

#[test]
fn a_directorys_news_is_confirmed_with_no_more_requests_than_the_fanout() {
    let mut world = sites(&[1, 2, 2, 2, 2, 2]);
    world.job(job(A, 0, 50, 1)).job(job(A, 10, 50, 2));
    let outcome = run(&world, casp(json!({"fanout": 2})), directory());
    assert_eq!(metrics(&outcome, ["requests", "accepts", "assigns"]), [2.0, 2.0, 1.0]);
}

#[test]
fn the_strict_policy_discards_the_job_that_the_default_queues() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 100, 1)).job(job(B, 0, 100, 1)).job(job(A, 10, 100, 1));
    for discovery in discoveries() {
        let strict = run(&world, casp(json!({"strict": true})), discovery.clone());
        assert_eq!(strict.records[2].ending, Ending::Rejected);
        assert_eq!(metrics(&strict, ["rjc"]), [2.0 / 3.0]);
        let queued = run(&world, casp(json!({})), discovery).records[2];
        assert_eq!((queued.ending, queued.start), (Ending::Completed, Time::from_secs(100)));
    }
}

#[test]
fn without_run_at_home_an_idle_site_sends_its_job_away() {
    let mut world = sites(&[4, 4]);
    world.job(job(A, 0, 100, 1));
    assert_eq!(hosts(&run(&world, casp(json!({"run_at_home": false})), directory())), [B]);
}

#[test]
fn two_initiators_that_win_the_same_cores_do_not_both_get_them() {
    let mut world = sites(&[1, 1, 4]);
    world.job(job(A, 1, 100, 4)).job(job(B, 1, 100, 4));
    for discovery in discoveries() {
        let outcome = run(&world, casp(json!({"strict": true})), discovery);
        assert_eq!(metrics(&outcome, ["accepts", "assigns"]), [2.0, 2.0]);
        assert_eq!((outcome.metrics.jobs.completed, outcome.metrics.jobs.rejected), (1, 1));
        assert!(outcome.metrics.wait_s.max < 1.0);
    }
}

#[test]
fn the_loser_of_such_a_race_goes_to_its_second_choice() {
    let mut world = sites_with(&[1, 1, 4, 4], |id, site| site.speed += f64::from(id == C));
    world.job(job(A, 1, 100, 4)).job(job(B, 1, 100, 4));
    for discovery in discoveries() {
        let outcome = run(&world, casp(json!({})), discovery);
        assert_eq!((hosts(&outcome), metrics(&outcome, ["assigns"])), (vec![C, D], [3.0]));
        assert!(outcome.metrics.wait_s.max < 1.0);
    }
}

#[test]
fn a_loser_with_no_other_choice_queues_where_it_lost() {
    let mut world = sites(&[1, 1, 4]);
    world.job(job(A, 1, 10, 4)).job(job(B, 1, 10, 4));
    let records = run(&world, casp(json!({})), friends(json!({}))).records;
    assert_eq!(records[1].start, records[0].end);
}

#[test]
fn a_burst_from_one_site_is_spread_without_a_refusal() {
    let mut world = sites(&[1, 4, 4, 4]);
    for _ in 0..6 {
        world.job(job(A, 1, 100, 2));
    }
    for discovery in discoveries() {
        let outcome = run(&world, casp(json!({})), discovery);
        assert_eq!(metrics(&outcome, ["assigns"]), [6.0]);
        assert!(outcome.metrics.wait_s.max < 1.0);
    }
}

#[test]
fn trust_outweighs_speed_only_if_their_product_says_so() {
    // B is trusted at 0.5 and C at 0.8, so B wins if it is more than 1.6 times as fast.
    for (speed, winner) in [(1.5, C), (1.7, B)] {
        let mut world = sites_with(&[1, 2, 2], |id, site| match id {
            B => site.speed = speed,
            C => site.organization = "known".into(),
            _ => {}
        });
        world.job(job(A, 0, 10_000, 2));
        let discovery = friends(json!({"organization_trust": {"known": 0.8}}));
        assert_eq!(hosts(&run(&world, casp(json!({})), discovery)), [winner]);
    }
}

#[test]
fn a_job_does_not_go_to_an_idle_site_that_would_end_it_later() {
    let mut world = sites_with(&[1, 1], |id, site| site.speed = if id == B { 0.1 } else { 1.0 });
    world.job(job(A, 0, 1000, 1)).job(job(A, 1, 1000, 1));
    assert_eq!(hosts(&run(&world, casp(json!({})), friends(json!({})))), [A, A]);
}

/// B's job is said to last as long as A's, but ends after 1,000 s. A's second job waits.
fn with_an_early_end() -> WorldBuilder {
    let mut world = sites(&[1, 1]);
    let mut short = job(B, 0, 1000, 1);
    short.estimate = Span::from_secs(50_000);
    world.job(job(A, 0, 50_000, 1)).job(short).job(job(A, 10, 100, 1));
    world
}

#[test]
fn inform_moves_a_waiting_job_to_a_site_that_has_come_free() {
    for discovery in discoveries() {
        let outcome = run(&with_an_early_end(), casp(json!({})), discovery.clone());
        // INFORMs go out at 310, 610, 910 and 1,210 s.
        assert_eq!(metrics(&outcome, ["informs", "rescheduled"]), [4.0, 1.0]);
        let moved = outcome.records[2];
        assert_eq!((moved.site, moved.start.as_secs_f64().floor()), (B, 1210.0));

        let left = run(&with_an_early_end(), casp(json!({"reschedule": false})), discovery);
        assert_eq!(left.records[2].start, Time::from_secs(50_000));
    }
}

#[test]
fn rescheduling_goes_on_after_a_partition_heals() {
    let mut world = with_an_early_end();
    world.fault(Fault::partition([B], Time::from_secs(1205), Span::from_secs(1000)));
    let moved = run(&world, casp(json!({})), friends(json!({}))).records[2];
    assert!(moved.site == B && moved.start < Time::from_secs(2205 + 301), "{moved:?}");
}

#[test]
fn a_free_rider_is_assigned_nothing() {
    let mut world = sites_with(&[1, 8], |id, site| site.free_rider = id == B);
    world.job(job(A, 0, 5000, 1)).job(job(A, 1, 100, 1));
    let outcome = run(&world, casp(json!({})), friends(json!({})));
    assert_eq!((hosts(&outcome), metrics(&outcome, ["assigns"])), (vec![A, A], [0.0]));
}

#[test]
fn informs_grow_rare_while_a_queue_stands_still() {
    let century = 100 * 365 * 86_400;
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, century, 1)).job(job(B, 0, century, 1)).job(job(A, 1, 100, 1));
    // Eight at five minutes, and then each an eighth later: 8 + ln(century / 40 min) / ln(9/8).
    let [informs] = metrics(&run(&world, casp(json!({})), friends(json!({}))), ["informs"]);
    assert!((126.0..=129.0).contains(&informs), "{informs}");
}

#[test]
fn an_inform_period_of_nothing_is_refused() {
    let policies = Policies::default().with(casp(json!({"inform_every": "0s"})));
    let error = policies.check(&sites(&[1]).build().unwrap()).unwrap_err().to_string();
    assert!(error.contains("`inform_every` must be at least 1s"), "{error}");
}

#[test]
fn a_site_that_takes_a_job_and_claims_to_be_idle_gets_no_more() {
    let mut world = sites(&[1, 1]);
    world.job(job(A, 0, 9000, 1)).fault(Fault::dishonest(B, true, 0.0));
    (1..=5).for_each(|nth| _ = world.job(job(A, 10 * nth, 1000, 1)));
    let sent = |avoids_liars| {
        let scheduler = casp(json!({"avoids_liars": avoids_liars, "reschedule": false}));
        run(&world, scheduler, friends(json!({}))).metrics.jobs.remote
    };
    assert_eq!([sent(true), sent(false)], [1, 5]);
}

#[test]
fn an_inform_looks_past_pinned_jobs() {
    let mut world = sites_with(&[1, 1], |_, site| _ = site.sharing.pinned_users.insert("p".into()));
    for _ in 0..100 {
        let mut pinned = job(A, 0, 1000, 1);
        pinned.user = Some("p");
        world.job(pinned);
    }
    // B is too busy to be worth a move when the last job comes, but is idle long before its estimate.
    let mut early = job(B, 0, 100, 1);
    early.estimate = Span::from_hours(100);
    world.job(early).job(job(A, 10, 100, 1));
    let last = run(&world, casp(json!({})), friends(json!({}))).records[101];
    assert!(last.site == B && last.start < Time::from_secs(400), "{last:?}");
}
