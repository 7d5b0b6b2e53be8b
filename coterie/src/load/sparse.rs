//! The linear program of the least load, solved by microlp.

use microlp::{ComparisonOp, OptimizationDirection, Problem, Solution, SolveOutcome};

use super::{Strategy, TOLERANCE};
use crate::Error;
use crate::diagram::Diagram;
use crate::error::within;

const MAX_ROUNDS: usize = 2000;

/// Finds the least total price of the nodes at which every quorum costs 1 or more. The dual of that
/// packs as much weight of quorums as it can with at most 1 on each node, which is 1 / load.
pub(super) fn pack_quorums(diagram: &Diagram) -> Result<Strategy, Error> {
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
