//! The birth-death model of neighbors in demand (section 3.4).

use crate::Error;
use crate::error::{require, require_positive};

/// How often organizations need capacity, and for how long.
///
/// ```
/// let demand = gridweave_sharing::Demand::new(1.0, 1.0)?;
/// assert!((demand.utilization(3) - 7.0 / 8.0).abs() < 1e-12);
/// assert_eq!(demand.neighbors_for(0.99)?, 7);
/// # Ok::<(), gridweave_sharing::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    /// λ/μ, on which alone the equilibrium depends.
    ratio: f64,
}

impl Demand {
    /// Demand begins at `arrival_rate` (λ) and ends at `end_rate` (μ).
    ///
    /// # Errors
    ///
    /// Unless both rates, and their ratio, are finite and above 0.
    pub fn new(arrival_rate: f64, end_rate: f64) -> Result<Self, Error> {
        require_positive("the arrival rate", arrival_rate)?;
        require_positive("the end rate", end_rate)?;
        let ratio = arrival_rate / end_rate;
        require_positive("the ratio of the rates", ratio)?;
        Ok(Self { ratio })
    }

    /// The probability π that exactly 0, 1, … `neighbors` of the neighbors are in demand.
    pub fn distribution(&self, neighbors: usize) -> impl Iterator<Item = f64> + use<> {
        // In logarithms, because π₀ underflows long before the terms near the mean do.
        let (n, log_ratio) = (neighbors as f64, libm::log(self.ratio));
        let common = libm::lgamma(n + 1.0) + self.log_none_in_demand(neighbors);
        (0..=neighbors).map(move |i| {
            let i = i as f64;
            libm::exp(common - libm::lgamma(i + 1.0) - libm::lgamma(n - i + 1.0) + i * log_ratio)
        })
    }

    /// The share of time that at least one of `neighbors` is in demand (equation 2):
    /// u = 1 − (1 + λ/μ)⁻ⁿ.
    pub fn utilization(&self, neighbors: usize) -> f64 {
        -libm::expm1(self.log_none_in_demand(neighbors))
    }

    /// The fewest neighbors that reach `utilization`: the inverse of equation 2.
    ///
    /// # Errors
    ///
    /// Unless `utilization` is at least 0, below 1, and within reach of 2³² − 1 neighbors.
    pub fn neighbors_for(&self, utilization: f64) -> Result<usize, Error> {
        let name = "the utilization";
        require((0.0..1.0).contains(&utilization), name, utilization, "at least 0 and below 1")?;
        // Searching, where a logarithm could be rounded either way, makes this the exact inverse.
        let (mut low, mut high) = (0, u32::MAX as usize);
        let most = self.utilization(high);
        require(utilization <= most, name, utilization, format_args!("at most {most:e}"))?;
        while low < high {
            let middle = low + (high - low) / 2;
            if self.utilization(middle) >= utilization {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        Ok(low)
    }

    /// The logarithm of π₀ (equation 1).
    fn log_none_in_demand(&self, neighbors: usize) -> f64 {
        -(neighbors as f64) * libm::log1p(self.ratio)
    }
}
