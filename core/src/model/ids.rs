//! Numbers that must not be mixed up.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::time::Span;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);

        impl $name {
            /// The id at this position, counted from 0.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(if index > u32::MAX as usize { u32::MAX } else { index as u32 })
            }

            /// The id's position, counted from 0. Ids are dense, so it can index a `Vec`.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id! {
    /// A site, numbered in the order in which sites were added.
    SiteId
}
id! {
    /// A job. Jobs are numbered by submit time, so the smaller id is the older job.
    JobId
}
id! {
    /// A resource that one job may hold at a time, or a license with several seats.
    LockId
}
id! {
    /// The person or account that submitted a job.
    UserId
}
id! {
    /// A kind of service that a job asks for.
    ServiceId
}

/// A number of cores. Arithmetic saturates.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Cores(pub u32);

impl Cores {
    /// The core-seconds that these cores give in `span`.
    #[inline]
    pub fn core_seconds(self, span: Span) -> f64 {
        f64::from(self.0) * span.as_secs_f64()
    }
}

impl From<u32> for Cores {
    #[inline]
    fn from(count: u32) -> Self {
        Self(count)
    }
}

impl Add for Cores {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Cores {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Cores {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl SubAssign for Cores {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Cores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
