#![doc = include_str!("../README.md")]

#[macro_use]
mod catalog;

mod baselines;
pub mod conformance;
mod engine;
mod metrics;
mod model;
mod policy;
mod queue;

pub use catalog::{
    ParameterError, ParameterInfo, Policies, Policy, PolicyError, PolicyInfo, Setup, catalog,
};
pub use engine::{
    Breach, BreachKind, Directory, Listing, Options, Outcome, RunError, StoryLine, simulate,
};
pub use metrics::{
    ByRole, Deadlines, Detail, JobCounts, JobRecord, LoadCurve, Loan, Mean, Messages, Metrics,
    SiteMetrics, WaitBin, Waits,
};
pub use model::{
    Cores, Discipline, Fault, FaultKind, Job, JobId, JobSpec, LockId, Network, ServiceId, Site,
    SiteId, Span, SpanError, Time, UserId, World, WorldBuilder, WorldError,
};
pub use policy::{
    Attempt, Candidate, Context, Discovery, DiscoveryContext, Ending, MutexContext, MutexPolicy,
    Placement, Query, Reply, Report, Role, Roster, Scheduler, SchedulerContext, Status, Verdict,
};

/// What [`register!`] expands to, and what only the harness needs. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, serde, typetag};

    pub use crate::catalog::factory::*;
    pub use crate::model::encoding::Encode;
}
