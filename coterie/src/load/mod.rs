//! Spreading requests over the quorums so that the busiest node has the least to do.

mod simplex;
mod strategy;

use self::simplex::pack_quorums;
pub use self::strategy::Strategy;
use crate::circuit::Gate;
use crate::diagram::Diagram;
use crate::error::within;
use crate::{Coterie, Error};

const MAX_NODES: usize = 128;
/// A plain majority's strategy has one quorum for each node, so its size is quadratic.
const MAX_RING: usize = 4096;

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
