//! The Gridweave policies: `neighborhood` says who lends to whom, and `lending` moves the jobs.
//!
//! Each works with any policy of the other role. The types here are their parameters. The filter
//! `fair-lending` gives any scheduler a credit limit.

mod fair_lending;
mod lending;
mod neighborhood;
mod period;

pub use lending::Lending;
pub use neighborhood::Neighborhood;
