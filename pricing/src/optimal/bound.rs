//! The lower bound.
//!
//! Pay server j the amount λⱼ for each unit of load that it places, and drop the rule that it
//! must place φⱼ. Computers then no longer interact. At a given load, a computer's profit is
//! linear in its mix of servers, so it does best to serve only one; its best load for server j
//! earns (√(λⱼμ) − √c)₊². Every feasible split is paid Σ λⱼφⱼ and earns at most the sum of those
//! profits, so it costs at least the difference.

use crate::Market;
use crate::water_filling::{Vessel, pour};

/// A bound on Φ·D, valid for any multipliers that are not negative.
pub(super) fn lower_bound(market: &Market, multipliers: &[f64]) -> f64 {
    dual_value(market, multipliers, &best_scores(market, multipliers))
}

/// Σ λφ − Σ score₊², less more than rounding can have added.
pub(super) fn dual_value(market: &Market, multipliers: &[f64], scores: &[f64]) -> f64 {
    let paid: f64 = multipliers.iter().zip(market.arrivals()).map(|(l, phi)| l * phi).sum();
    let profit: f64 = scores.iter().map(|score| score.max(0.0) * score.max(0.0)).sum();
    let operations = (market.servers() + market.computers() + 16) as f64;
    let value = paid - profit - operations * f64::EPSILON * (paid + profit);
    if value.is_finite() { value } else { f64::NEG_INFINITY }
}

/// Per computer, the largest √(λⱼμ) − √c of any server.
pub(super) fn best_scores(market: &Market, multipliers: &[f64]) -> Vec<f64> {
    let root_rates = roots(market.rates());
    let mut best = vec![f64::NEG_INFINITY; market.computers()];
    for (server, root) in roots(multipliers).into_iter().enumerate() {
        for ((best, weight), rate) in best.iter_mut().zip(market.weights(server)).zip(&root_rates) {
            let score = root * rate - weight.sqrt();
            *best = if score > *best { score } else { *best };
        }
    }
    best
}

pub(super) fn roots(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.sqrt()).collect()
}

/// The best multipliers that are all equal: the marginal cost of one server that has all the
/// load and every computer's lowest price.
pub(super) fn common_multipliers(market: &Market) -> Vec<f64> {
    // With nothing paid, a score is minus the root of a weight.
    let scores = best_scores(market, &vec![0.0; market.servers()]);
    let computers = scores.iter().zip(market.rates()).enumerate();
    let mut vessels: Vec<_> = computers
        .filter(|(_, (score, _))| score.is_finite())
        .map(|(computer, (score, &rate))| Vessel::new(computer, rate, score * score * rate))
        .collect();
    let threshold = pour(&mut vessels, market.total_arrivals()).unwrap_or(1.0);
    vec![1.0 / (threshold * threshold); market.servers()]
}
