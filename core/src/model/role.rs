//! The three parts that a policy can play.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which of the three traits a policy implements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A [`Scheduler`](crate::Scheduler).
    Scheduler,
    /// A [`Discovery`](crate::Discovery).
    Discovery,
    /// A [`MutexPolicy`](crate::MutexPolicy).
    Mutex,
}

impl Role {
    /// Every role, in the order in which results list them.
    pub const ALL: [Self; 3] = [Self::Scheduler, Self::Discovery, Self::Mutex];

    /// The role's key in scenarios and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scheduler => "scheduler",
            Self::Discovery => "discovery",
            Self::Mutex => "mutex",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
