//! The stages of a job.

/// Where a job is on its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Its home is down, or about to be told of it.
    New,
    /// It waits at its gate for other jobs.
    Blocked,
    Locking,
    /// With a scheduler: being decided on, held, put off or probed for.
    Held,
    /// Discovery is searching for it.
    Searching,
    Offered,
    /// In a queue or, as a guest, on its way into one.
    Queued,
    /// It may be suspended for a while.
    Running,
    /// News of its end is on the way home.
    Returning,
}

impl Stage {
    /// Whether a job can go straight from this stage to `next`.
    pub(super) fn leads_to(self, next: Self) -> bool {
        use Stage::*;
        match self {
            New => matches!(next, New | Blocked | Locking | Held | Returning),
            Blocked | Locking => next == New,
            Held | Searching | Offered => {
                matches!(next, Held | Searching | Offered | Queued | Returning)
            }
            Queued => matches!(next, Held | Running | Returning),
            Running => matches!(next, Running | Returning),
            Returning => next == Held,
        }
    }
}
