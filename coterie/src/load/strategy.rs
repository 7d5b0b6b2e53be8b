//! A probability for each quorum, and the load that it gives.

use std::collections::BTreeMap;

use crate::Nodes;

/// How often to use each quorum.
#[derive(Debug, Clone, PartialEq)]
pub struct Strategy {
    quorums: Vec<(Nodes, f64)>,
}

impl Strategy {
    /// The quorums that it uses, each with its probability.
    pub fn quorums(&self) -> &[(Nodes, f64)] {
        &self.quorums
    }

    /// The share of all requests that reaches the busiest node.
    pub fn load(&self) -> f64 {
        let mut loads = BTreeMap::new();
        for (quorum, probability) in &self.quorums {
            quorum.iter().for_each(|node| *loads.entry(node).or_insert(0.0) += probability);
        }
        loads.into_values().fold(0.0, f64::max)
    }

    pub(super) fn in_proportion(mut quorums: Vec<(Nodes, f64)>) -> Self {
        quorums.retain(|&(_, weight)| weight > 1e-12);
        quorums.sort_by(|a, b| a.0.cmp(&b.0));
        let total: f64 = quorums.iter().map(|&(_, weight)| weight).sum();
        quorums.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { quorums }
    }
}
