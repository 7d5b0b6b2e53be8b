//! How a job finds its site: a scheduler's decisions, Discovery's searches, probes and offers.

mod broker;
mod offers;
mod placement;
mod probes;
mod query;
mod searches;

pub(crate) use broker::Broker;
pub use offers::{Reply, Verdict};
pub use placement::Placement;
pub use query::{Candidate, Query};
pub(crate) use searches::{Due, Searches};
