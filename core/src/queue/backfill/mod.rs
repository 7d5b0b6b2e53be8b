//! The reservations that protect waiting jobs from those that pass them.

mod floors;
mod outlook;
mod plan;
mod profile;
mod profiles;
mod releases;
mod shared;
mod snapshot;
mod whole_nodes;

pub(super) use plan::Plan;
pub(super) use snapshot::Snapshot;
