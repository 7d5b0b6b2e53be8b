//! Runs that stop at each decision, for the Gymnasium environments.

mod agent;
mod episode;
mod observation;
mod policies;
mod reward;

pub(crate) use episode::{Episode, Workload};
