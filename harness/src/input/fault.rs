//! Why a value could not be read.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    /// It means nothing. The rest of the file may still be good.
    #[error("{0}")]
    Bad(String),
    /// It could mean two things, and so could others like it: to skip them would bias the result.
    #[error("{0}")]
    Ambiguous(String),
}

impl Fault {
    /// The same fault, said of a column.
    pub(crate) fn of(self, column: &str) -> Self {
        match self {
            Self::Bad(cause) => Self::Bad(format!("{column}: {cause}")),
            Self::Ambiguous(cause) => Self::Ambiguous(format!("{column}: {cause}")),
        }
    }
}
