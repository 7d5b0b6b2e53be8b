//! What can be due.

use crate::model::{JobId, Role, SiteId};

/// Something that happens at a site. While the site is down, it waits for the restart.
///
/// A larger payload stays with the feature that it belongs to, and the event holds its `slot`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Event {
    Message {
        role: Role,
        from: SiteId,
        slot: u32,
    },
    Timer {
        role: Role,
        slot: u32,
    },
    /// A timer that sleeps if the site's count of changes is still `changes`.
    BackgroundTimer {
        role: Role,
        slot: u32,
        changes: u32,
    },
    Link {
        peer: SiteId,
        is_up: bool,
    },
    /// The site's scheduler sent a message to a site that runs another.
    Bounce {
        peer: SiteId,
    },
    DirectoryAnswer {
        slot: u32,
    },
    /// The oldest open query may be overdue. It concerns no site.
    QueryAlarm,
    QueryOverdue {
        slot: u32,
    },
    ProbesArrive {
        slot: u32,
    },
    ProbesReturn {
        slot: u32,
    },
    /// A job was submitted while its home was down, or may now pass its gate.
    Submit {
        job: JobId,
    },
    /// A job that was put off is due again.
    Retry {
        job: JobId,
        ticket: u32,
    },
    Offer {
        job: JobId,
    },
    Reply {
        job: JobId,
        slot: u32,
    },
    /// The site's queue asked for a pass at this time, or one of its own jobs may now evict guests.
    Pass,
    /// An input from that site has arrived, unless the link's ticket has changed.
    Transfer {
        from: SiteId,
        ticket: u32,
    },
    /// A message about a job's copy.
    Copy {
        slot: u32,
    },
    /// The pilot may have been idle for too long.
    PilotIdle {
        pilot: JobId,
    },
    /// The site leaves the federation.
    Leave,
    /// The site learns that its crash killed a job.
    Killed {
        job: JobId,
        slot: u32,
    },
    /// The job's home learns how it ended at another site.
    Outcome {
        job: JobId,
    },
}

/// A call to a policy that has become due in this same instant.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    /// The job holds its locks, and its scheduler is to hear of it.
    Ready(JobId),
    /// The searches have their next question for Discovery, or their next answer for a scheduler.
    Search,
    Started(JobId, SiteId),
    /// The job has stopped running or was rejected, and its home is to hear of it.
    Ended(JobId),
}
