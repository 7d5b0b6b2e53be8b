//! Other sites' work at a site: its way in under the terms, copies and pilots.
//!
//! A copy or a pilot stands in a queue under the id of a job that is not there. A site has at most one
//! thing under an id, and its queue takes that for the job.

mod admission;
mod copies;
mod pilots;
mod transfers;

pub(crate) use admission::{Admission, Entrant};
pub(crate) use copies::{Copies, Note, Says};
pub(crate) use pilots::Pilots;
pub use pilots::{Lease, PilotCount};
