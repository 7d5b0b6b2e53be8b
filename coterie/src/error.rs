//! Why a coterie was refused, or a question about one was not answered.

use crate::Nodes;

/// What is wrong with the input, or which limit an exact answer would pass.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two quorums that must share a node do not.
    #[error("the quorums {0:?} and {1:?} share no node")]
    Disjoint(Nodes, Nodes),
    /// The first quorum holds the second.
    #[error("the quorum {0:?} is not minimal: it holds the quorum {1:?}")]
    NotMinimal(Nodes, Nodes),
    /// Two processes that compete for a resource could both be granted it.
    #[error(
        "processes {} and {} share a resource, but their quorums {:?} and {:?} share no node",
        processes[0], processes[1], quorums[0], quorums[1]
    )]
    #[non_exhaustive]
    RivalsDisjoint {
        /// The two processes.
        processes: [usize; 2],
        /// A quorum of each.
        quorums: [Nodes; 2],
    },
    /// A value is out of range. The text names it and the range.
    #[error("{0}")]
    Invalid(String),
    /// The exact answer is too costly. Nothing approximate is ever given in its place.
    #[error("the exact answer is over the limit of {limit} {unit}")]
    #[non_exhaustive]
    TooLarge {
        /// The most that is allowed.
        limit: usize,
        /// What is counted.
        unit: &'static str,
    },
    /// Another peer was given other members, quorums or seats, so the two could both enter.
    #[error(
        "node {node} has other members, quorums or seats than this one; give all peers the same \
         local coterie"
    )]
    #[non_exhaustive]
    Mismatch {
        /// The other peer.
        node: usize,
    },
    /// The linear program behind [`optimal_strategy`](crate::Coterie::optimal_strategy) failed.
    #[error("the linear program was not solved: {0}")]
    Solver(String),
}

/// `Ok` if the condition holds, and else [`Error::Invalid`] with that text.
pub(crate) fn require(condition: bool, problem: impl FnOnce() -> String) -> Result<(), Error> {
    if condition { Ok(()) } else { Err(Error::Invalid(problem())) }
}

/// `Ok` if `count` is within the limit, and else [`Error::TooLarge`].
pub(crate) fn within(count: usize, limit: usize, unit: &'static str) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(Error::TooLarge { limit, unit }) }
}
