//! Conservative backfilling: every job has a reservation, drawn anew in order of submit time.
//!
//! Reservations matter only to a later job that could start now, and only if they could begin before
//! it ends. They are drawn only as far as that takes.

use super::backlog::Backlog;
use super::plan::Plan;
use super::pool::{Opening, Pool};
use crate::model::{Cores, JobId, Time};
use crate::site::decisions::Waiting;

pub(super) fn backfill(
    backlog: &mut Backlog,
    pool: &mut Pool,
    now: Time,
    started: &mut Vec<Waiting>,
) -> Opening {
    if backlog.first_that_fits(JobId::new(0), pool.free(), |_| Time::NEVER - now).is_some() {
        backfill_by_plan(backlog, pool, now, started);
    }
    // No reservation begins before the first running job ends.
    Opening { until: pool.running().first().map_or(now, |running| running.end), spare: Cores(0) }
}

fn backfill_by_plan(backlog: &mut Backlog, pool: &mut Pool, now: Time, started: &mut Vec<Waiting>) {
    let mut plan = Plan::new(now, pool.free(), pool.running().iter());
    // The jobs before this one have their reservations.
    let mut from = JobId::new(0);
    // Looking ahead costs more than a reservation, so ever more are drawn between two looks.
    let mut batch = 1;
    while let Some(hopeful) = oldest_to_start_before(backlog, now, from, &plan) {
        let rival = oldest_to_start_before(backlog, now + hopeful.duration, from, &plan);
        let Some(rival) = rival.filter(|&rival| rival != hopeful) else {
            plan.reserve(hopeful, 1);
            backlog.remove(hopeful.job);
            pool.start(hopeful, now, started);
            continue;
        };
        let older = backlog.iter_from(from).take_while(|waiting| waiting.job < hopeful.job);
        let (mut older, mut drawn) = (older.copied().peekable(), 0);
        while let Some(mut last) = older.next_if(|next| next.job <= rival.job || drawn < batch) {
            let mut count = 1;
            while let Some(next) = older.next_if(|next| next.is_like(last)) {
                (last, count) = (next, count + 1);
            }
            plan.reserve(last, count);
            (from, drawn) = (JobId::new(last.job.index() + 1), drawn + 1);
        }
        batch += batch / 2 + 1;
    }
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
