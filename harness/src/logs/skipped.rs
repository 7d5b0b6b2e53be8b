//! The rows that are not jobs.

use std::fmt;

/// Why a row is not a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Malformed,
    NoSubmitTime,
    NoRuntime,
    StrayTime,
    NoWidth,
    Pending,
    Running,
    NeverStarted,
    Duplicate,
    Part,
    Totals,
    OtherPartition,
    OtherUser,
    OutsideWindow,
}

impl Reason {
    /// Its name for scripts, and what it says of a row.
    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Malformed => ("malformed", "malformed"),
            Self::NoSubmitTime => ("no_submit_time", "no submit time"),
            Self::NoRuntime => ("no_runtime", "no runtime"),
            Self::NoWidth => ("no_width", "no number of cores"),
            Self::StrayTime => ("stray_time", "a time decades from the rest"),
            Self::Pending => ("pending", "still pending"),
            Self::Running => ("running", "still running"),
            Self::NeverStarted => ("never_started", "never started"),
            Self::Duplicate => ("duplicate", "repeats an earlier row"),
            Self::Part => ("part", "part of a job that another row has"),
            Self::Totals => ("totals", "a row of totals"),
            Self::OtherPartition => ("other_partition", "of another partition"),
            Self::OtherUser => ("other_user", "of another user"),
            Self::OutsideWindow => ("outside_window", "outside the time window"),
        }
    }

    /// Whether the row may have been a job, which is then lost.
    pub(super) fn is_defect(self) -> bool {
        self <= Self::NoWidth
    }
}

/// The rows of a log that were skipped for one reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skipped {
    pub(super) reason: Reason,
    pub(super) count: u64,
    pub(super) first_line: u64,
    /// The file of the first, if the log is a folder.
    pub(super) file: Option<String>,
    /// What is wrong with the first, if the reason does not say it all.
    pub(super) detail: Option<String>,
}

impl Skipped {
    /// The reason as a name for scripts, such as `no_runtime` or `pending`.
    pub fn reason(&self) -> &'static str {
        self.reason.words().0
    }

    /// How many rows.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The line of the first, counted from 1.
    pub fn first_line(&self) -> u64 {
        self.first_line
    }

    /// The reason in words, with what is wrong with the first row.
    pub(crate) fn cause(&self) -> String {
        let phrase = self.reason.words().1;
        self.detail.as_ref().map_or(phrase.to_owned(), |detail| format!("{phrase}: {detail}"))
    }

    pub(crate) fn is_malformed(&self) -> bool {
        self.reason == Reason::Malformed
    }

    pub(super) fn was_asked_for(&self) -> bool {
        self.reason >= Reason::OtherPartition
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => write!(f, "skipped 1 row: {}", self.cause()),
            count => write!(f, "skipped {count} rows, the first here: {}", self.cause()),
        }
    }
}
