//! The simulated world: sites, jobs, the network and faults.

pub(crate) mod accounting;
mod allocation;
mod attempt;
mod builder;
mod bytes;
mod cause;
mod checkpoint;
mod choice;
pub(crate) mod cluster;
pub(crate) mod defaults;
mod elastic;
mod error;
mod fault;
pub(crate) mod fit;
mod gate;
mod ids;
pub(crate) mod job;
pub(crate) mod layout;
mod licenses;
mod memo;
mod network;
mod pilots;
pub(crate) mod placement;
mod pooled;
mod report;
mod request;
mod role;
pub(crate) mod room;
pub(crate) mod route;
pub(crate) mod shape;
mod site;
pub(crate) mod spread;
mod terms;
mod time;
mod travel;
mod waiver;
mod world;

pub use allocation::Allocation;
pub use attempt::{Attempt, Ending};
pub use builder::WorldBuilder;
pub use bytes::{Bytes, BytesError};
pub use cause::{Cause, WaitCauses};
pub use checkpoint::Checkpoint;
pub use choice::Choice;
pub use cluster::{
    Association, Cluster, GuestPriority, Limits, Node, Outage, Oversubscribe, Partition, Passes,
    PreemptMode, Preemption, Qos, Reservation, Resources, RunningMinutes, Weights,
};
pub(crate) use elastic::Usage;
pub use elastic::{Elastic, Power};
pub use error::WorldError;
pub use fault::{Fault, FaultKind};
pub use gate::{Gate, Milestone};
pub use ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
pub use job::{Job, JobSpec};
pub use network::Network;
pub use report::Report;
pub use request::{Memory, Request};
pub use role::{Plays, Role, RoleInfo, RoleType, Takes, roles};
pub use site::{Discipline, Site};
pub use terms::Terms;
pub use time::{Span, SpanError, Time};
pub use waiver::Waiver;
pub use world::World;
