//! Markets with zeros, which are solved through a market that has none.
//!
//! A computer of rate 0 and a server with no arrivals are left out. A free computer has no best load:
//! more is always cheaper, and at its full rate no job ever ends. So a price of 0 counts as a very
//! small one while the split is chosen. Costs are those of the true prices.

use crate::allocation::Row;
use crate::{Allocation, Error, Market};

/// What a price of 0 counts as, in units of the lowest other one.
const NOMINAL: f64 = 1e-4;

/// The part of a market that has work to split.
pub(crate) struct Reduced<'a> {
    whole: &'a Market,
    /// The number in the whole market of each server that is kept.
    pub(crate) servers: Vec<usize>,
    pub(crate) computers: Vec<usize>,
    nominal_weight: f64,
}

impl<'a> Reduced<'a> {
    pub(crate) fn new(whole: &'a Market) -> Self {
        let kept = |values: &[f64]| (0..values.len()).filter(|&at| values[at] > 0.0).collect();
        let weights = (0..whole.servers()).flat_map(|server| whole.weights(server));
        let lowest = weights.filter(|weight| *weight > 0.0 && weight.is_finite()).reduce(f64::min);
        Self {
            whole,
            servers: kept(whole.arrivals()),
            computers: kept(whole.rates()),
            nominal_weight: lowest.map_or(1.0, |lowest| NOMINAL * lowest),
        }
    }

    /// Applies `solve` to the market without zeros. Gives None if no server has any jobs.
    pub(crate) fn solve<T>(
        &self,
        solve: impl FnOnce(&Market) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        if self.servers.is_empty() {
            return Ok(None);
        }
        let whole = self.whole;
        let pick = |values: &[f64], kept: &[usize]| -> Vec<f64> {
            kept.iter().map(|&at| values[at]).collect()
        };
        let row = |&server: &usize| self.computers.iter().map(move |&i| self.price(server, i));
        let (rates, k) = (pick(whole.rates(), &self.computers), pick(whole.k(), &self.computers));
        let arrivals = pick(whole.arrivals(), &self.servers);
        let market = Market::new(rates, arrivals, self.servers.iter().map(row))?.with_k(k)?;
        solve(&market).map(Some).map_err(|error| match error {
            Error::Stranded { server } => Error::Stranded { server: self.servers[server] },
            Error::TooFewDeals { servers, load, capacity } => {
                let servers = servers.into_iter().map(|server| self.servers[server]).collect();
                Error::TooFewDeals { servers, load, capacity }
            }
            other => other,
        })
    }

    fn price(&self, server: usize, computer: usize) -> Option<f64> {
        let nominal = (self.nominal_weight / self.whole.k()[computer]).max(f64::MIN_POSITIVE);
        self.whole.price(server, computer).map(|price| if price == 0.0 { nominal } else { price })
    }

    /// The split of the whole market. A server with no jobs is given the computer on which its first
    /// would cost least, or none if it can use none.
    pub(crate) fn widen(&self, found: Option<&Allocation>) -> Result<Allocation, Error> {
        let mut rows = vec![Row::new(); self.whole.servers()];
        let mut slack = self.whole.rates().to_vec();
        if let Some(found) = found {
            for (&server, row) in self.servers.iter().zip(found.shares()) {
                rows[server] = row.iter().map(|&(i, part)| (self.computers[i], part)).collect();
            }
            self.computers.iter().zip(found.loads()).for_each(|(&i, load)| slack[i] -= load);
        }
        for (server, row) in rows.iter_mut().enumerate().filter(|(_, row)| row.is_empty()) {
            let cost =
                |&i: &usize| Some((i, self.whole.k()[i] * self.price(server, i)? / slack[i]));
            let best = self.computers.iter().filter_map(cost).min_by(|a, b| a.1.total_cmp(&b.1));
            row.extend(best.map(|(computer, _)| (computer, 1.0)));
        }
        Allocation::new(self.whole, rows)
    }
}

/// Applies to any market a scheme that needs every number to be positive.
pub(crate) fn allowing_zeros(
    market: &Market,
    scheme: impl FnOnce(&Market) -> Result<Allocation, Error>,
) -> Result<Allocation, Error> {
    if !market.has_zeros() {
        return scheme(market);
    }
    let reduced = Reduced::new(market);
    reduced.widen(reduced.solve(scheme)?.as_ref())
}
