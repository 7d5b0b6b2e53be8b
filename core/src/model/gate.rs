//! What a job waits for before any policy hears of it.

use rustc_hash::FxHashMap;

use super::error::WorldError;
use super::time::{Span, Time};

/// What must be so before a submitted job may ask for its locks and be placed. The time that it waits
/// for this is part of its wait.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Gate {
    /// Other jobs, each by the number of jobs that were added to the world before it, and how far
    /// each must have come.
    pub after: Vec<(usize, Milestone)>,
    /// It is held until then.
    pub not_before: Option<Time>,
    /// A number that the tasks of one array share, and how many of them may be under way at once.
    pub throttle: Option<(u64, u32)>,
}

/// How far another job must have come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Milestone {
    /// It has started, or ended without a start.
    Start,
    /// It has ended, in any way.
    End,
    /// It has completed. If it ends in another way, the job that waits for it is rejected.
    Success,
}

/// Checks the gates of `jobs` jobs, which are given by position.
pub(super) fn check(gates: &[(usize, Gate)], jobs: usize) -> Result<(), WorldError> {
    let fail = |job: usize, key, problem: &str| {
        Err(WorldError::new(format_args!("job {}", job + 1), key, problem))
    };
    for (job, gate) in gates {
        if gate.after.iter().any(|&(other, _)| other >= jobs) {
            return fail(*job, "after", "names no job of the world");
        }
        if gate.not_before.is_some_and(|time| time > Time::ZERO + Span::LIMIT) {
            return fail(*job, "not_before", "is beyond the limit of 1,000 years");
        }
        if gate.throttle.is_some_and(|(_, limit)| limit == 0) {
            return fail(*job, "throttle", "must be at least 1");
        }
    }
    match job_in_a_cycle(gates) {
        Some(job) => fail(job, "after", "is part of a cycle of jobs that wait for each other"),
        None => Ok(()),
    }
}

fn job_in_a_cycle(gates: &[(usize, Gate)]) -> Option<usize> {
    let after: FxHashMap<usize, &[(usize, Milestone)]> =
        gates.iter().map(|(job, gate)| (*job, &gate.after[..])).collect();
    // Whether a job that has been seen is on the path that is being followed.
    let mut is_on_path = FxHashMap::default();
    for &(first, _) in gates {
        let mut path = vec![(first, after[&first].iter())];
        is_on_path.insert(first, true);
        while let Some((job, others)) = path.last_mut() {
            let Some(&(other, _)) = others.next() else {
                is_on_path.insert(*job, false);
                path.pop();
                continue;
            };
            match (is_on_path.get(&other), after.get(&other)) {
                (Some(true), _) => return Some(other),
                (None, Some(further)) => {
                    is_on_path.insert(other, true);
                    path.push((other, further.iter()));
                }
                _ => {}
            }
        }
    }
    None
}
