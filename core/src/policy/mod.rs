//! What a plugin author sees: the three traits and what they are handed.

#[macro_use]
mod hooks;

mod context;
mod discovery;
mod mutex;
mod news;
mod report;
mod role;
mod roster;
mod scheduler;
mod status;

pub use context::Context;
pub use discovery::{Candidate, Discovery, DiscoveryContext, Query};
pub use mutex::{MutexContext, MutexPolicy};
pub use news::{Attempt, Ending, Reply, Verdict};
pub use report::Report;
pub use role::Role;
pub use roster::Roster;
pub use scheduler::{Placement, Scheduler, SchedulerContext};
pub use status::Status;
