//! One site by itself: who waits, who runs, and who starts next.

mod cluster;
mod decisions;
mod guest_load;
mod node_load;
mod plain;
mod queue;
mod queue_policy;
mod sorted;
mod status;

pub(crate) use decisions::{Decisions, Reason, Stop, Waiting};
pub(crate) use guest_load::GuestLoad;
pub(crate) use queue::Queue;
pub use queue_policy::{QueuePolicy, QueuedJob, Refresh};
pub use status::Status;
