//! What lies between the sites: links and their outages, counted messages, and the directory.

mod directory;
mod knowledge;
mod link_order;
mod links;
mod outages;
mod trace;

pub(crate) use directory::Publications;
pub use directory::{Directory, Listing};
pub(crate) use knowledge::{Knowledge, Trespass};
pub(crate) use links::Links;
pub(crate) use outages::{Change, Outages, Phase};
pub(crate) use trace::Trace;
pub use trace::{TraceEvent, TraceKind};
