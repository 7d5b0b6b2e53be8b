#![doc = include_str!("../README.md")]

mod demand;
mod error;
pub mod experiment;
mod ideal;
mod lender;
mod organization;
#[cfg(feature = "plugins")]
pub mod plugins;
mod ranking;
mod rules;
mod view;

pub use demand::Demand;
pub use error::Error;
pub use ideal::IdealNeighborhoods;
pub use lender::{Claim, Lender, Strategy};
pub use organization::Organization;
pub use ranking::{Contribution, Criterion};
pub use rules::Rules;

/// The version of `rand` whose generators this crate takes.
pub use rand;
