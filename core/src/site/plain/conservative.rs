//! Conservative backfilling: every job has a reservation, drawn anew in order of submit time.
//!
//! Reservations matter only to a later job that could start now, and only if they could begin before
//! it ends. They are drawn only as far as that takes, and only up to a horizon, so a pass does not
//! cost more when the queue is longer. The jobs that start are those that a whole plan would start.

use super::backlog::Backlog;
use super::plan::Plan;
use super::pool::{Opening, Pool};
use crate::model::{Cores, JobId, Span, Time};
use crate::site::decisions::Waiting;

pub(super) fn backfill(
    backlog: &mut Backlog,
    pool: &mut Pool,
    now: Time,
    started: &mut Vec<Waiting>,
) -> Opening {
    if backlog.first_that_fits(JobId::new(0), pool.free(), |_| Time::NEVER - now).is_some() {
        let last_end = pool.running().iter().next_back().map_or(now, |running| running.end);
        let mut reach = (last_end - now).max(Span::from_secs(1)) * 2;
        while !backfill_by_plan(backlog, pool, (now, now + reach), started) {
            reach = reach * 4;
        }
    }
    // No reservation begins before the first running job ends.
    Opening { until: pool.running().first().map_or(now, |running| running.end), spare: Cores(0) }
}

/// After this many jobs in a row that are left out, the next that is not is looked up.
const STREAK: u32 = 16;

/// Gives false if the horizon was too near to tell whether some job may start.
fn backfill_by_plan(
    backlog: &mut Backlog,
    pool: &mut Pool,
    (now, horizon): (Time, Time),
    started: &mut Vec<Waiting>,
) -> bool {
    let mut plan = Plan::new((now, horizon), pool.free(), pool.running().iter());
    // The jobs before this one have their reservations.
    let mut from = JobId::new(0);
    // Looking ahead costs more than a reservation, so ever more are drawn between two looks.
    let mut batch = 1;
    while let Some(hopeful) = oldest_to_start_before(backlog, now, from, &plan) {
        let rival = oldest_to_start_before(backlog, now + hopeful.duration, from, &plan);
        let Some(rival) = rival.filter(|&rival| rival != hopeful) else {
            if !plan.reserve(hopeful, 1) {
                return false;
            }
            backlog.remove(hopeful.job);
            pool.start(hopeful, now, started);
            continue;
        };
        let older = backlog.iter_from(from).take_while(|waiting| waiting.job < hopeful.job);
        let (mut older, mut drawn, mut left_out) = (older.copied().peekable(), 0, 0);
        while let Some(mut last) =
            older.next_if(|next| left_out < STREAK && (next.job <= rival.job || drawn < batch))
        {
            let mut count = 1;
            while let Some(next) = older.next_if(|next| next.is_like(last)) {
                (last, count) = (next, count + 1);
            }
            left_out = if plan.reserve(last, count) { 0 } else { left_out + 1 };
            (from, drawn) = (JobId::new(last.job.index() + 1), drawn + 1);
        }
        drop(older);
        if left_out == STREAK {
            let next = oldest_to_start_before(backlog, plan.horizon(), from, &plan);
            from = next.map_or(hopeful.job, |next| next.job.min(hopeful.job));
        }
        batch += batch / 2 + 1;
    }
    true
}

/// The oldest job from `from` on that the plan has room for now, or at a time before `horizon`.
fn oldest_to_start_before(
    backlog: &mut Backlog,
    horizon: Time,
    from: JobId,
    plan: &Plan,
) -> Option<Waiting> {
    let longest = |cores| plan.longest_from_before(horizon, cores);
    backlog.first_that_fits(from, plan.most_free_before(horizon), longest)
}
