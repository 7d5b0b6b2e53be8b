//! Spreading requests over the quorums so that the busiest node has the least to do.

#[cfg(any(test, not(feature = "solver")))]
mod dense;
#[cfg(feature = "solver")]
mod sparse;

use std::collections::BTreeMap;

#[cfg(not(feature = "solver"))]
use self::dense::pack_quorums;
#[cfg(feature = "solver")]
use self::sparse::pack_quorums;
use crate::circuit::Gate;
use crate::diagram::Diagram;
use crate::error::within;
use crate::{Coterie, Error, Nodes};

const MAX_NODES: usize = 128;
/// A plain majority's strategy has one quorum for each node, so its size is quadratic.
const MAX_RING: usize = 4096;
/// Above the solver's own tolerance, so that a quorum it has seen is never added again.
const TOLERANCE: f64 = 2e-7;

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

    fn in_proportion(mut quorums: Vec<(Nodes, f64)>) -> Self {
        quorums.retain(|&(_, weight)| weight > 1e-12);
        quorums.sort_by(|a, b| a.0.cmp(&b.0));
        let total: f64 = quorums.iter().map(|&(_, weight)| weight).sum();
        quorums.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { quorums }
    }
}

impl Coterie {
    /// The strategy with the least [load](Strategy::load), to within 10⁻⁶.
    ///
    /// The quorums are never listed: a linear program asks only for those that improve on what it
    /// has. It takes up to 128 nodes, or 4,096 if they have one vote each.
    pub fn optimal_strategy(&self) -> Result<Strategy, Error> {
        let nodes: Vec<usize> = self.circuit.nodes().collect();
        if let [Gate::Vote { need, inputs }] = &self.circuit.gates()[nodes.len()..]
            && inputs.len() == nodes.len()
            && inputs.iter().all(|&(_, votes)| votes == 1)
        {
            // Windows on a ring load all nodes alike, and no quorum is smaller than they are.
            within(nodes.len(), MAX_RING, "nodes in a strategy")?;
            let window = |first| nodes.iter().copied().cycle().skip(first).take(*need as usize);
            let count = if *need as usize == nodes.len() { 1 } else { nodes.len() };
            let windows = (0..count).map(|first| (window(first).collect(), 1.0));
            return Ok(Strategy::in_proportion(windows.collect()));
        }
        within(nodes.len(), MAX_NODES, "nodes in a linear program")?;
        pack_quorums(&Diagram::of(&self.circuit)?)
    }
}
