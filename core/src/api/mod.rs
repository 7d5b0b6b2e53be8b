//! What a plugin author sees: the traits and what they are handed.

#[macro_use]
mod hooks;

pub(crate) mod call;
mod context;
mod copies;
mod discovery;
mod filter;
mod mutex;
mod pilots;

mod roster;
mod scheduler;

pub use crate::model::Report;
pub use context::{Context, Discovering, Locking, Scheduling};
pub use discovery::{Discovery, DiscoveryContext};
pub use filter::Filter;
pub(crate) use filter::Filters;
pub use mutex::{MutexContext, MutexPolicy};
pub use roster::Roster;
pub use scheduler::{Scheduler, SchedulerContext};
