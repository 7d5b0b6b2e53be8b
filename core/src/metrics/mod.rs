//! What a run measured.

mod detail;
mod record;
mod summary;
mod tally;

pub use detail::{Detail, LoadCurve, Loan, WaitBin};
pub use record::{EarlierAttempt, JobRecord, Suspension};
pub use summary::{
    ByRole, Deadlines, Evictions, JobCounts, Mean, Messages, Metrics, SiteMetrics, Transfers, Waits,
};
pub(crate) use tally::Tally;
