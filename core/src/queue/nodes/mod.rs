//! A site's nodes, and which of them a job gets. A site without nodes is one node that has all its cores.

mod demand;
pub(super) mod selection;
mod sets;
mod state;

pub(super) use demand::{Constraints, Demand, Holding, NodeCounts, total};
pub(super) use sets::{common, have_in_common, node_set};
pub(super) use state::{Nodes, RunningPart};
