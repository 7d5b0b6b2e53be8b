//! The order in which jobs wait.

mod policy;
mod preemptors;

mod waiting_list;

pub(super) use policy::Place;
pub use policy::{QueuePolicy, QueuedJob, Refresh};

pub(super) use waiting_list::{Entry, WaitingList};
