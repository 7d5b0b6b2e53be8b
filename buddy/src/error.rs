//! Why a resource, a pool or a world was refused.

/// Input that the library refuses. An error about a resource names it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The weights or the minimum requirements do not have one entry per attribute.
    #[error("resource `{resource}` has {attributes} attributes but {found} {list}")]
    ListLength {
        /// The resource's name.
        resource: String,
        /// Which list is of the wrong length.
        list: &'static str,
        /// The length of that list.
        found: usize,
        /// How many attributes the resource has.
        attributes: usize,
    },
    /// Two resources of one kind have attribute lists of unequal length.
    #[error("resource `{resource}` has {found} attributes, but `{other}` has {expected}")]
    AttributeCount {
        /// The resource's name.
        resource: String,
        /// How many attributes it has.
        found: usize,
        /// The first resource of its kind.
        other: String,
        /// How many attributes that one has.
        expected: usize,
    },
    /// The availability covers neither a day nor a week.
    #[error(
        "resource `{resource}` has {found} hours of availability: give 24 for a day or 168 for a week"
    )]
    AvailabilityLength {
        /// The resource's name.
        resource: String,
        /// How many hours it gave.
        found: usize,
    },
    /// A number that describes a resource is outside its range.
    #[error("resource `{resource}`: {what} is {value}, but must be {range}")]
    OutOfRange {
        /// The resource's name.
        resource: String,
        /// Which number, such as `weight 2`. Lists are counted from 0.
        what: String,
        /// The number that was given.
        value: f64,
        /// What it must be.
        range: &'static str,
    },
    /// Two resources of a pool have one name.
    #[error("two resources are named `{0}`")]
    DuplicateName(String),
    /// A [`History`](crate::History) was given an availability outside [0, 1].
    #[error("an observed availability is {0}, but must be from 0 to 1")]
    Observation(f64),
    /// The shares of a [`Population`](crate::Population) cannot be turned into counts.
    #[error("the shares of the time zones must be finite, 0 or more, and not all 0")]
    Shares,
    /// The paper's experiment was given a setting that makes no world.
    #[error("the experiment cannot be run: {0}")]
    Experiment(String),
}
