//! What can be wrong with a parameter.

/// A parameter that the algorithms cannot work with.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its range.
    #[error("{name} is {value}, but must be {range}")]
    OutOfRange {
        /// What the number stands for.
        name: &'static str,
        /// The number that was given.
        value: f64,
        /// The range that it must be in, in words.
        range: String,
    },
    /// No organization of an experiment has capacity, so nothing could be lent.
    #[error("no organization has any capacity to lend")]
    NoCapacity,
    /// No organization of an experiment is ever in demand, so nothing would be borrowed.
    #[error("every organization has a utilization of 0, so none would ever borrow")]
    NoDemand,
}

/// Passes when `holds`, and otherwise names the value and its range.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    range: impl std::fmt::Display,
) -> Result<(), Error> {
    if holds {
        return Ok(());
    }
    Err(Error::OutOfRange { name, value, range: range.to_string() })
}

pub(crate) fn require_non_negative(name: &'static str, value: f64) -> Result<(), Error> {
    require(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}
