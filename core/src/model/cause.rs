//! Why jobs wait.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::time::Span;

/// Why a job waits at one moment. Where several hold, it is the first of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// It waits for a dependency, a begin time or a hold.
    Held,
    /// It waits for its locks.
    Locks,
    /// A limit on a user, an account, a QOS or a license holds it.
    Limit,
    /// It would fit, but for nodes that are down or reserved, or it lost its run to an outage.
    Outage,
    /// It does not fit in what is free, or its nodes are booting.
    Capacity,
    /// It fits, but may not pass the jobs before it, or waits for the next pass.
    Order,
    /// It waits for a search, an offer, a transfer or the cap on guests, or lost its run to an eviction.
    Sharing,
}

impl Cause {
    /// All of them, in order.
    pub const ALL: [Self; 7] = [
        Self::Held,
        Self::Locks,
        Self::Limit,
        Self::Outage,
        Self::Capacity,
        Self::Order,
        Self::Sharing,
    ];

    /// What it is called in results.
    pub fn name(self) -> &'static str {
        ["held", "locks", "limit", "outage", "capacity", "order", "sharing"][self as usize]
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One job's wait, split by [`Cause`]. Index it with one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WaitCauses([Span; Cause::ALL.len()]);

impl WaitCauses {
    /// The whole wait.
    pub fn total(&self) -> Span {
        self.0.iter().fold(Span::ZERO, |sum, &part| sum + part)
    }
}

impl Index<Cause> for WaitCauses {
    type Output = Span;

    fn index(&self, cause: Cause) -> &Span {
        &self.0[cause as usize]
    }
}

impl IndexMut<Cause> for WaitCauses {
    fn index_mut(&mut self, cause: Cause) -> &mut Span {
        &mut self.0[cause as usize]
    }
}
