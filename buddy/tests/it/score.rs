//! Figure 2's terms, against values worked out from its formulas.

use gridweave_buddy::{Pool, Resource, ResourceBuilder};

/// A day whose first hours are given, and whose other hours are 0.
fn day(first: &[f64]) -> Vec<f64> {
    first.iter().copied().chain(std::iter::repeat(0.0)).take(24).collect()
}

fn machine(name: &str, attributes: [f64; 2], hours: &[f64]) -> ResourceBuilder {
    Resource::builder(name).attributes(attributes).availability(day(hours))
}

fn pool(machines: impl IntoIterator<Item = ResourceBuilder>) -> Pool {
    Pool::new(machines.into_iter().map(|machine| machine.build().unwrap())).unwrap()
}

fn example(owner: impl FnOnce(ResourceBuilder) -> ResourceBuilder) -> Pool {
    pool([
        owner(machine("owner", [100.0, 512.0], &[0.2, 0.9])),
        machine("a", [110.0, 512.0], &[0.9, 0.9]),
        machine("b", [100.0, 1024.0], &[1.0, 1.0]),
        machine("c", [150.0, 512.0], &[0.8, 0.1]),
    ])
}

fn buddies(pool: &Pool, count: usize) -> Vec<&str> {
    let best = pool.best_buddies(pool.find("owner").unwrap(), count);
    best.into_iter().map(|buddy| pool[buddy].name()).collect()
}

#[track_caller]
fn assert_ratios(pool: &Pool, expected: [f64; 3]) {
    for (name, expected) in ["a", "b", "c"].into_iter().zip(expected) {
        let score = pool.score(pool.find("owner").unwrap(), pool.find(name).unwrap()).unwrap();
        assert!((score.ratio() - expected).abs() < 1e-12, "{name}: {score:?}");
    }
}

#[test]
fn raw_attributes_give_the_formula_as_printed() {
    let pool = example(|owner| owner.weights([1.0, 0.01])).with_raw_attributes();
    assert_ratios(&pool, [0.7 / 10.0, 0.9 / 5.12, 0.6 / 50.0]);
    assert_eq!(buddies(&pool, 2), ["b", "a"]);
    assert_eq!(buddies(&pool, usize::MAX), ["b", "a", "c"]);
    assert!(buddies(&pool, 0).is_empty());
}

#[test]
fn attributes_are_measured_as_a_share_of_their_range() {
    assert_ratios(&example(|owner| owner), [0.7 / (10.0 / 50.0), 0.9, 0.6]);
}

#[test]
fn a_buddy_meets_every_minimum_requirement() {
    assert_eq!(buddies(&example(|owner| owner.minimum([110.0, 512.0])), 3), ["a", "c"]);
    assert!(buddies(&example(|owner| owner.minimum([110.0, 1024.0])), 3).is_empty());
}

#[test]
fn a_buddy_is_of_the_owners_kind() {
    let pool = example(|owner| owner.kind("plan9"));
    assert!(buddies(&pool, 2).is_empty());
    assert_eq!(pool.score(pool.find("owner").unwrap(), pool.find("a").unwrap()), None);
}

#[test]
fn twins_are_ranked_by_their_gain_and_then_by_order() {
    let twin = |name, hour| machine(name, [1.0, 1.0], &[hour]);
    let unlike = machine("unlike", [2.0, 1.0], &[1.0, 1.0]);
    let twins = [twin("same", 0.5), twin("x", 0.6), twin("y", 0.9), twin("z", 0.6)];
    let pool = pool([twin("owner", 0.5), unlike].into_iter().chain(twins));
    assert_eq!(buddies(&pool, 5), ["y", "x", "z", "unlike", "same"]);
}

#[test]
fn huge_attributes_still_rank() {
    let pool = pool([
        machine("owner", [f64::MIN, 0.0], &[0.0]),
        machine("far", [f64::MAX, 0.0], &[1.0]),
        machine("near", [0.0, 0.0], &[1.0]),
    ]);
    assert_eq!(buddies(&pool, 2), ["near", "far"]);
}

/// Unavailable from 09:00 to 17:00 on the first `workdays` of `days`.
fn office(offset: f64, days: usize, workdays: usize) -> Resource {
    let busy = |hour: usize| hour / 24 < workdays && (9..17).contains(&(hour % 24));
    let hours: Vec<f64> = (0..days * 24).map(|hour| if busy(hour) { 0.0 } else { 1.0 }).collect();
    Resource::builder("office").utc_offset_hours(offset).availability(hours).build().unwrap()
}

#[test]
fn the_gain_is_the_working_hours_that_do_not_overlap() {
    for (offset, hours) in
        [(0.0, 0.0), (3.0, 3.0), (-3.0, 3.0), (5.5, 5.5), (-3.25, 3.25), (12.0, 8.0)]
    {
        assert_eq!(office(0.0, 1, 1).availability_gain(&office(offset, 1, 1)), hours, "{offset}");
    }
}

#[test]
fn a_clock_ahead_of_utc_reaches_its_morning_earlier() {
    let idle_at = |hour: usize, offset| {
        let hours: Vec<f64> = (0..24).map(|other| f64::from(other == hour)).collect();
        Resource::builder("r").utc_offset_hours(offset).availability(hours).build().unwrap()
    };
    assert_eq!(idle_at(0, 0.0).availability_gain(&idle_at(9, 9.0)), 0.0);
    assert_eq!(idle_at(18, 0.0).availability_gain(&idle_at(9, 9.0)), 1.0);
}

#[test]
fn a_free_weekend_counts_as_two_days_in_seven() {
    assert_eq!(office(0.0, 1, 1).availability_gain(&office(0.0, 7, 5)), 16.0 / 7.0);
    assert_eq!(office(0.0, 7, 5).availability_gain(&office(0.0, 1, 1)), 0.0);
    // Across the date line the hours agree, but Friday in the west is Saturday in the east.
    assert_eq!(office(-12.0, 7, 5).availability_gain(&office(12.0, 7, 5)), 8.0 / 7.0);
}
