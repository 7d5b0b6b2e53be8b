//! The Discovery `buddy` and the Scheduler `deadline-chain`, for the Gridweave simulator.
//!
//! Linking the crate registers both. The types here are their parameters, and the paper's
//! [`Experiment`].

mod deadline_chain;
mod discovery;
mod experiment;
mod shares;

pub use deadline_chain::{DeadlineChain, Fallback};
pub use discovery::{Buddy, Cycle};
pub use experiment::Experiment;
