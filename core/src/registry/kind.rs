//! The plugins that are none of the three roles.

use std::fmt;

/// Which trait an [`Extension`](crate::Extension) implements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ExtensionKind {
    /// A [`QueuePolicy`](crate::QueuePolicy).
    Priority,
    /// A [`Filter`](crate::Filter).
    Filter,
}

impl ExtensionKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Priority, Self::Filter];

    /// The kind's key in scenarios and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Priority => "priority",
            Self::Filter => "filter",
        }
    }
}

impl fmt::Display for ExtensionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
