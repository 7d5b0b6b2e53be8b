//! A job's place in a queue.

use crate::model::{JobId, Span, Time};

/// A job that chose several partitions has one for each.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) precedence: u64,
    /// In a line that ages, it is 0, and [`WaitingList::rank`](super::WaitingList::rank) tells.
    pub(crate) rank: f64,
    /// How long a gap it needs.
    pub(crate) duration: Span,
    pub(crate) submit: Time,
    /// Among equal ranks it stands where this job would. It is its own id, unless it was requeued.
    pub(crate) seniority: JobId,
    pub(crate) job: JobId,
    pub(crate) slot: u32,
    pub(crate) class: u32,
    pub(crate) need: u32,
    /// Whether a limit, a license, its requeueing or a reservation of its own can hold it.
    pub(crate) is_conditional: bool,
    /// Whether it is a task of an array, and whether it is a part of a heterogeneous job.
    pub(crate) is_task: bool,
    pub(crate) is_part: bool,
    /// Whether it has started in this pass.
    pub(crate) is_gone: bool,
}

/// All that orders entries, as numbers. The least goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Standing(u128, u128);

impl Standing {
    /// Behind every entry.
    pub(super) const LAST: Self = Self(u128::MAX, u128::MAX);
}

impl Entry {
    #[inline]
    pub(super) fn standing(&self) -> Standing {
        self.standing_at(self.rank)
    }

    /// Where it would stand with that rank.
    #[inline]
    pub(super) fn standing_at(&self, rank: f64) -> Standing {
        let (seniority, job) = (self.seniority.index() as u128, self.job.index() as u128);
        Standing(
            u128::from(!self.precedence) << 64 | u128::from(sortable(rank)),
            seniority << 64 | job << 32 | u128::from(self.class),
        )
    }
}

/// Bits that are in the order of the ranks.
#[inline]
pub(super) fn sortable(rank: f64) -> u64 {
    // Adding zero makes the two zeros one.
    let bits = (rank + 0.0).to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}
