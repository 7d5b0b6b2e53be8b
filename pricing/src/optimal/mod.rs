//! The least system cost, with a proof of how near it is.
//!
//! The cost is not convex when prices differ by server, so descent alone stops in poor local
//! minima. Its Lagrangian dual is concave, bounds every split from below, and says which server
//! each computer should work for. The search climbs a smoothed dual, turns the result into a
//! split, descends from there, and repeats with less smoothing.

mod bound;
mod descent;
mod lbfgs;
mod shortlist;
mod smoothed;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use self::bound::lower_bound;
use self::descent::{descend, implied_flows, kick, marginal_costs};
use self::shortlist::Shortlist;
use self::smoothed::Smoothed;
use crate::error::not_negative;
use crate::flows::{Aim, Flows};
use crate::schemes::{feasible_flows, single_pass};
use crate::zeros::Reduced;
use crate::{Allocation, Error, Market, nash};

/// Up to this many pairs, the search can afford to start from the equilibrium and to restart.
const SMALL: usize = 20_000;
/// The smoothing of each stage, as a share of a computer's cost.
const SMOOTHING: [f64; 8] = [0.25, 6e-2, 1.5e-2, 4e-3, 1e-3, 2.5e-4, 6e-5, 1.5e-5];
/// A large market descends only from stages this sharp. Blunter ones imply dense, poor splits.
const SHARP: f64 = 4e-3;
/// The most times that one stage widens its shortlist.
const WIDENINGS: usize = 12;

/// The cheapest split found, and a cost that no split can beat.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Optimum {
    /// The split.
    pub allocation: Allocation,
    /// No feasible split has a lower [cost](Allocation::cost).
    pub lower_bound: f64,
    /// The proof: one λⱼ per server, for which the bound is
    /// (Σⱼ λⱼφⱼ − Σᵢ maxⱼ (√(λⱼμᵢ) − √(kᵢpⱼᵢ))₊²) / Φ, less a margin for rounding.
    pub multipliers: Vec<f64>,
}

impl Optimum {
    /// How far the cost may be above the true optimum, as a share of the bound.
    pub fn gap(&self) -> f64 {
        let cost = self.allocation.cost();
        if cost == 0.0 { 0.0 } else { cost / self.lower_bound - 1.0 }
    }
}

/// Minimizes the system's cost (equation 2.4 of Sonkusale and Tiwari, 2009), and proves a lower
/// bound on it. The method is not the thesis's. [`Optimal`] has the settings.
///
/// The result never costs more than [`gosp`](crate::gosp()), nor, on a market of up to 20,000
/// pairs, than [`nash()`]. The bound is loosest with few computers per server, where even the
/// true optimum can be some percent above it.
///
/// # Errors
///
/// [`Error::TooFewDeals`] if no split exists.
pub fn optimal(market: &Market) -> Result<Optimum, Error> {
    Optimal::default().solve(market)
}

/// Settings for [`optimal`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Optimal {
    gap: f64,
    restarts: usize,
    /// The most pairs of a market that counts as small.
    small: usize,
}

impl Default for Optimal {
    fn default() -> Self {
        Self { gap: 1e-4, restarts: 64, small: SMALL }
    }
}

impl Optimal {
    /// For markets that are solved often, from rates that are only estimates.
    #[cfg(feature = "plugins")]
    pub(crate) fn hasty() -> Self {
        Self { gap: 1e-2, restarts: 0, small: 0 }
    }

    /// Stop early once the [gap](Optimum::gap) is at most this. The default is 10⁻⁴. The search
    /// also ends when it has nothing left to try, so read the gap that it reached.
    #[must_use]
    pub fn gap(self, gap: f64) -> Self {
        Self { gap, ..self }
    }

    /// How often to shake the best split and descend again, on a market of up to 20,000 pairs.
    /// The default is 64.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Runs the search, which gives the same answer every time.
    ///
    /// # Errors
    ///
    /// Those of [`optimal`], or a gap that is negative or not finite.
    pub fn solve(&self, market: &Market) -> Result<Optimum, Error> {
        not_negative(self.gap, || "gap".into())?;
        if market.has_zeros() {
            return self.solve_with_zeros(market);
        }
        let feasible = feasible_flows(market)?;
        let small = market.servers() * market.computers() <= self.small;
        let multipliers = vec![0.0; market.servers()];
        let mut search = Search { best: feasible.clone(), bound: 0.0, multipliers, gap: self.gap };

        let start = single_pass(market, Aim::Printed).unwrap_or_else(|_| feasible.clone());
        search.descend_from(start, if small { 50 } else { 1 });
        if small && let Ok(equilibrium) = nash(market) {
            search.descend_from(Flows::of(market, &equilibrium.allocation), 50);
        }
        search.certify(&marginal_costs(&search.best));
        search.certify(&bound::common_multipliers(market));
        search.follow_dual(&feasible, small);
        if small {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
            for _ in 0..self.restarts {
                if !search.done()
                    && let Some(shaken) = kick(&search.best, &mut rng)
                {
                    search.descend_from(shaken, 20);
                }
            }
        }
        if small || !search.done() {
            search.descend_from(search.best.clone(), if small { 200 } else { 20 });
            search.certify(&marginal_costs(&search.best));
        }
        Ok(Optimum {
            allocation: search.best.allocation()?,
            lower_bound: search.bound / market.total_arrivals(),
            multipliers: search.multipliers,
        })
    }

    /// The multipliers of the market without zeros are tried on the true prices, so the bound holds.
    fn solve_with_zeros(&self, market: &Market) -> Result<Optimum, Error> {
        let reduced = Reduced::new(market);
        let found = reduced.solve(|market| self.solve(market))?;
        let allocation = reduced.widen(found.as_ref().map(|found| &found.allocation))?;
        let mut multipliers = vec![0.0; market.servers()];
        for (&server, &found) in
            reduced.servers.iter().zip(found.iter().flat_map(|f| &f.multipliers))
        {
            multipliers[server] = found;
        }
        let bound = lower_bound(market, &multipliers);
        if bound <= 0.0 {
            multipliers.fill(0.0);
            return Ok(Optimum { allocation, lower_bound: 0.0, multipliers });
        }
        Ok(Optimum { allocation, lower_bound: bound / market.total_arrivals(), multipliers })
    }
}

/// The best split and the best bound so far, both as Φ·D.
struct Search<'a> {
    best: Flows<'a>,
    bound: f64,
    multipliers: Vec<f64>,
    gap: f64,
}

impl<'a> Search<'a> {
    fn done(&self) -> bool {
        self.best.total_cost() <= self.bound * (1.0 + self.gap)
    }

    fn descend_from(&mut self, mut flows: Flows<'a>, sweeps: usize) {
        descend(&mut flows, sweeps);
        if flows.total_cost() < self.best.total_cost() {
            self.best = flows;
        }
    }

    /// Returns the bound that `multipliers` prove.
    fn certify(&mut self, multipliers: &[f64]) -> f64 {
        let bound = lower_bound(self.best.market(), multipliers);
        if bound > self.bound {
            self.bound = bound;
            self.multipliers.copy_from_slice(multipliers);
        }
        bound
    }

    fn follow_dual(&mut self, feasible: &Flows<'a>, small: bool) {
        let market = feasible.market();
        let mut multipliers = self.multipliers.clone();
        let mut in_use = vec![Vec::new(); market.servers()];
        for smoothing in SMOOTHING {
            if self.done() {
                return;
            }
            for _ in 0..WIDENINGS {
                // The pairs of a feasible split keep the dual bounded on the shortlist.
                let shortlist = Shortlist::new(market, &multipliers, [feasible.rows(), &in_use]);
                let mut dual = Smoothed::new(market, &shortlist, &multipliers, smoothing);
                multipliers = dual.maximize(&multipliers);
                in_use = dual.flows(&multipliers);
                let hoped = shortlist.bound(market, &multipliers);
                if hoped - self.certify(&multipliers) <= 0.05 * smoothing * hoped.abs() {
                    break;
                }
            }
            if (small || smoothing <= SHARP)
                && let Some(flows) = implied_flows(in_use.clone(), feasible)
            {
                self.descend_from(flows, if small { 50 } else { 4 });
            }
        }
    }
}
