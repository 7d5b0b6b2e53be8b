use gridweave_core::{Ending, Fault, Network, Policies, SiteId, Span, Time, World};
use serde_json::{Value, json};

use super::{Grid, HOUR, count, hosts, job, policies, run, run_with};

#[test]
fn a_job_that_can_start_at_home_costs_no_message() {
    let mut grid = Grid::of(&[4, 4]);
    grid.jobs(4, 0, 0, HOUR, 1);
    let metrics = run(&grid.build(), json!({})).metrics;
    assert_eq!((metrics.jobs.remote, metrics.messages.scheduler, metrics.wait_s.max), (0, 0, 0.0));
}

#[test]
fn a_burst_at_the_first_instant_fills_every_idle_core_within_a_second() {
    let mut grid = Grid::of(&[2, 3, 4]);
    grid.jobs(10, 0, 0, HOUR, 1);
    let world = grid.build();
    let at_once = hosts(&world, &run(&world, json!({})), 0, 0..1);
    assert_eq!([0, 1, 2].map(|site| count(&at_once, site)), [2, 3, 4]);
}

#[test]
fn a_site_whose_own_job_waits_lends_only_what_does_not_delay_it() {
    let mut grid = Grid::of(&[1, 4]);
    // Three cores stand idle for an hour, but the wide job waits for them.
    grid.jobs(1, 1, 0, HOUR, 1);
    grid.jobs(1, 1, 0, HOUR, 4);
    grid.jobs(30, 0, 10, 600, 1);
    let world = grid.build();
    let outcome = run(&world, json!({}));
    assert_eq!(outcome.records[1].start, Time::from_secs(HOUR));
    // Five rounds of three guests end within that hour, and a sixth would not.
    assert_eq!(count(&hosts(&world, &outcome, 0, 0..2 * HOUR), 1), 15);
    // Its home has begun twelve by the time that the wide job ends.
    assert_eq!(count(&hosts(&world, &outcome, 0, 2 * HOUR..2 * HOUR + 1), 1), 3);
}

#[test]
fn an_owners_job_that_comes_between_a_grant_and_its_use_goes_first() {
    let mut grid = Grid::of(&[1, 1]);
    grid.builder.network(Network::with_latency(Span::from_secs(10)));
    grid.jobs(1, 0, 0, 1, 1);
    grid.jobs(2, 0, 100, HOUR, 1);
    // The request arrives at 110 s, the grant at 120 s and the offer at 130 s.
    grid.jobs(1, 1, 125, 100, 1);
    let records = run(&grid.build(), json!({})).records;
    assert_eq!(records[3].start, Time::from_secs(125));
    assert_eq!((records[2].site.index(), records[2].start), (1, Time::from_secs(225 + 20)));
}

/// Site 0 has 12 cores, which come free at 10 h. Sites 1 and 2 have long been waiting for them,
/// and have earlier run 1 and 3 hours of its work.
fn two_debts(freed_every: u64) -> World {
    let mut grid = Grid::with(&[12, 1, 1], |index, site| {
        site.tags = ["a", "b"].into_iter().map(String::from).collect();
        site.tags.retain(|tag| index == 0 || tag == ["a", "b"][index - 1]);
    });
    for core in 0..12 {
        grid.jobs(1, 0, 0, 10 * HOUR + core * freed_every, 1);
    }
    for (tag, hours) in [("a", 1), ("b", 3)] {
        let mut job = job(0, 1, hours * HOUR, 1);
        job.tags = vec![tag];
        grid.builder.job(job);
    }
    grid.jobs(30, 1, 5 * HOUR, 20 * HOUR, 1);
    grid.jobs(30, 2, 5 * HOUR, 20 * HOUR, 1);
    grid.build()
}

fn shares(world: &World, strategy: &str) -> [usize; 2] {
    let outcome = run(world, json!({"strategy": strategy}));
    [1, 2].map(|home| count(&hosts(world, &outcome, home, 10 * HOUR..11 * HOUR), 0))
}

#[test]
fn each_strategy_divides_cores_that_come_free_together() {
    let world = two_debts(0);
    assert_eq!(shares(&world, "equal"), [6, 6]);
    assert_eq!(shares(&world, "proportional"), [3, 9]);
    assert_eq!(shares(&world, "round-robin"), [12, 0]);
}

#[test]
fn each_strategy_divides_cores_that_come_free_one_by_one() {
    let world = two_debts(60);
    assert_eq!(shares(&world, "equal"), [6, 6]);
    assert_eq!(shares(&world, "proportional"), [3, 9]);
    assert_eq!(shares(&world, "round-robin"), [6, 6]);
}

#[test]
fn shares_too_small_for_any_job_are_put_together() {
    let mut grid = Grid::of(&[6, 4, 4]);
    grid.jobs(1, 0, 0, HOUR, 6);
    grid.jobs(2, 1, 10, 9 * HOUR, 4);
    grid.jobs(2, 2, 10, 9 * HOUR, 4);
    let world = grid.build();
    let outcome = run(&world, json!({}));
    let lent = [1, 2].map(|home| hosts(&world, &outcome, home, HOUR..HOUR + 1));
    assert_eq!(lent.concat(), [0]);
}

#[test]
fn a_narrow_job_is_lent_cores_that_an_older_wide_one_cannot_use() {
    let mut grid = Grid::of(&[4, 4]);
    grid.jobs(2, 0, 0, HOUR, 4);
    grid.jobs(1, 1, 0, HOUR, 3);
    grid.jobs(1, 0, 60, HOUR, 1);
    let last = run(&grid.build(), json!({})).records[3];
    assert!(last.site.index() == 1 && last.start < Time::from_secs(61), "{last:?}");
}

#[test]
fn a_job_too_wide_for_its_home_goes_to_the_lender_that_ends_it_first() {
    let mut grid = Grid::of(&[1, 8, 8]);
    grid.jobs(1, 1, 0, 2 * HOUR, 8);
    grid.jobs(1, 2, 0, HOUR, 8);
    grid.jobs(1, 0, 0, HOUR, 8);
    let wide = run(&grid.build(), json!({})).records[2];
    assert_eq!((wide.ending, wide.site.index()), (Ending::Completed, 2));
    assert_eq!(wide.start, Time::from_secs(HOUR));
}

#[test]
fn a_debtor_is_lent_up_to_the_credit_limit_and_again_when_it_has_repaid() {
    let mut grid = Grid::of(&[1, 4]);
    grid.jobs(40, 0, 0, HOUR, 1);
    grid.jobs(4, 1, 50 * HOUR, 10 * HOUR, 1);
    grid.jobs(3, 1, 50 * HOUR, HOUR / 3, 1);
    grid.jobs(40, 0, 70 * HOUR, HOUR, 1);
    let world = grid.build();
    let outcome = run(&world, json!({"credit": "2h"}));
    // Four cores for two hours; then the one core-hour that it gave back.
    assert_eq!(count(&hosts(&world, &outcome, 0, 0..50 * HOUR), 1), 8);
    assert_eq!(count(&hosts(&world, &outcome, 0, 50 * HOUR..200 * HOUR), 1), 1);
}

#[test]
fn a_lost_message_does_not_stop_the_lending() {
    // Each partition begins at another point of the first talk, and is over before it is noticed.
    for millis in (0..200).step_by(10) {
        let mut grid = Grid::of(&[1, 2]);
        grid.jobs(1, 0, 0, 1, 1);
        grid.jobs(3, 0, 100, 9 * HOUR, 1);
        let at = Time::from_secs(100) + Span::from_millis(millis);
        grid.builder.fault(Fault::partition([SiteId::new(1)], at, Span::from_secs(1)));
        let metrics = run(&grid.build(), json!({})).metrics;
        assert!(metrics.wait_s.max < 60.0, "at {millis} ms: {}", metrics.wait_s.max);
    }
}

#[test]
fn a_borrower_that_crashes_holding_a_grant_does_not_block_the_others() {
    let mut grid = Grid::of(&[2, 1, 1]);
    grid.jobs(1, 0, 0, 1, 1);
    grid.jobs(2, 1, 100, HOUR, 1);
    grid.jobs(2, 2, 101, HOUR, 1);
    let at = Time::from_secs(100) + Span::from_millis(30);
    grid.builder.fault(Fault::crash(SiteId::new(1), at, Span::from_hours(5)));
    let world = grid.build();
    for seed in 0..8 {
        let outcome = run_with(&world, &policies("lending", &json!({})), seed);
        assert_eq!(hosts(&world, &outcome, 2, 0..120), [2, 0], "seed {seed}");
    }
}

#[test]
fn it_borrows_through_any_discovery() {
    let mut grid = Grid::of(&[1, 2, 2]);
    grid.jobs(5, 0, 10, HOUR, 1);
    let world = grid.build();
    for discovery in ["directory", "random-k"] {
        let outcome =
            run_with(&world, &Policies::named("lending", discovery, "central").unwrap(), 1);
        assert_eq!(outcome.metrics.jobs.remote, 4, "{discovery}");
    }
}

#[test]
fn parameters_that_cannot_work_are_refused_by_name() {
    let mut grid = Grid::of(&[1, 1]);
    grid.jobs(1, 0, 0, 1, 1);
    let world = grid.build();
    let refusal = |parameters: Value| policies("lending", &parameters).check(&world).unwrap_err();
    for (parameters, message) in [
        (json!({"refresh": 0}), "`refresh` must be at least 1s, not 0s"),
        (json!({"period": "5ms"}), "`period` must be at least 1s, not 5ms"),
        (json!({"replace": 11}), "`replace` must be at most neighbors (10), not 11"),
        (json!({"view": 3}), "`view` must be at least neighbors (10), not 3"),
    ] {
        let error = refusal(parameters).to_string();
        assert!(error.ends_with(message), "{error}");
    }
}

#[test]
fn a_lender_grants_no_more_than_its_cap_and_no_guest_waits_for_it() {
    let mut grid = Grid::with(&[1, 8], |_, site| site.sharing.lend_at_most = 0.25);
    grid.jobs(6, 0, 0, HOUR, 1);
    let world = grid.build();
    let outcome = run(&world, json!({}));
    // Had the other three queued behind the cap, none would be left for the core at home.
    for hour in [0, HOUR] {
        let started = hosts(&world, &outcome, 0, hour..hour + 2);
        assert_eq!([0, 1].map(|site| count(&started, site)), [1, 2]);
    }
}

#[test]
fn a_pinned_job_hides_no_other_of_its_width() {
    let mut grid = Grid::with(&[1, 1], |_, site| _ = site.sharing.pinned_users.insert("p".into()));
    for _ in 0..20 {
        let mut pinned = job(0, 0, HOUR, 1);
        pinned.user = Some("p");
        grid.builder.job(pinned);
    }
    grid.jobs(1, 0, 10, HOUR, 1);
    let last = run(&grid.build(), json!({})).records[20];
    assert!(last.site.index() == 1 && last.start < Time::from_secs(11), "{last:?}");
}
