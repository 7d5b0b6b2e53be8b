#![doc = include_str!("../README.md")]

#[macro_use]
mod catalog;

mod builtin;
pub mod conformance;
mod engine;
mod metrics;
mod model;
mod moves;
mod policy;
mod site;
mod state;

pub use catalog::{
    Breach, BreachKind, Extension, ExtensionInfo, ExtensionKind, ParameterError, ParameterInfo,
    Plugin, Policies, Policy, PolicyError, PolicyInfo, RunError, Setup, catalog, extensions,
};
pub use engine::{Options, Outcome, simulate};
pub use metrics::{
    ByRole, Deadlines, Detail, Evictions, JobCounts, JobRecord, LoadCurve, Loan, Mean, Messages,
    Metrics, SiteMetrics, Transfers, WaitBin, Waits,
};
pub use model::{
    Allocation, Association, Attempt, Bytes, BytesError, Choice, Cluster, Cores, Discipline,
    Ending, Fault, FaultKind, Gate, GuestPriority, Job, JobId, JobSpec, Limits, LockId, Memory,
    Milestone, Network, Node, Outage, Partition, Passes, PreemptMode, Preemption, Qos, Request,
    Reservation, Role, ServiceId, Site, SiteId, Span, SpanError, Terms, Time, UserId, World,
    WorldBuilder, WorldError,
};
pub use policy::{
    Context, Discovery, DiscoveryContext, Filter, MutexContext, MutexPolicy, Report, Roster,
    Scheduler, SchedulerContext,
};
pub use site::{QueuePolicy, QueuedJob, Refresh, Status};
pub use state::{
    Candidate, Directory, Listing, Placement, Query, Reply, StoryLine, TraceEvent, TraceKind,
    Verdict,
};

/// What [`register!`] expands to, and what only the harness needs. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, serde, typetag};

    pub use crate::catalog::breach::panic_text;
    pub use crate::catalog::extension_info::{ExtensionDescription, ExtensionRegistration, clone};
    pub use crate::catalog::factory::*;
    pub use crate::model::encoding::Encode;
}
