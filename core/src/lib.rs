//! The Gridweave simulation engine.

mod model;

pub use model::{
    Cores, Discipline, Fault, FaultKind, Job, JobId, JobSpec, LockId, Network, ServiceId, Site,
    SiteId, Span, SpanError, Time, UserId, World, WorldBuilder, WorldError,
};
