//! Which process needs which resources.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::require;
use crate::{Error, Nodes};

/// A resource allocation graph. Processes are numbered from 0, and a resource is any number.
///
/// Each process runs on a node, and the nodes whose processes use a resource are its arbiters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResourceGraph {
    /// Each process's resources, in order.
    resources: Vec<Vec<usize>>,
    users: BTreeMap<usize, Nodes>,
    /// Only the resources that have more than one.
    seats: BTreeMap<usize, usize>,
}

impl ResourceGraph {
    /// One process for each list of resources. Process `i` is node `i`, as in Jiang's paper.
    pub fn new(processes: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        Self::on_nodes(processes.into_iter().enumerate())
    }

    /// One process for each (node, resources), so that a node may run several kinds of job.
    pub fn on_nodes(
        processes: impl IntoIterator<Item = (usize, impl IntoIterator<Item = usize>)>,
    ) -> Self {
        let mut graph =
            Self { resources: Vec::new(), users: BTreeMap::new(), seats: BTreeMap::new() };
        for (node, resources) in processes {
            let resources = BTreeSet::from_iter(resources);
            for &resource in &resources {
                graph.users.entry(resource).or_default().insert(node);
            }
            graph.resources.push(resources.into_iter().collect());
        }
        graph
    }

    /// The graph of a conflict graph: the two ends of edge `j` share resource `j`.
    pub fn from_conflicts(
        processes: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        let mut resources = vec![Vec::new(); processes];
        for (resource, (a, b)) in edges.into_iter().enumerate() {
            require(a != b && a.max(b) < processes, || {
                format!("the edge ({a}, {b}) must join two different processes below {processes}")
            })?;
            resources[a].push(resource);
            resources[b].push(resource);
        }
        Ok(Self::new(resources))
    }

    /// Lets that many requests hold `resource` at once, as with a license. The default is one.
    ///
    /// Seats change no quorum, so a resource is as available with many as with one.
    pub fn with_seats(mut self, resource: usize, seats: usize) -> Result<Self, Error> {
        require(self.users.contains_key(&resource), || {
            format!("no process uses resource {resource}")
        })?;
        require(seats > 0, || format!("resource {resource} must have at least 1 seat, not 0"))?;
        if seats == 1 {
            self.seats.remove(&resource);
        } else {
            self.seats.insert(resource, seats);
        }
        Ok(self)
    }

    /// How many requests may hold `resource` at once.
    pub fn seats(&self, resource: usize) -> usize {
        self.seats.get(&resource).copied().unwrap_or(1)
    }

    /// Whether any resource has more than one seat.
    pub(crate) fn has_seats(&self) -> bool {
        !self.seats.is_empty()
    }

    /// How many processes there are.
    pub fn processes(&self) -> usize {
        self.resources.len()
    }

    /// The resources of a process, in order (Jiang's Rᵢ). One that is not in the graph has none.
    pub fn resources_of(&self, process: usize) -> &[usize] {
        self.resources.get(process).map_or(&[], Vec::as_slice)
    }

    /// Each resource, in order, with the nodes that use it (Jiang's Pⱼ).
    pub fn users(&self) -> &BTreeMap<usize, Nodes> {
        &self.users
    }
}
