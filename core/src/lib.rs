#![doc = include_str!("../README.md")]

#[macro_use]
mod registry;

mod agenda;
mod api;
mod chance;
pub mod conformance;
mod federation;
mod guests;
mod hosting;
mod instances;
mod jobs;
mod metrics;
mod model;
mod network;
mod placing;
mod policies;
mod queue;
mod sim;
mod sites;

pub use api::{
    Context, Discovering, Discovery, DiscoveryContext, Filter, Locking, MutexContext, MutexPolicy,
    Report, Roster, Scheduler, SchedulerContext, Scheduling,
};
pub use chance::Randomness;
pub use guests::{Lease, PilotCount};
pub use jobs::StoryLine;
pub use metrics::{
    ByRole, Deadlines, Detail, EarlierAttempt, Evictions, JobCounts, JobRecord, LoadCurve, Loan,
    Mean, Messages, Metrics, SiteMetrics, Suspension, Transfers, WaitBin, Waits,
};
pub use model::{
    Allocation, Association, Attempt, Bytes, BytesError, Cause, Checkpoint, Choice, Cluster, Cores,
    Discipline, Elastic, Ending, Fault, FaultKind, Gate, GuestPriority, Job, JobId, JobSpec,
    Limits, LockId, Memory, Milestone, Network, Node, Outage, Oversubscribe, Partition, Passes,
    Plays, Power, PreemptMode, Preemption, Qos, Request, Reservation, Resources, Role, RoleInfo,
    RoleType, RunningMinutes, ServiceId, Site, SiteId, Span, SpanError, Takes, Terms, Time, UserId,
    WaitCauses, Waiver, Weights, World, WorldBuilder, WorldError, roles,
};
pub use network::{Directory, Listing, TraceEvent, TraceKind};
pub use placing::{Candidate, Placement, Query, Reply, Verdict};
pub use queue::{
    Aging, Allocator, FreeNode, Overrun, Predictor, QueuePolicy, QueuedJob, Refresh, Status,
};
pub use registry::{
    Catalog, ParameterError, ParameterInfo, Plugin, Policies, Policy, PolicyError, PolicyInfo,
    Setup, catalog,
};
pub use sim::{Breach, BreachKind, Options, Outcome, RunError, simulate};

/// What [`register!`] expands to, and what only the harness needs. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, serde, typetag};

    pub use crate::registry::info::Instances;
    pub use crate::registry::register::*;
    pub use crate::sim::breach::panic_text;
}
