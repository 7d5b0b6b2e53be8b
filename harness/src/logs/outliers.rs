//! Values that would quietly change a study.

use std::ops::RangeInclusive;

use gridweave_core::Span;

use super::clock::DECADE;

/// Whether a job ran for a hundred times its limit, or for a decade.
#[inline]
pub(super) fn is_overlong(runtime: Span, limit: Option<Span>) -> bool {
    let (runtime, limit) = (runtime.as_micros(), limit.map_or(0, Span::as_micros));
    runtime > DECADE.as_micros() || (limit > 0 && runtime / 100 >= limit)
}

/// Whether `count` of `all` jobs are few enough to be slips, and not the way that the log is.
pub(super) fn are_few(count: usize, all: usize) -> bool {
    2 * count < all && count <= (all / 20).max(3)
}

/// The stretch without a pause of a decade that has the most of `submits`.
pub(super) fn main_period(mut submits: Vec<Span>) -> Option<RangeInclusive<Span>> {
    submits.sort_unstable();
    let periods = submits.chunk_by(|&one, &next| next - one <= DECADE);
    let main = periods.max_by_key(|period| period.len())?;
    Some(*main.first()?..=*main.last()?)
}
