//! The dual, made differentiable.
//!
//! In place of going to its best bidder, a computer divides its time into shares y ≥ 0, Σy ≤ 1,
//! to maximize Σ y·profit − τ/2·Σ y². Unlike a softmax this needs no exponential, and it gives
//! distant bidders exactly nothing, so the split that it implies is sparse.

use super::bound::roots;
use super::lbfgs;
use super::shortlist::{Bidder, Shortlist};
use crate::Market;
use crate::allocation::Row;

const MAX_STEPS: usize = 150;

pub(super) struct Smoothed<'a> {
    market: &'a Market,
    shortlist: &'a Shortlist,
    /// Per computer, τ.
    temperatures: Vec<f64>,
    smoothing: f64,
    /// What the computers cost together, at the multipliers given to [`Self::new`].
    total_cost: f64,
    bids: Vec<Bid>,
}

#[derive(Clone, Copy)]
struct Bid {
    server: usize,
    score: f64,
    profit: f64,
}

/// A part of a computer's time that goes to one server.
struct Share {
    server: usize,
    computer: usize,
    time: f64,
    /// λ times the load that the server would put on the whole computer.
    revenue: f64,
    temperature: f64,
}

impl<'a> Smoothed<'a> {
    /// τ is `smoothing` times what the computer costs at `multipliers`.
    pub(super) fn new(
        market: &'a Market,
        shortlist: &'a Shortlist,
        multipliers: &[f64],
        smoothing: f64,
    ) -> Self {
        let roots = roots(multipliers);
        let mut total_cost = 0.0;
        let temperature = |(rate, bidders): (f64, &[Bidder])| {
            let scores = bidders.iter().map(|b| (roots[b.server] * rate - b.root_weight, b));
            scores.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(score, leader)| {
                total_cost += leader.root_weight * score.max(0.0);
                // The floor keeps an idle computer smooth when it comes into use.
                smoothing * leader.root_weight * score.max(0.01 * leader.root_weight)
            })
        };
        let temperatures = shortlist.computers().map(temperature).collect();
        Self { market, shortlist, temperatures, smoothing, total_cost, bids: Vec::new() }
    }

    /// Visits every share, and returns the computers' smoothed profit.
    fn auction(&mut self, multipliers: &[f64], mut visit: impl FnMut(Share)) -> f64 {
        let roots = roots(multipliers);
        let mut total = 0.0;
        let computers = self.shortlist.computers().zip(&self.temperatures);
        for (computer, ((rate, bidders), &temperature)) in computers.enumerate() {
            let score = |bidder: &Bidder| roots[bidder.server] * rate - bidder.root_weight;
            let best = bidders.iter().map(score).fold(0.0, |a, b| if b > a { b } else { a });
            // A share is (profit − level) / τ, and the leader's is at most 1.
            let mut level = (best * best - temperature).max(0.0);
            self.bids.clear();
            for bidder in bidders {
                let score = score(bidder);
                if score > 0.0 && score * score > level {
                    self.bids.push(Bid { server: bidder.server, score, profit: score * score });
                }
            }
            while self.bids.len() > 1 {
                let count = self.bids.len();
                let sum: f64 = self.bids.iter().map(|bid| bid.profit).sum();
                level = level.max((sum - temperature) / count as f64);
                self.bids.retain(|bid| bid.profit > level);
                if self.bids.len() == count {
                    break;
                }
            }
            total += level;
            for &Bid { server, score, profit } in &self.bids {
                let time = (profit - level) / temperature;
                total += 0.5 * time * (profit - level);
                let revenue = score * roots[server] * rate;
                visit(Share { server, computer, time, revenue, temperature });
            }
        }
        total
    }

    /// The loads that the shares stand for. They sum to φ only at the exact maximum.
    pub(super) fn flows(&mut self, multipliers: &[f64]) -> Vec<Row> {
        let mut rows = vec![Row::new(); multipliers.len()];
        self.auction(multipliers, |share| {
            let flow = share.time * share.revenue / multipliers[share.server];
            rows[share.server].push((share.computer, flow));
        });
        rows
    }

    /// Climbs from `start`. The variables are ln λ, scaled to about equal curvature, and last a shift
    /// of them all. That shift changes no computer's ranking of its bidders, so the dual is far
    /// flatter along it, and without a scale of its own the climb stalls.
    pub(super) fn maximize(&mut self, start: &[f64]) -> Vec<f64> {
        let arrivals = self.market.arrivals();
        let mut curvature = vec![0.0; start.len()];
        self.auction(start, |share| {
            curvature[share.server] += share.revenue * share.revenue / share.temperature;
        });
        let (sum, count) = (curvature.iter().sum::<f64>(), start.len() as f64);
        let scale = |((&own, lambda), arrival): ((&f64, &f64), &f64)| {
            let typical: f64 = if own > 0.0 { own } else { sum / count };
            1.0 / typical.max(lambda * arrival).sqrt()
        };
        let scales: Vec<f64> = curvature.iter().zip(start).zip(arrivals).map(scale).collect();
        let shift = start.len();
        let shift_scale = if self.total_cost > 0.0 { (2.0 / self.total_cost).sqrt() } else { 0.0 };
        let multipliers_at = |point: &[f64]| -> Vec<f64> {
            let moves = point.iter().zip(&scales).zip(start);
            moves
                .map(|((x, scale), lambda)| {
                    lambda * libm::exp(x * scale + point[shift] * shift_scale)
                })
                .collect()
        };
        let negligible = 1e-4 * self.smoothing * self.total_cost;
        let negated_dual = |point: &[f64], gradient: &mut [f64]| {
            let multipliers = multipliers_at(point);
            gradient.fill(0.0);
            let mut value = self.auction(&multipliers, |share| {
                gradient[share.server] += share.time * share.revenue;
            });
            let mut along_shift = 0.0;
            for (server, slope) in gradient[..shift].iter_mut().enumerate() {
                let paid = multipliers[server] * arrivals[server];
                value -= paid;
                along_shift += *slope - paid;
                *slope = (*slope - paid) * scales[server];
            }
            gradient[shift] = along_shift * shift_scale;
            value
        };
        multipliers_at(&lbfgs::minimize(shift + 1, MAX_STEPS, negligible, negated_dual))
    }
}
