//! What can go wrong, split by whose fault it is.

use std::fmt::Display;

use gridweave_core::{PolicyError, RunError};

/// Why a command or a call did not finish.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage or input. The message names the file, line and key where there are any.
    #[error("{0}")]
    Input(String),
    /// Anything else, a broken invariant included.
    #[error("{0}")]
    Failure(String),
}

impl Error {
    pub(crate) fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub(crate) fn failure(cause: impl Display) -> Self {
        Self::Failure(cause.to_string())
    }

    /// The process's exit code: 2 for bad usage or input, else 1.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Input(_) => 2,
            Self::Failure(_) => 1,
        }
    }
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Self {
        Self::input(error)
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Policy(error) => error.into(),
            other => Self::failure(other),
        }
    }
}
