//! Why a market was refused or could not be solved.

/// A failure of this crate. Servers, computers and entries are numbered from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is outside the range that it must be in.
    #[error("{entry} is {value:?}, but must be {expected}")]
    #[non_exhaustive]
    OutOfRange {
        /// The entry, such as `prices[2][5]`.
        entry: String,
        /// What it was.
        value: f64,
        /// What it must be.
        expected: String,
    },
    /// A list that needs an entry has none.
    #[error("{entry} is empty, but needs at least one entry")]
    #[non_exhaustive]
    Empty {
        /// The list.
        entry: &'static str,
    },
    /// A list, or a row of a matrix, has the wrong length.
    #[error("{entry} has length {found}, but needs {expected}: one entry for each {per}")]
    #[non_exhaustive]
    Length {
        /// The list, such as `prices[2]`.
        entry: String,
        /// Its length.
        found: usize,
        /// The length that it needs.
        expected: usize,
        /// What each entry stands for.
        per: &'static str,
    },
    /// Jobs arrive at least as fast as all computers together can serve them.
    #[error("arrivals sum to {load}, but must be below the sum of the rates, {capacity}")]
    #[non_exhaustive]
    Overloaded {
        /// The sum of the arrival rates.
        load: f64,
        /// The sum of the processing rates.
        capacity: f64,
    },
    /// Some servers have agreed prices with too few computers to carry their jobs.
    #[error(
        "arrivals{servers:?} sum to {load}, but the computers with which those servers have a \
         price have rates that sum to only {capacity}"
    )]
    #[non_exhaustive]
    TooFewDeals {
        /// The servers.
        servers: Vec<usize>,
        /// The sum of their arrival rates.
        load: f64,
        /// The sum of the rates of the computers that any of them may use.
        capacity: f64,
    },
    /// In [`gosp`](crate::gosp)'s single pass, earlier servers took capacity that this one needs.
    #[error(
        "gosp left too little for server {server} on the computers with which it has a price; \
         the other schemes can move earlier servers aside"
    )]
    #[non_exhaustive]
    Stranded {
        /// The server.
        server: usize,
    },
    /// Best replies were still moving when the rounds ran out.
    #[error("no equilibrium after {rounds} rounds: the largest regret is still {regret:.1e}")]
    #[non_exhaustive]
    NotConverged {
        /// The rounds played.
        rounds: usize,
        /// The largest share of its cost that one server could still save.
        regret: f64,
    },
    /// The numbers are too far apart, or the load too near capacity, for floating point.
    #[error(
        "the cost cannot be computed in floating point: the load is too near capacity, or the \
         rates and prices are too large or too small"
    )]
    Precision,
}

impl Error {
    pub(crate) fn range(entry: impl Into<String>, value: f64, expected: impl Into<String>) -> Self {
        Self::OutOfRange { entry: entry.into(), value, expected: expected.into() }
    }
}

/// `entry` is called only on failure, because matrices have millions of entries.
pub(crate) fn positive(value: f64, entry: impl FnOnce() -> String) -> Result<f64, Error> {
    if value > 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::range(entry(), value, "positive and finite"))
    }
}

pub(crate) fn not_negative(value: f64, entry: impl FnOnce() -> String) -> Result<f64, Error> {
    if value >= 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::range(entry(), value, "finite and at least 0"))
    }
}

pub(crate) fn none_negative(values: &[f64], name: &'static str) -> Result<(), Error> {
    if values.is_empty() {
        return Err(Error::Empty { entry: name });
    }
    for (index, &value) in values.iter().enumerate() {
        not_negative(value, || format!("{name}[{index}]"))?;
    }
    Ok(())
}

pub(crate) fn length(
    found: usize,
    expected: usize,
    per: &'static str,
    entry: impl FnOnce() -> String,
) -> Result<(), Error> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Length { entry: entry(), found, expected, per })
    }
}
