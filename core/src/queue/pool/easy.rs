//! EASY backfilling: only the first job has a reservation.

use super::backlog::{Backlog, onward};
use super::cores::Pool;
use crate::model::{Span, Time};
use crate::queue::decisions::Waiting;

pub(super) fn backfill(
    head: Waiting,
    backlog: &mut Backlog,
    pool: &mut Pool,
    now: Time,
    started: &mut Vec<Waiting>,
) {
    let lacking = head.cores - pool.free();
    let (shadow, mut spare) = pool.running().time_to_free(lacking, now);
    let window = shadow - now;
    let mut from = head.job;
    while let Some(next) =
        backlog.first_within_cap(onward(from), (pool.free(), pool.room()), |cores| {
            if cores <= spare { Span::FOR_EVER } else { window }
        })
    {
        if next.duration > window {
            spare -= next.cores;
        }
        backlog.remove(next.job);
        pool.start(next, now, started);
        from = next.job;
    }
}
