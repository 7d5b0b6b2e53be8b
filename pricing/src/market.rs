//! The problem: servers with jobs, computers with capacity, and the prices between them.

use crate::Error;
use crate::error::{length, none_negative, not_negative, positive};

/// Servers that each split a Poisson stream of jobs among M/M/1 computers, at agreed prices.
///
/// This is the system of Sonkusale and Tiwari (2009), sections 2.2 and 2.3.
#[derive(Debug, Clone, PartialEq)]
pub struct Market {
    rates: Vec<f64>,
    arrivals: Vec<f64>,
    k: Vec<f64>,
    /// One row per server. A pair with no deal is infinite, which no scheme ever finds worthwhile.
    prices: Vec<f64>,
    has_zeros: bool,
}

impl Market {
    /// A market from each computer's processing rate (μ), each server's arrival rate (φ), and one
    /// row of prices (p) per server.
    ///
    /// A price is an `f64` or an `Option<f64>`. `None` is a pair that did not agree, which is
    /// never used.
    ///
    /// Any of these numbers may be 0. A computer of rate 0 gets no jobs, and its response time is
    /// infinite. A server with no arrivals is given the computer on which its first job would cost
    /// least. While a split is chosen, a price of 0 counts as 10⁻⁴ of the lowest other price, so a
    /// free computer is filled nearly, but never quite, to its rate.
    ///
    /// # Errors
    ///
    /// A number that is negative or not finite, a ragged matrix, or a load at or above capacity.
    pub fn new<P: Into<Option<f64>>>(
        rates: impl Into<Vec<f64>>,
        arrivals: impl Into<Vec<f64>>,
        prices: impl IntoIterator<Item = impl IntoIterator<Item = P>>,
    ) -> Result<Self, Error> {
        let (rates, arrivals) = (rates.into(), arrivals.into());
        none_negative(&rates, "rates")?;
        none_negative(&arrivals, "arrivals")?;
        let mut matrix = Vec::new();
        let mut rows = 0;
        for row in prices {
            let start = matrix.len();
            for (computer, price) in row.into_iter().enumerate() {
                matrix.push(match price.into() {
                    Some(price) => not_negative(price, || format!("prices[{rows}][{computer}]"))?,
                    None => f64::INFINITY,
                });
            }
            length(matrix.len() - start, rates.len(), "computer", || format!("prices[{rows}]"))?;
            rows += 1;
        }
        length(rows, arrivals.len(), "server", || "prices".into())?;
        let capacity = not_negative(rates.iter().sum(), || "the sum of the rates".into())?;
        let load = arrivals.iter().sum();
        if load >= capacity {
            return Err(Error::Overloaded { load, capacity });
        }
        let has_zeros = [&rates, &arrivals, &matrix].iter().any(|values| values.contains(&0.0));
        Ok(Self { k: vec![1.0; rates.len()], rates, arrivals, prices: matrix, has_zeros })
    }

    /// Sets the resources that each computer consumes per unit of time (k). The default is 1.
    ///
    /// # Errors
    ///
    /// A number that is not positive and finite, or a list of the wrong length.
    pub fn with_k(mut self, k: impl Into<Vec<f64>>) -> Result<Self, Error> {
        self.k = k.into();
        length(self.k.len(), self.computers(), "computer", || "k".into())?;
        for (computer, &k) in self.k.iter().enumerate() {
            positive(k, || format!("k[{computer}]"))?;
        }
        Ok(self)
    }

    /// The number of servers (m).
    pub fn servers(&self) -> usize {
        self.arrivals.len()
    }

    /// The number of computers (n).
    pub fn computers(&self) -> usize {
        self.rates.len()
    }

    /// Each computer's processing rate (μ).
    pub fn rates(&self) -> &[f64] {
        &self.rates
    }

    /// Each server's arrival rate (φ).
    pub fn arrivals(&self) -> &[f64] {
        &self.arrivals
    }

    /// The resources that each computer consumes per unit of time (k).
    pub fn k(&self) -> &[f64] {
        &self.k
    }

    /// The agreed price, or `None` if the pair has no deal or does not exist.
    pub fn price(&self, server: usize, computer: usize) -> Option<f64> {
        let row = self.prices.chunks_exact(self.computers()).nth(server)?;
        row.get(computer).copied().filter(|price| price.is_finite())
    }

    /// The total arrival rate over the total processing rate (ρ).
    pub fn utilization(&self) -> f64 {
        self.total_arrivals() / self.rates.iter().sum::<f64>()
    }

    /// Whether a rate, an arrival rate or a price is 0.
    pub(crate) fn has_zeros(&self) -> bool {
        self.has_zeros
    }

    pub(crate) fn total_arrivals(&self) -> f64 {
        self.arrivals.iter().sum()
    }

    /// What a unit of response time costs: c = k·p, infinite with no deal.
    #[inline]
    pub(crate) fn weight(&self, server: usize, computer: usize) -> f64 {
        self.k[computer] * self.prices[server * self.rates.len() + computer]
    }

    /// [`Self::weight`] for every computer.
    #[inline]
    pub(crate) fn weights(&self, server: usize) -> impl Iterator<Item = f64> {
        let row = &self.prices[server * self.rates.len()..][..self.rates.len()];
        row.iter().zip(&self.k).map(|(price, k)| k * price)
    }
}
