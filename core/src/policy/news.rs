//! What the engine tells policies about offers and runs.

use serde::{Deserialize, Serialize};

use crate::{SiteId, Status, Time};

/// A site's answer to the offer of a job.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The site that the job was offered to.
    pub site: SiteId,
    /// What it said.
    pub verdict: Verdict,
    /// Its load just after it decided, as it advertises it. None if it was not reached.
    pub status: Option<Status>,
}

/// Whether a site took a job, and if not, why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The job is in its queue, or running.
    Accepted,
    /// Its scheduler said no.
    Declined,
    /// It is a free rider, or its discovery policy does not lend to the job's home.
    NotLending,
    /// It lacks the cores or the tags.
    Unfit,
    /// No answer came.
    Unreachable,
}

/// How one try at running a job ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Attempt {
    /// Where it ran, or was rejected.
    pub site: SiteId,
    /// How it ended.
    pub ending: Ending,
    /// When it started; the same as `end` if it was rejected.
    pub start: Time,
    /// When it ended.
    pub end: Time,
    /// The core-seconds that it used.
    pub core_seconds: f64,
    /// False if the job's home submits it again.
    pub is_last: bool,
}

/// The ways in which an attempt ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// It ran to its end.
    Completed,
    /// A dishonest site failed it part of the way through.
    Failed,
    /// Its site crashed.
    Killed,
    /// It never ran: a scheduler gave it up, or it fits no site that it may go to.
    Rejected,
}
