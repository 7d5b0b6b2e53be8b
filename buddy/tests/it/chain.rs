//! Figure 3.

use gridweave_buddy::{Chain, Placement};

/// Walks a chain with a desired turnaround of 10, and counts the resources that it asked.
fn walk(expected: &[Option<f64>]) -> (Placement<usize>, usize) {
    let mut asked = 0;
    let placement = Chain::new(10.0).walk(0..expected.len(), |&host| {
        asked += 1;
        expected[host]
    });
    (placement, asked)
}

#[test]
fn a_job_that_just_meets_its_deadline_stays_local_and_asks_no_buddy() {
    assert_eq!(walk(&[Some(10.0), Some(1.0)]), (Placement::Local, 1));
}

#[test]
fn the_first_buddy_in_time_wins_over_a_faster_second() {
    let first = Placement::Buddy { rank: 0, host: 1 };
    assert_eq!(walk(&[Some(11.0), Some(9.0), Some(1.0)]), (first, 2));
}

#[test]
fn an_unavailable_buddy_is_passed_over() {
    assert_eq!(walk(&[None, None, Some(9.0)]).0, Placement::Buddy { rank: 1, host: 2 });
}

#[test]
fn a_miss_names_the_earliest_of_the_best_seen() {
    let expected = [Some(f64::NAN), Some(30.0), Some(20.0), Some(20.0)];
    assert_eq!(walk(&expected).0, Placement::Missed { best_seen: Some(2) });
    assert_eq!(walk(&[None, None]).0, Placement::Missed { best_seen: None });
}
