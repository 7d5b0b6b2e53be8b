//! A scheduler's decision.

use crate::model::{SiteId, Span};

/// What to do with a job that is in this site's hands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// Queue it here.
    ///
    /// A job that does not fit here is searched for again while Discovery can widen its search. If
    /// a fault or a refusal stood in its way, it is tried again at growing intervals for nearly
    /// three days. Failing that it is rejected.
    Here,
    /// Offer it to that site, which answers through [`on_accepted`](crate::Scheduler::on_accepted) or
    /// [`on_refused`](crate::Scheduler::on_refused). An offer to this site is [`Here`](Self::Here).
    Offer(SiteId),
    /// Ask Discovery which sites could take it, then call [`place`](crate::Scheduler::place). Each repeat asks
    /// for a wider search.
    Discover,
    /// Start afresh with [`Discover`](Self::Discover) after that long.
    Later(Span),
    /// Keep it out of the queue until this scheduler calls [`Context::place`](crate::Context::place).
    Hold,
    /// Give it up. It is counted as rejected.
    Reject,
}
