//! A mistake in a scenario, before it is known on which line it stands.

use std::fmt::Display;

use crate::Error;
use crate::input::{Document, KeyPath};

#[derive(Debug)]
pub(crate) enum Invalid {
    /// The value at this path is wrong, for this cause.
    At(KeyPath, String),
    /// It says itself where it is: in a flag, say.
    Elsewhere(Error),
}

impl Invalid {
    pub(crate) fn at(path: KeyPath, cause: impl Display) -> Self {
        Self::At(path, cause.to_string())
    }

    pub(crate) fn locate(self, document: &Document) -> Error {
        match self {
            Self::At(path, cause) => document.error_at(&path, cause),
            Self::Elsewhere(error) => error,
        }
    }

    /// The error where there is no file to point at.
    pub(crate) fn unlocated(self) -> Error {
        match self {
            Self::At(path, cause) if path == KeyPath::root() => Error::input(cause),
            Self::At(path, cause) => Error::input(format!("{path}: {cause}")),
            Self::Elsewhere(error) => error,
        }
    }
}

impl From<Error> for Invalid {
    fn from(error: Error) -> Self {
        Self::Elsewhere(error)
    }
}
