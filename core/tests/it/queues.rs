//! The three disciplines against a replay that walks every list and keeps no index.

use gridweave_core::*;
use proptest::prelude::*;

use crate::support::{A, job, policies, recording};

#[derive(Debug, Clone, Copy)]
struct Row {
    submit: u64,
    runtime: u64,
    estimate: u64,
    cores: u32,
}

/// Cores that are taken from a start until an end, in microseconds.
type Booking = (u64, u64, u32);

fn earliest_start(bookings: &[Booking], size: u32, now: u64, row: Row) -> u64 {
    let used = |at| bookings.iter().filter(|b| b.0 <= at && at < b.1).map(|b| b.2).sum::<u32>();
    let mut times: Vec<u64> = bookings.iter().map(|b| b.1).chain([now]).collect();
    times.sort_unstable();
    let fits = |&start: &u64| {
        let within =
            bookings.iter().map(|b| b.0).filter(|&at| start < at && at < start + length(row));
        within.chain([start]).all(|at| used(at) + row.cores <= size)
    };
    times.into_iter().find(fits).unwrap()
}

/// Microseconds, and at least one, so that a job needs its cores at some instant.
fn length(row: Row) -> u64 {
    (row.estimate * 1_000_000).max(1)
}

fn plain_replay(rows: &[Row], size: u32, discipline: Discipline) -> Vec<u64> {
    let mut starts = vec![0; rows.len()];
    let (mut queue, mut running, mut next) = (Vec::<usize>::new(), Vec::<usize>::new(), 0);
    while next < rows.len() || !running.is_empty() {
        let ends = running.iter().map(|&i| starts[i] + rows[i].runtime);
        let now = ends.chain(rows.get(next).map(|row| row.submit)).min().unwrap();
        running.retain(|&i| starts[i] + rows[i].runtime > now);
        while rows.get(next).is_some_and(|row| row.submit == now) {
            queue.push(next);
            next += 1;
        }
        let mut head: Option<(u64, u32)> = None;
        let mut reserved: Vec<Booking> = Vec::new();
        queue.retain(|&i| {
            let row = rows[i];
            let free = size - running.iter().map(|&r| rows[r].cores).sum::<u32>();
            let expected_end = |r: usize| (starts[r] + rows[r].estimate).max(now);
            let may_start = match (discipline, &mut head) {
                (Discipline::Conservative, _) => {
                    let at = now * 1_000_000;
                    let book =
                        |&r: &usize| (at, (expected_end(r) * 1_000_000).max(at + 1), rows[r].cores);
                    let all: Vec<Booking> =
                        running.iter().map(book).chain(reserved.clone()).collect();
                    let start = earliest_start(&all, size, at, row);
                    reserved.extend((start > at).then_some((
                        start,
                        start + length(row),
                        row.cores,
                    )));
                    start == at
                }
                (_, None) if row.cores <= free => true,
                (_, None) => {
                    let free_at = |at| {
                        free + running
                            .iter()
                            .filter(|&&r| expected_end(r) <= at)
                            .map(|&r| rows[r].cores)
                            .sum::<u32>()
                    };
                    let times = running.iter().map(|&r| expected_end(r));
                    let shadow = times.filter(|&at| free_at(at) >= row.cores).min().unwrap();
                    head = Some((shadow, free_at(shadow) - row.cores));
                    false
                }
                (Discipline::Easy, Some((shadow, spare))) if row.cores <= free => {
                    let is_short = now + row.estimate <= *shadow;
                    let is_narrow = row.cores <= *spare;
                    *spare -= if !is_short && is_narrow { row.cores } else { 0 };
                    is_short || is_narrow
                }
                _ => false,
            };
            if may_start {
                starts[i] = now;
                running.push(i);
            }
            !may_start
        });
    }
    starts
}

fn check(mut rows: Vec<Row>, size: u32, discipline: Discipline) {
    rows.sort_by_key(|row| row.submit);
    let mut site = Site::new("a", size);
    site.queue = discipline;
    let mut world = World::builder();
    world.site(site);
    for row in &rows {
        let mut job = job(A, row.submit, row.runtime, row.cores);
        job.estimate = Span::from_secs(row.estimate);
        world.job(job);
    }
    let outcome = simulate(&world.build().unwrap(), &policies(&[]), &recording(1)).unwrap();
    let starts: Vec<u64> =
        outcome.records.iter().map(|r| r.start.as_micros() / 1_000_000).collect();
    assert_eq!(starts, plain_replay(&rows, size, discipline));
}

fn rows(widest: u32, count: usize) -> impl Strategy<Value = Vec<Row>> {
    let cores = prop_oneof![3 => 1..=2u32, 1 => 1..=widest];
    let row = (0..60u64, 0..25u64, 0..40u64, cores);
    let row =
        row.prop_map(|(submit, runtime, estimate, cores)| Row { submit, runtime, estimate, cores });
    prop::collection::vec(row, 1..count)
}

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = prop::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn every_discipline_starts_jobs_when_a_plain_replay_does(rows in rows(8, 45)) {
        for discipline in [Discipline::Fcfs, Discipline::Easy, Discipline::Conservative] {
            check(rows.clone(), 8, discipline);
        }
    }

    /// Only the main loop keeps the detail, so a run without it takes the short way.
    #[test]
    fn sites_that_go_alone_give_the_same_results_without_the_main_loop(rows in rows(8, 90), warm_up in 0..30u64) {
        let mut world = World::builder();
        for (queue, speed) in [(Discipline::Fcfs, 1.0), (Discipline::Easy, 0.7), (Discipline::Conservative, 3.0)] {
            let mut site = Site::new(queue.to_string(), 8);
            (site.queue, site.speed, site.price) = (queue, speed, speed);
            world.site(site);
        }
        for (index, row) in rows.iter().enumerate() {
            let mut job = job(SiteId::new(index % 3), row.submit, row.runtime, row.cores);
            job.estimate = Span::from_secs(row.estimate);
            world.job(job);
        }
        world.warm_up(Time::from_secs(warm_up));
        let (world, mut options) = (world.build().unwrap(), recording(1));
        let mut long_way = simulate(&world, &policies(&[]), &options).unwrap();
        (options.detail, long_way.detail) = (false, None);
        assert_eq!(simulate(&world, &policies(&[]), &options).unwrap(), long_way);
    }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn conservative_agrees_on_arrays_of_like_jobs(rows in rows(60, 40), copies in 1..7usize) {
        let arrays = rows.iter().flat_map(|row| vec![*row; 1 + row.runtime as usize % copies]);
        let spread = |(i, row): (usize, Row)| Row { runtime: row.runtime + i as u64 % 3, ..row };
        check(arrays.enumerate().map(spread).collect(), 60, Discipline::Conservative);
    }

    #[test]
    fn easy_agrees_when_its_lists_span_many_chunks(rows in rows(300, 900)) {
        check(rows, 300, Discipline::Easy);
    }
}
