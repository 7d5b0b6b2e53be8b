//! Whether a move is worth its price.

use crate::{Job, Roster, SiteId, Status};

/// Whether a job that `host` would start at once loses less by going there than by waiting where the
/// load is `own`.
#[inline]
pub(super) fn gains_by_moving(
    job: Job<'_>,
    host: SiteId,
    roster: Roster<'_>,
    own: &Status,
) -> bool {
    let overhead = roster.overhead(job, host);
    overhead.is_zero() || overhead < own.expected_wait(job, own.as_of)
}
