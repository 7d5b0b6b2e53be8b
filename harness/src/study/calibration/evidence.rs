//! What a site's recorded schedule rules out, whatever its waits suggest.

use std::collections::BTreeMap;

use gridweave_core::{Cores, Span, UserId};

use super::outages::Recorded;
use crate::stats::mean_of_middle_half;

/// The log is cut into this many spans of equal length.
const SPANS: usize = 8;

/// A limit that one start in this many passes is no limit.
const RARE: usize = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Evidence {
    /// The cores that a user was seen to hold in several jobs, but for rare starts.
    pub(super) user_cores: u32,
    /// Likewise, the jobs that a user ran at once.
    pub(super) user_jobs: u32,
    /// The share of the cores' time that jobs used in the busiest span.
    pub(super) usage: f64,
    /// The mean wait in an ordinary span. A burst of jobs counts for no more than the time that it took.
    pub(super) ordinary_wait_s: f64,
}

impl Evidence {
    /// `jobs` are in order of submission.
    pub(super) fn new(jobs: &[Recorded], cores: Cores) -> Self {
        let (Some(first), Some(last)) = (jobs.first(), jobs.last()) else { return Self::default() };
        let length = (last.submit - first.submit) / SPANS as u64 + Span::from_secs(1);
        let (mut usage, mut waits) = (0.0, Vec::new());
        for from in (0..SPANS).map(|span| first.submit + length * span as u64) {
            let until = from + length;
            let work = jobs.iter().filter(|job| job.start < until && job.end > from).map(|job| {
                f64::from(job.cores.0) * (job.end.min(until) - job.start.max(from)).as_secs_f64()
            });
            usage = (work.sum::<f64>() / length.as_secs_f64() / f64::from(cores.0)).max(usage);
            let own = jobs.iter().filter(|job| (from..until).contains(&job.submit));
            let own = Vec::from_iter(own.map(|job| (job.start - job.submit).as_secs_f64()));
            waits.extend((!own.is_empty()).then(|| own.iter().sum::<f64>() / own.len() as f64));
        }
        let (user_cores, user_jobs) = held_by_users(jobs);
        Self { user_cores, user_jobs, usage, ordinary_wait_s: mean_of_middle_half(waits) }
    }
}

fn held_by_users(jobs: &[Recorded]) -> (u32, u32) {
    let events = jobs.iter().filter(|job| job.start < job.end);
    let mut events =
        Vec::from_iter(events.flat_map(|job| [(job.start, true, job), (job.end, false, job)]));
    events.sort_by_key(|&(time, starts, _)| (time, starts));
    let mut held = BTreeMap::<Option<UserId>, (u64, u32)>::new();
    let (mut cores, mut counts) = (Vec::new(), Vec::new());
    for (_, starts, job) in events {
        let (own_cores, count) = held.entry(job.user).or_default();
        if starts {
            (*own_cores, *count) = (*own_cores + u64::from(job.cores.0), *count + 1);
            cores.push(if *count > 1 { u32::try_from(*own_cores).unwrap_or(u32::MAX) } else { 0 });
            counts.push(*count);
        } else {
            (*own_cores, *count) = (*own_cores - u64::from(job.cores.0), *count - 1);
        }
    }
    let usual_most = |mut values: Vec<u32>| {
        values.sort_unstable_by(|a, b| b.cmp(a));
        values.get(values.len() / RARE).copied().unwrap_or(0)
    };
    (usual_most(cores), usual_most(counts))
}

#[cfg(test)]
mod tests {
    use gridweave_core::Time;

    use super::*;

    #[test]
    fn a_burst_shows_what_a_user_may_hold_and_is_no_ordinary_wait() {
        let job = |submit: u64, wait: u64| {
            let [submit, start, end] =
                [submit, submit + wait, submit + wait + 50].map(Time::from_secs);
            Recorded { submit, start, end, cores: Cores(2), user: None }
        };
        // Spans of 100 s. Each has a job that waits 1 s, and the last has nine more that wait 60 s.
        let steady = (0..7).map(|span| job(100 * span, 1)).chain([job(792, 1)]);
        let jobs = Vec::from_iter(steady.chain([job(792, 60); 9]));
        let expected = Evidence { user_cores: 18, user_jobs: 9, usage: 0.05, ordinary_wait_s: 1.0 };
        assert_eq!(Evidence::new(&jobs, Cores(20)), expected);
    }
}
