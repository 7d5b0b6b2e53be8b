//! A split of the load, and what it costs under the M/M/1 model.

use crate::error::length;
use crate::{Error, Market};

/// `(computer, amount)` for the computers that one server uses, in order of computer.
pub(crate) type Row = Vec<(usize, f64)>;

/// A feasible split of every server's jobs, with its costs.
///
/// Equations are those of Sonkusale and Tiwari (2009).
#[derive(Debug, Clone, PartialEq)]
pub struct Allocation {
    shares: Vec<Row>,
    loads: Vec<f64>,
    response_times: Vec<f64>,
    server_costs: Vec<f64>,
    cost: f64,
    mean_response_time: f64,
}

impl Allocation {
    /// Every answer of the crate passes through here, so none can overload a computer.
    pub(crate) fn new(market: &Market, shares: Vec<Row>) -> Result<Self, Error> {
        let mut loads = vec![0.0; market.computers()];
        for (row, arrival) in shares.iter().zip(market.arrivals()) {
            for &(computer, fraction) in row {
                loads[computer] += fraction * arrival;
            }
        }
        let mut response_times = Vec::with_capacity(loads.len());
        for (computer, (&load, &rate)) in loads.iter().zip(market.rates()).enumerate() {
            if load >= rate && load > 0.0 {
                let entry = format!("the load on computer {computer}");
                return Err(Error::range(entry, load, format!("below its rate, {rate}")));
            }
            response_times.push(1.0 / (rate - load).abs());
        }
        let server_cost = |(server, row): (usize, &Row)| -> f64 {
            let cost =
                |&(i, part): &(usize, f64)| market.weight(server, i) * part * response_times[i];
            row.iter().map(cost).fold(0.0, |sum, cost| sum + cost)
        };
        let server_costs: Vec<f64> = shares.iter().enumerate().map(server_cost).collect();
        let mean = |weights: &[f64], values: &[f64]| {
            let terms = weights.iter().zip(values).filter(|(weight, _)| **weight > 0.0);
            let sum = terms.fold(0.0, |sum, (weight, value)| sum + weight * value);
            if sum == 0.0 { 0.0 } else { sum / market.total_arrivals() }
        };
        let cost = mean(market.arrivals(), &server_costs);
        let mean_response_time = mean(&loads, &response_times);
        let is_free = cost == 0.0 && market.has_zeros();
        if !((cost.is_normal() || is_free) && mean_response_time.is_finite()) {
            return Err(Error::Precision);
        }
        Ok(Self { shares, loads, response_times, server_costs, cost, mean_response_time })
    }

    /// The expected cost of a job, over the whole system (D, equations 2.3 and 2.4).
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The expected cost of a job of each server (Dⱼ, equation 2.2).
    pub fn server_costs(&self) -> &[f64] {
        &self.server_costs
    }

    /// The expected response time at each computer (Fᵢ, equation 2.1).
    pub fn response_times(&self) -> &[f64] {
        &self.response_times
    }

    /// The expected response time of a job, over the whole system.
    pub fn mean_response_time(&self) -> f64 {
        self.mean_response_time
    }

    /// The rate at which jobs reach each computer.
    pub fn loads(&self) -> &[f64] {
        &self.loads
    }

    /// For each server, `(computer, fraction)` for the computers that it uses, in their order.
    pub fn shares(&self) -> &[Vec<(usize, f64)>] {
        &self.shares
    }

    /// The whole matrix of fractions (s), one row per server. [`Self::shares`] omits the zeros.
    pub fn fractions(&self) -> Vec<Vec<f64>> {
        let dense = |row: &Row| {
            let mut fractions = vec![0.0; self.loads.len()];
            for &(computer, fraction) in row {
                fractions[computer] = fraction;
            }
            fractions
        };
        self.shares.iter().map(dense).collect()
    }
}

impl Market {
    /// The costs of any split, given as one row of fractions per server. The row of a server with no
    /// arrivals may be all zeros.
    ///
    /// # Errors
    ///
    /// A split that breaks equations 2.5 to 2.7, or uses a pair that has no deal.
    pub fn evaluate(&self, fractions: &[impl AsRef<[f64]>]) -> Result<Allocation, Error> {
        length(fractions.len(), self.servers(), "server", || "fractions".into())?;
        let mut rows = Vec::new();
        for (server, row) in fractions.iter().map(AsRef::as_ref).enumerate() {
            length(row.len(), self.computers(), "computer", || format!("fractions[{server}]"))?;
            for (computer, &fraction) in row.iter().enumerate() {
                let entry = || format!("fractions[{server}][{computer}]");
                if !(0.0..=1.0).contains(&fraction) {
                    return Err(Error::range(entry(), fraction, "from 0 to 1"));
                }
                if fraction > 0.0 && self.price(server, computer).is_none() {
                    return Err(Error::range(entry(), fraction, "0, as the pair has no price"));
                }
            }
            let sum: f64 = row.iter().sum();
            if (sum - 1.0).abs() > 1e-9 && (sum > 0.0 || self.arrivals()[server] > 0.0) {
                return Err(Error::range(format!("the sum of fractions[{server}]"), sum, "1"));
            }
            rows.push(row.iter().copied().enumerate().filter(|&(_, part)| part > 0.0).collect());
        }
        Allocation::new(self, rows)
    }
}
