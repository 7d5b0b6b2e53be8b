//! Conservative backfilling: every job has a reservation, drawn anew in order of submit time.
//!
//! Reservations matter only to a later job that could start now, and only if they could begin before
//! it ends. They are drawn only as far as that takes, and only up to a horizon, so a pass does not
//! cost more when the queue is longer. The jobs that start are those that a complete plan would start.

use std::ops::Range;

use super::backlog::{Backlog, onward};
use super::cores::Pool;
use super::plan::{Plan, Timeline};
use crate::model::{JobId, Span, Time};
use crate::queue::decisions::Waiting;

pub(super) fn backfill(
    backlog: &mut Backlog,
    pool: &mut Pool,
    timeline: &mut Timeline,
    now: Time,
    started: &mut Vec<Waiting>,
) {
    let last_end = pool.running().iter().next_back().map_or(now, |running| running.end);
    let mut reach = (last_end - now) + Span::from_secs(1);
    while let Some(candidate) =
        backlog.first_that_fits(onward(JobId::new(0)), pool.free(), |_| Time::NEVER - now)
    {
        let (free, before) = (pool.free(), started.len());
        let plan = Plan::new(timeline, (now, now + reach), free, pool.running());
        let is_sure = choose(backlog, plan, candidate, now, started);
        started[before..].iter().for_each(|&waiting| pool.take(waiting, now));
        if is_sure {
            break;
        }
        reach = reach * 4;
    }
}

/// After this many jobs in a row that are left out, the next that is not is looked up.
const STREAK: u32 = 16;

/// Moves the jobs that may start now to `chosen`. `candidate` is the oldest that has room as the plan
/// stands. Gives false if the horizon was too near to tell whether some job may start.
fn choose(
    backlog: &mut Backlog,
    mut plan: Plan<'_>,
    mut candidate: Waiting,
    now: Time,
    chosen: &mut Vec<Waiting>,
) -> bool {
    // The jobs before this one have their reservations.
    let mut from = JobId::new(0);
    // Looking ahead costs more than a reservation, so ever more are drawn between two looks.
    let mut batch = 4;
    loop {
        let end = now + candidate.duration;
        let next = backlog.iter_from(from).next().copied().filter(|&next| next != candidate);
        let rival = match plan.frontier() < end {
            true => next,
            false => {
                next.and_then(|_| oldest_to_start_before(backlog, end, from..candidate.job, &plan))
            }
        };
        if let Some(rival) = rival {
            let mut left_out = 0;
            for (drawn, (last, count)) in backlog.runs(from, candidate.job).enumerate() {
                left_out = if plan.reserve(last, count) { 0 } else { left_out + 1 };
                from = JobId::new(last.job.index() + 1);
                if left_out == STREAK || (from > rival.job && drawn + 1 >= batch) {
                    break;
                }
            }
            if left_out == STREAK {
                let next =
                    oldest_to_start_before(backlog, plan.horizon(), from..candidate.job, &plan);
                from = next.map_or(candidate.job, |next| next.job);
            }
            batch = batch.saturating_mul(2);
            if plan.can_start(candidate) {
                continue;
            }
        } else {
            if !plan.reserve(candidate, 1) {
                return false;
            }
            backlog.remove(candidate.job);
            chosen.push(candidate);
        }
        match backlog.first_that_fits(onward(candidate.job), plan.most_free(1), plan.windows()) {
            Some(next) => candidate = next,
            None => return true,
        }
    }
}

/// The oldest job `among` these that the plan's steps have room for now, or at a time before `time`.
fn oldest_to_start_before(
    backlog: &mut Backlog,
    time: Time,
    among: Range<JobId>,
    plan: &Plan<'_>,
) -> Option<Waiting> {
    let steps = plan.steps_before(time);
    backlog.first_that_fits(among, plan.most_free(steps), |cores| plan.longest_from(steps, cores))
}
