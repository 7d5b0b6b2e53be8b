//! All sites' instances of a policy behind one object, and the ways to combine several of one role.

mod chained;
mod layer;
mod mixed;
mod wrapping;

pub(crate) use chained::Chained;
pub(crate) use layer::{DiscoveryLayer, Layer, LinkInterest, Notice, Question, SchedulerLayer};
pub(crate) use mixed::Mixed;
pub(crate) use wrapping::Wrapping;
