//! A number of interactions that decay has made fractional.

use serde::{Deserialize, Serialize};

use crate::Error;

/// Never negative, and small enough that sums of counts stay finite.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Count(pub(crate) f64);

impl TryFrom<f64> for Count {
    type Error = Error;

    fn try_from(count: f64) -> Result<Self, Error> {
        let in_range = (0.0..=u64::MAX as f64).contains(&count);
        if in_range { Ok(Self(count)) } else { Err(Error::Count(count)) }
    }
}
