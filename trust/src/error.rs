//! What can be wrong with a value given to this crate.

use std::time::Duration;

/// A value outside its range, or a snapshot that no book could have written.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A [`Trust`](crate::Trust) outside 0 to 1.
    #[error("a trust score must be from 0 to 1, not {0}")]
    Trust(f64),
    /// A [`Suitability`](crate::Suitability) outside 0 to 1.
    #[error("a suitability must be from 0 to 1, not {0}")]
    Suitability(f64),
    /// A [`HalfLife`](crate::HalfLife) shorter than a timestamp can tell.
    #[error("a half-life must be at least 1 ms, not {0:?}")]
    HalfLife(Duration),
    /// A count of interactions in a snapshot that is negative or absurdly large.
    #[error("a count of interactions must be from 0 to 2^64, not {0}")]
    Count(f64),
    /// A snapshot in a format that this version does not know.
    #[error("the snapshot has format {0}, and this version reads format 1")]
    Format(u32),
    /// A snapshot that lists a node twice, or a service twice for one node. Entries count from 1.
    #[error("entry {0} of the snapshot's peers repeats a node or one of its services")]
    Repeated(usize),
}
