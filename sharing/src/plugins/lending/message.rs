//! What borrowers and lenders say to each other.
//!
//! A borrower's need stands at the lender until the borrower corrects it, so nobody polls, and
//! nothing is sent when demand ends: the next grant finds that out. Jobs wait in their home queue
//! all the while, so a lost message delays a loan but never a job.

use gridweave_core::{Context, Cores, Scheduling, Status, Time};

/// A timer holds the time for which it was set.
pub(super) type Cx<'a> = Context<'a, Scheduling, Message, Time>;

/// The waiting jobs of a borrower that fit one lender.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Need {
    /// A grant of fewer cores is of no use.
    pub(super) narrowest: Cores,
    pub(super) total: Cores,
}

impl Need {
    /// Whether a lender that was `told` of an earlier need would act quite differently on this one.
    pub(super) fn outgrows(self, told: Self) -> bool {
        self.narrowest < told.narrowest || self.total.0 / 4 >= told.total.0
    }
}

/// Cores that are idle at a lender and that its cap lets it lend, for one borrower to fill.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grant {
    pub(super) cores: Cores,
    /// The core-seconds that the borrower may still come to owe; above 0.
    pub(super) credit: f64,
    /// The lender's load, which tells the jobs that would lack GPUs or memory there.
    pub(super) status: Status,
}

#[derive(Debug)]
pub(super) enum Message {
    /// To a lender, which answers at once with `Grant` or `Noted`.
    Ask(Need),
    /// To a borrower: there is nothing now, but a grant may follow.
    Noted,
    /// To a borrower, which offers jobs, and then always answers with `Done`.
    Grant(Grant),
    /// To a lender: the rest of the grant is free again, and this is still needed.
    Done(Option<Need>),
    /// To a lender that Discovery no longer names.
    Withdraw,
}
