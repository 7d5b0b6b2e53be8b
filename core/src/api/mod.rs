//! What a plugin author sees: the three traits and what they are handed.

#[macro_use]
mod hooks;

mod context;
mod discovery;
pub(crate) mod env;
mod filter;
pub(crate) mod heed;
pub(crate) mod marks;
mod mutex;
mod report;
mod roster;
mod scheduler;
mod sharing;

pub use context::Context;
pub use discovery::{Discovery, DiscoveryContext};
pub use filter::Filter;
pub use mutex::{MutexContext, MutexPolicy};
pub use report::Report;
pub use roster::Roster;
pub use scheduler::{Scheduler, SchedulerContext};
