//! Numbers that are always from 0 to 1.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Mul;

use serde::{Deserialize, Serialize};

use crate::Error;

macro_rules! unit_score {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        #[serde(try_from = "f64", into = "f64")]
        pub struct $name(f64);

        impl $name {
            /// The lowest score.
            pub const ZERO: Self = Self(0.0);
            /// The highest score.
            pub const FULL: Self = Self(1.0);

            /// Checks a score.
            ///
            /// # Errors
            /// If `value` is not a number from 0 to 1.
            pub fn new(value: f64) -> Result<Self, Error> {
                if (0.0..=1.0).contains(&value) {
                    Ok(Self::saturating(value))
                } else {
                    Err(Error::$name(value))
                }
            }

            /// The score nearest to `value`. NaN gives 0.
            pub fn saturating(value: f64) -> Self {
                // The comparison also turns -0 into 0, which keeps `Eq` and `Ord` in agreement.
                Self(if value > 0.0 { value.min(1.0) } else { 0.0 })
            }

            /// The score as a number.
            pub fn get(self) -> f64 {
                self.0
            }
        }

        impl Eq for $name {}

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.total_cmp(&other.0)
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl TryFrom<f64> for $name {
            type Error = Error;

            fn try_from(value: f64) -> Result<Self, Error> {
                Self::new(value)
            }
        }

        impl From<$name> for f64 {
            fn from(score: $name) -> f64 {
                score.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

unit_score! {
    /// How far one node relies on another: *TS* in section 2.1.1.
    Trust
}

unit_score! {
    /// How well an offer suits a job, by whatever the initiator cares about (section 2.5).
    Suitability
}

impl Trust {
    /// Halfway: as likely to fail as to deliver.
    pub const NEUTRAL: Self = Self(0.5);
}

/// Trusted suitability: *TSUITABILITY* in section 2.5.
impl Mul<Suitability> for Trust {
    type Output = Suitability;

    fn mul(self, suitability: Suitability) -> Suitability {
        Suitability(self.0 * suitability.0)
    }
}
