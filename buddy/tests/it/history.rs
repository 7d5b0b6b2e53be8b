//! Learned availability.

use std::num::NonZeroU32;

use gridweave_buddy::{Error, History};
use proptest::prelude::*;

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;

#[test]
fn an_empty_history_is_always_available() {
    assert_eq!(History::daily().availability(), [1.0; 24]);
}

#[test]
fn an_unseen_hour_borrows_from_other_days_and_then_from_all_hours() {
    let mut history = History::weekly();
    history.observe(0..HOUR, 0.25).unwrap();
    history.observe(HOUR..2 * HOUR, 0.75).unwrap();
    assert_eq!(history.availability()[48..51], [0.25, 0.75, 0.5]);
}

#[test]
fn a_weekly_history_tells_the_weekend_from_the_week() {
    let mut history = History::weekly();
    for day in 0..21 {
        history.observe(day * DAY..(day + 1) * DAY, if day % 7 < 5 { 0.25 } else { 1.0 }).unwrap();
    }
    assert_eq!(history.availability(), [&[0.25; 120][..], &[1.0; 48]].concat());
}

#[test]
fn with_a_memory_of_two_days_each_day_halves_the_past() {
    let mut history = History::daily().with_memory(NonZeroU32::new(2).unwrap());
    history.observe(0..100 * DAY, 1.0).unwrap();
    (100..103).for_each(|day| history.observe(day * DAY..(day + 1) * DAY, 0.0).unwrap());
    assert_eq!(history.availability(), [0.125; 24]);
}

#[test]
fn the_longest_span_is_observed_at_once() {
    let mut history = History::daily();
    history.observe(0..u64::MAX, 0.5).unwrap();
    assert_eq!(history.availability(), [0.5; 24]);
}

#[test]
fn a_level_above_one_is_refused() {
    assert_eq!(History::daily().observe(0..1, 1.5), Err(Error::Observation(1.5)));
}

proptest! {
    #[test]
    fn each_hour_is_the_mean_of_its_minutes(
        spans in prop::collection::vec((0..5000_u64, 0..4000_u64, 0.0..=1.0), 1..6),
    ) {
        let mut history = History::daily();
        let mut minutes = vec![Vec::new(); 24];
        for (start, length, level) in spans {
            history.observe(start * 60..(start + length) * 60, level).unwrap();
            (start..start + length).for_each(|minute| minutes[minute as usize / 60 % 24].push(level));
        }
        for (learned, minutes) in history.availability().into_iter().zip(minutes) {
            let mean = minutes.iter().sum::<f64>() / minutes.len() as f64;
            prop_assert!(minutes.is_empty() || (learned - mean).abs() < 1e-9);
        }
    }
}
