//! The Gridweave policies: `neighborhood` says who lends to whom, and `lending` moves the jobs.
//!
//! Each works with any policy of the other role. The types here are their parameters. The filter
//! `fair-lending` gives any scheduler a credit limit.

mod fair_lending;
mod lending;
mod neighborhood;

pub use lending::Lending;
pub use neighborhood::Neighborhood;

use gridweave_core::{ParameterError, Span};

/// Refuses a timer so short that a run would never get past it.
fn require_a_second(key: &'static str, span: Span) -> Result<(), ParameterError> {
    if span >= Span::from_secs(1) {
        return Ok(());
    }
    Err(ParameterError::new(key, format!("must be at least 1s, not {span}")))
}
