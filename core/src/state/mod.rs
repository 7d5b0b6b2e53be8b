//! What changes during a run, in parts that each own their fields. No part knows of policies.

pub(crate) mod agenda;
mod chance;
pub(crate) mod copies;
mod deferred;
pub(crate) mod directory;
mod ends;
pub(crate) mod gates;
pub(crate) mod guests;
pub(crate) mod hearsay;
pub(crate) mod jobs;
mod link_order;
mod links;
pub(crate) mod locks;
mod offers;
mod pages;
pub(crate) mod pilots;
mod placement;
mod query;
pub(crate) mod searches;
pub(crate) mod sites;
pub(crate) mod steps;
pub(crate) mod story;
pub(crate) mod timeline;
pub(crate) mod trace;
pub(crate) mod transfers;
mod wheel;
mod whole;

pub use directory::{Directory, Listing};
pub use offers::{Reply, Verdict};
pub use placement::Placement;
pub use query::{Candidate, Query};
pub use story::StoryLine;
pub use trace::{TraceEvent, TraceKind};
pub(crate) use whole::State;
