//! One try at running a job.

use serde::{Deserialize, Serialize};

use super::ids::SiteId;
use super::time::Time;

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
    /// Its site took its cores back for another job. A guest that is sent home before it starts,
    /// because a site has left the federation, also ends so, having used nothing.
    Evicted,
}

impl Attempt {
    /// What it costs at that price of a core-hour.
    #[inline]
    pub(crate) fn cost_at(&self, price: f64) -> f64 {
        price * self.core_seconds / 3600.0
    }
}
