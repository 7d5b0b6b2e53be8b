//! From a [`Spec`](super::Spec) to a [`Plan`] of its worlds: its logs and folders are read, and every
//! table is checked against the others.

mod cluster;
mod evidence;
mod extra_cores;
mod faults;
mod fingerprint;
mod homes;
mod inputs;
mod licenses;
mod load;
mod log_names;
mod network;
mod plan;
mod reruns;
mod roster;
mod sites;
mod sizing;

pub(super) use inputs::{InMemory, Inputs};
pub(super) use load::resolve;
pub(super) use plan::Plan;
pub(crate) use sizing::{Basis, choose_sizes};
