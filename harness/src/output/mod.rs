//! Writing results.

/// How a result is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Table,
    /// For scripts
    Json,
    /// For spreadsheets, where the result is a table
    Csv,
}
