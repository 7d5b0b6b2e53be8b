//! Spreading requests over the quorums so that the busiest node has the least to do.

use std::collections::BTreeMap;

use microlp::{ComparisonOp, OptimizationDirection, Problem, Solution, SolveOutcome};

use crate::circuit::Gate;
use crate::diagram::Diagram;
use crate::error::within;
use crate::{Coterie, Error, Nodes};

const MAX_NODES: usize = 128;
const MAX_ROUNDS: usize = 2000;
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

/// Finds the least total price of the nodes at which every quorum costs 1 or more. The dual of that
/// packs as much weight of quorums as it can with at most 1 on each node, which is 1 / load.
fn pack_quorums(diagram: &Diagram) -> Result<Strategy, Error> {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let prices: Vec<_> =
        diagram.nodes().iter().map(|_| problem.add_var(1.0, (0.0, f64::INFINITY))).collect();
    let mut solution = solved(problem.solve().map_err(failure)?)?;
    let mut rows = Vec::new();
    loop {
        let values: Vec<f64> =
            prices.iter().map(|&price| solution.var_value(price).max(0.0)).collect();
        let (cost, quorum) = diagram.cheapest(|level| values[level]);
        if cost >= 1.0 - TOLERANCE {
            break;
        }
        within(rows.len() + 1, MAX_ROUNDS, "quorums in a linear program")?;
        let members = diagram.nodes().iter().zip(&prices).filter(|(node, _)| quorum.contains(node));
        let sum = members.map(|(_, &price)| (price, 1.0));
        let (outcome, row) =
            solution.add_constraint(sum, ComparisonOp::Ge, 1.0).map_err(failure)?;
        solution = solved(outcome)?;
        rows.push((quorum, row));
    }
    let weights = rows.into_iter().map(|(quorum, row)| (quorum, solution.dual(row).unwrap_or(0.0)));
    Ok(Strategy::in_proportion(weights.collect()))
}

fn solved(outcome: SolveOutcome) -> Result<Solution, Error> {
    outcome.into_solution().map_err(|_| Error::Solver("it was interrupted".into()))
}

fn failure(cause: microlp::Error) -> Error {
    Error::Solver(cause.to_string())
}
