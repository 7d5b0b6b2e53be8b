//! The few pairs that matter near given multipliers.
//!
//! A computer works for its best bidder, so nearly all pairs are irrelevant to a small step of the
//! dual. Climbing on a shortlist is what makes large markets quick. The bound that is reported is
//! always taken over every pair.

use super::bound::{best_scores, dual_value, roots};
use crate::Market;
use crate::allocation::Row;

/// How many bidders a computer keeps, and how many times its share of computers a server keeps.
const DEPTH: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(super) struct Bidder {
    pub(super) server: usize,
    /// √c.
    pub(super) root_weight: f64,
}

pub(super) struct Shortlist {
    bidders: Vec<Bidder>,
    /// Computer i's bidders are `starts[i]..starts[i + 1]`.
    starts: Vec<usize>,
    root_rates: Vec<f64>,
}

impl Shortlist {
    /// Each computer's best bidders, each server's nearest misses, and the pairs of `kept`.
    pub(super) fn new(market: &Market, multipliers: &[f64], kept: [&[Row]; 2]) -> Self {
        let root_rates = roots(market.rates());
        let best = best_scores(market, multipliers);
        let mut leaders = vec![[(f64::NEG_INFINITY, 0); DEPTH]; market.computers()];
        let mut cutoffs = vec![f64::NEG_INFINITY; market.computers()];
        let mut columns = vec![Vec::new(); market.computers()];
        let mut scores = vec![0.0; market.computers()];
        let mut nearest = Nearest::default();
        let computers_per_load = market.computers() as f64 / market.total_arrivals();

        for (server, root) in roots(multipliers).into_iter().enumerate() {
            let weights = market.weights(server).zip(&root_rates);
            for (score, (weight, rate)) in scores.iter_mut().zip(weights) {
                *score = root * rate - weight.sqrt();
            }
            let share = market.arrivals()[server] * computers_per_load;
            nearest.reset(DEPTH + (2.0 * share) as usize);
            for (computer, &score) in scores.iter().enumerate() {
                if score > cutoffs[computer] {
                    let top = &mut leaders[computer];
                    top[DEPTH - 1] = (score, server);
                    top.sort_by(|a, b| b.0.total_cmp(&a.0));
                    cutoffs[computer] = top[DEPTH - 1].0;
                }
                // How far √λ must rise for this server to win the computer, times √μ.
                let deficit = best[computer].max(0.0) - score;
                if deficit < nearest.cutoff * root_rates[computer] {
                    nearest.push(deficit / root_rates[computer], computer);
                }
            }
            nearest.trim();
            let used = kept.iter().flat_map(|rows| &rows[server]).map(|&(computer, _)| computer);
            for computer in nearest.entries.iter().map(|&(_, computer)| computer).chain(used) {
                columns[computer].push(server);
            }
        }

        let mut shortlist = Self { bidders: Vec::new(), starts: vec![0], root_rates };
        for (computer, (mut column, top)) in columns.into_iter().zip(leaders).enumerate() {
            column.extend(top.iter().filter(|leader| leader.0.is_finite()).map(|leader| leader.1));
            column.sort_unstable();
            column.dedup();
            let bidder =
                |server| Bidder { server, root_weight: market.weight(server, computer).sqrt() };
            shortlist.bidders.extend(column.into_iter().map(bidder));
            shortlist.starts.push(shortlist.bidders.len());
        }
        shortlist
    }

    /// For each computer, √μ and its bidders.
    pub(super) fn computers(&self) -> impl Iterator<Item = (f64, &[Bidder])> {
        let columns = self.starts.windows(2).map(|range| &self.bidders[range[0]..range[1]]);
        self.root_rates.iter().copied().zip(columns)
    }

    /// What the bound would be if no other pair existed.
    pub(super) fn bound(&self, market: &Market, multipliers: &[f64]) -> f64 {
        let roots = roots(multipliers);
        let best = |(rate, bidders): (f64, &[Bidder])| {
            bidders.iter().map(|b| roots[b.server] * rate - b.root_weight).fold(0.0, f64::max)
        };
        dual_value(market, multipliers, &self.computers().map(best).collect::<Vec<_>>())
    }
}

/// The `wanted` smallest keys of a stream.
#[derive(Default)]
struct Nearest {
    entries: Vec<(f64, usize)>,
    wanted: usize,
    /// No key at or above this can be among them.
    cutoff: f64,
}

impl Nearest {
    fn reset(&mut self, wanted: usize) {
        self.entries.clear();
        self.wanted = wanted;
        self.cutoff = f64::INFINITY;
    }

    fn push(&mut self, key: f64, computer: usize) {
        self.entries.push((key, computer));
        if self.entries.len() >= 2 * self.wanted {
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.entries.len() > self.wanted {
            self.entries.sort_by(|a, b| a.0.total_cmp(&b.0));
            self.cutoff = self.entries[self.wanted].0;
            self.entries.truncate(self.wanted);
        }
    }
}
