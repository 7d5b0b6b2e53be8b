#![doc = include_str!("../README.md")]

#[macro_use]
mod registry;

mod api;
pub mod conformance;
mod engine;
mod metrics;
mod model;
mod moves;
mod policies;
mod queue;
mod state;

pub use api::{
    Context, Discovery, DiscoveryContext, Filter, MutexContext, MutexPolicy, Report, Roster,
    Scheduler, SchedulerContext,
};
pub use engine::{Options, Outcome, simulate};
pub use metrics::{
    ByRole, Deadlines, Detail, Evictions, JobCounts, JobRecord, LoadCurve, Loan, Mean, Messages,
    Metrics, SiteMetrics, Transfers, WaitBin, Waits,
};
pub use model::{
    Allocation, Association, Attempt, Bytes, BytesError, Choice, Cluster, Cores, Discipline,
    Ending, Fault, FaultKind, Gate, GuestPriority, Job, JobId, JobSpec, Limits, LockId, Memory,
    Milestone, Network, Node, Outage, Partition, Passes, Plays, PreemptMode, Preemption, Qos,
    Request, Reservation, Role, RoleInfo, RoleType, ServiceId, Site, SiteId, Span, SpanError,
    Takes, Terms, Time, UserId, World, WorldBuilder, WorldError, roles,
};
pub use queue::{QueuePolicy, QueuedJob, Refresh, Status};
pub use registry::{
    Breach, BreachKind, Catalog, ParameterError, ParameterInfo, Plugin, Policies, Policy,
    PolicyError, PolicyInfo, RunError, Setup, catalog,
};
pub use state::{
    Candidate, Directory, Listing, Placement, Query, Reply, StoryLine, TraceEvent, TraceKind,
    Verdict,
};

/// What [`register!`] expands to, and what only the harness needs. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, serde, typetag};

    pub use crate::model::encoding::Encode;
    pub use crate::registry::breach::panic_text;
    pub use crate::registry::info::Instances;
    pub use crate::registry::register::*;
}
