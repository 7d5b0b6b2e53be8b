//! A site's nodes, and which of them a job gets. A site without nodes is one node that has all its cores.

pub(super) mod selection;
mod state;

pub(super) use state::{Demand, Holding, Nodes, RunningPart, common, have_in_common, node_set};
