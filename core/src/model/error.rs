//! Why a description is no valid world.

use std::fmt::Display;

/// A value that a [`World`](crate::World) cannot hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: `{key}` {problem}")]
#[non_exhaustive]
pub struct WorldError {
    /// What holds the value, such as `site "north"`.
    pub subject: String,
    /// The field's name.
    pub key: &'static str,
    /// What is wrong with it, and what would be right.
    pub problem: String,
}

impl WorldError {
    pub(crate) fn new(subject: impl Display, key: &'static str, problem: impl Display) -> Self {
        Self { subject: subject.to_string(), key, problem: problem.to_string() }
    }
}
