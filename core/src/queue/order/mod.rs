//! The order in which jobs wait.

mod aging;
mod entry;
mod line;
mod policy;
mod preemptors;
mod waiting_list;
mod walk;

pub use aging::Aging;
pub(super) use entry::Entry;
pub(super) use policy::Place;
pub use policy::{QueuePolicy, QueuedJob, Refresh};
pub(super) use waiting_list::{Filing, Spot, WaitingList};
pub(super) use walk::Walk;
