//! Time, and how it wears on trust.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Error;

/// A moment, in whole milliseconds since an epoch that all nodes share.
///
/// The crate never reads a clock, so it serves a simulation and a real network alike. A moment
/// that lies ahead of `now`, as from a node whose clock is fast, counts as `now`.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The moment `millis` milliseconds after the epoch.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    /// The moment `secs` seconds after the epoch.
    pub const fn from_secs(secs: u64) -> Self {
        Self(secs.saturating_mul(1000))
    }

    /// Milliseconds since the epoch.
    pub const fn as_millis(self) -> u64 {
        self.0
    }
}

/// The time in which something halves: *Sᵢ* in section 2.1.1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HalfLife {
    millis: u64,
}

impl HalfLife {
    /// Checks a half-life.
    ///
    /// # Errors
    /// If `duration` is under a millisecond.
    pub fn new(duration: Duration) -> Result<Self, Error> {
        match duration.as_millis() {
            0 => Err(Error::HalfLife(duration)),
            millis => Ok(Self { millis: millis.try_into().unwrap_or(u64::MAX) }),
        }
    }

    fn remaining(self, then: Timestamp, now: Timestamp) -> f64 {
        libm::exp2(-(now.0.saturating_sub(then.0) as f64) / self.millis as f64)
    }
}

/// What time does to a record between interactions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decay {
    /// Nothing.
    #[default]
    None,
    /// The paper's *dTS*: the score halves. An old friend ends up below a stranger.
    Score(HalfLife),
    /// Ours: the evidence halves, so the score returns to the default. An old friend stays above
    /// a stranger, old failures are forgiven, and recent conduct outweighs a long past.
    Evidence(HalfLife),
}

/// The shares of a score and of its evidence that are left after some time.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Remaining {
    pub(crate) score: f64,
    pub(crate) evidence: f64,
}

impl Decay {
    pub(crate) fn remaining(self, then: Timestamp, now: Timestamp) -> Remaining {
        match self {
            Self::None => Remaining { score: 1.0, evidence: 1.0 },
            Self::Score(half) => Remaining { score: half.remaining(then, now), evidence: 1.0 },
            Self::Evidence(half) => Remaining { score: 1.0, evidence: half.remaining(then, now) },
        }
    }
}
