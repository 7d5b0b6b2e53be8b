use std::collections::BTreeSet;

use gridweave_core::{Fault, Network, SiteId, Span, Time};
use serde_json::json;

use super::{Grid, HOUR, count, hosts, job, policies, run, run_with};

#[test]
fn in_a_small_federation_everyone_lists_everyone() {
    let mut grid = Grid::of(&[1; 6]);
    grid.jobs(1, 0, 0, 60, 1);
    let metrics = run(&grid.build(), json!({})).metrics.policy_metrics;
    assert_eq!((metrics["neighbors"], metrics["contributing_neighbors"]), (5.0, 5.0));
}

#[test]
fn views_spread_from_a_single_contact() {
    let mut grid = Grid::of(&[1; 40]);
    grid.bursts(40, 1, HOUR / 2, 12 * HOUR, 1);
    let metrics = run(&grid.build(), json!({"contacts": 1})).metrics.policy_metrics;
    assert!(metrics["neighbors"] > 8.0, "{metrics:?}");
}

#[test]
fn a_site_lends_to_its_neighbors_alone_under_any_scheduler() {
    let mut grid = Grid::of(&[8; 20]);
    grid.bursts(20, 60, 4 * HOUR, 12 * HOUR, 1);
    let world = grid.build();
    for scheduler in ["lending", "random", "least-wait", "work-stealing"] {
        let fixed_sets = policies(scheduler, &json!({"neighbors": 3, "replace": 0}));
        let mut guests = vec![BTreeSet::new(); 20];
        for record in run_with(&world, &fixed_sets, 1).records {
            guests[record.site.index()].insert(world.job(record.job).home());
        }
        // Three neighbors, and the site itself.
        assert_eq!(guests.iter().map(BTreeSet::len).max(), Some(4), "{scheduler}");
    }
}

/// Whether site 0 ranks site 2 above site 1 after borrowing from both.
///
/// Site 1 gives more. Site 2 has that `speed` and `latency_ms`, and lends while site 0 has that
/// `backlog`. The rank shows in which of the two site 0 asks first on the next day.
fn prefers_site_2(criterion: &str, speed: f64, latency_ms: u64, backlog: usize) -> bool {
    let mut grid = Grid::with(&[1, 1, 1], |index, site| {
        site.tags = [index.to_string()].into();
        site.speed = if index == 2 { speed } else { 1.0 };
    });
    let mut network = Network::default();
    network.set_link(SiteId::new(0), SiteId::new(2), Span::from_millis(latency_ms));
    grid.builder.network(network);
    // Each job is tagged for the one site that is to run it.
    for (count, submit, runtime, site) in
        [(1, 0, 6 * HOUR, "0"), (1, 10, 100, "1"), (backlog, 150, 1, "0"), (1, 160, 50, "2")]
    {
        let mut job = job(0, submit, runtime, 1);
        job.tags = vec![site];
        for _ in 0..count {
            grid.builder.job(job.clone());
        }
    }
    grid.jobs(2, 0, 24 * HOUR, 60, 1);
    let records = run(&grid.build(), json!({"criterion": criterion})).records;
    records.last().unwrap().site.index() == 2
}

#[test]
fn each_criterion_sees_its_own_advantage_and_no_other() {
    let advantages =
        [("quality", 2.0, 20, 0), ("proximity", 1.0, 5, 0), ("availability", 1.0, 20, 10)];
    for criterion in ["amount", "quality", "proximity", "availability"] {
        for (seen_by, speed, latency_ms, backlog) in advantages {
            let is_preferred = prefers_site_2(criterion, speed, latency_ms, backlog);
            assert_eq!(is_preferred, criterion == seen_by, "{criterion}, given {seen_by}");
        }
    }
}

#[test]
fn a_crashed_neighbor_is_dropped() {
    let mut grid = Grid::of(&[1; 4]);
    grid.jobs(1, 0, 0, HOUR, 1);
    grid.builder.fault(Fault::crash(SiteId::new(3), Time::from_secs(60), Span::from_hours(9)));
    let metrics = run(&grid.build(), json!({})).metrics.policy_metrics;
    // The three that are up list two each. The one that is down has heard nothing yet.
    assert_eq!(metrics["neighbors"], (3.0 * 2.0 + 3.0) / 4.0);
}

#[test]
fn a_restarted_site_borrows_and_lends_again_within_a_minute() {
    let mut grid = Grid::of(&[1; 4]);
    grid.jobs(1, 0, 0, 1, 1);
    grid.builder.fault(Fault::crash(
        SiteId::new(3),
        Time::from_secs(60),
        Span::from_secs(HOUR - 60),
    ));
    grid.jobs(4, 3, HOUR, 600, 1);
    grid.jobs(4, 0, HOUR + 700, 600, 1);
    let metrics = run(&grid.build(), json!({"period": "100d"})).metrics;
    assert!(metrics.wait_s.max < 60.0, "{}", metrics.wait_s.max);
}

#[test]
fn a_newcomer_gets_a_chance_among_full_sets() {
    const DAY: u64 = 24 * HOUR;
    let mut grid = Grid::of(&[4; 30]);
    grid.bursts(30, 30, 4 * HOUR, 4 * DAY, 1);
    // Nobody has heard of site 0 before it comes up, on the second day.
    grid.builder.fault(Fault::crash(SiteId::new(0), Time::ZERO, Span::from_secs(DAY)));
    let world = grid.build();
    let outcome = run(&world, json!({"neighbors": 5}));
    let later = hosts(&world, &outcome, 0, 2 * DAY..4 * DAY);
    assert!(count(&later, 0) < later.len() * 2 / 3, "{} of {}", count(&later, 0), later.len());
    assert!(outcome.metrics.sites[0].lent_core_s > 0.0);
}

#[test]
fn a_quiet_year_costs_no_more_messages_than_a_quiet_week() {
    let messages = |days: u64| {
        let mut grid = Grid::of(&[1; 30]);
        for home in 0..30 {
            grid.jobs(1, home, 0, 60, 1);
            grid.jobs(1, home, days * 24 * HOUR, 60, 1);
        }
        run(&grid.build(), json!({})).metrics.messages.total
    };
    assert!(messages(365) < messages(7) * 11 / 10, "{} and {}", messages(365), messages(7));
}

#[test]
fn a_lone_site_sends_nothing() {
    let mut grid = Grid::of(&[1]);
    grid.jobs(3, 0, 0, HOUR, 1);
    let metrics = run(&grid.build(), json!({})).metrics;
    assert_eq!((metrics.jobs.completed, metrics.messages.total), (3, 0));
}
