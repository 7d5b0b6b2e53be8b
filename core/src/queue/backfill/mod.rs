//! The reservations that protect waiting jobs from those that pass them.

mod plan;
mod profiles;
mod releases;
mod snapshot;
mod whole_nodes;

pub(super) use plan::Plan;
pub(super) use snapshot::Snapshot;
