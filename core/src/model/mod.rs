//! The simulated world: sites, jobs, the network and faults.

mod attempt;
mod builder;
pub(crate) mod encoding;
mod error;
mod fault;
mod ids;
mod job;
mod network;
mod role;
mod site;
mod time;
mod world;

pub use attempt::{Attempt, Ending};
pub use builder::WorldBuilder;
pub use error::WorldError;
pub use fault::{Fault, FaultKind};
pub use ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
pub use job::{Job, JobSpec};
pub use network::Network;
pub use role::Role;
pub use site::{Discipline, Site};
pub use time::{Span, SpanError, Time};
pub use world::World;
