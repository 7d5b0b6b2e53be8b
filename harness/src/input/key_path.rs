//! Where a value is in a document.

use std::fmt;

use crate::output::printable;

/// The keys and indices that lead to a value, shown as `site[2].cores`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct KeyPath(pub(super) Vec<Step>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl KeyPath {
    /// The whole document.
    pub(crate) fn root() -> Self {
        Self::default()
    }

    /// The value of `key` in this table.
    pub(crate) fn key(&self, key: impl Into<String>) -> Self {
        self.then(Step::Key(key.into()))
    }

    /// An item of this array, counted from 0.
    pub(crate) fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, step)| match step {
            Step::Key(key) if depth == 0 => f.write_str(&printable(key)),
            Step::Key(key) => write!(f, ".{}", printable(key)),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}
