//! The equilibrium of servers that each minimize their own cost.

use super::{feasible_flows, single_pass};
use crate::error::positive;
use crate::flows::{Aim, Flows, Reach};
use crate::zeros::Reduced;
use crate::{Allocation, Error, Market};

/// A split from which no server gains by deviating alone.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Equilibrium {
    /// The split.
    pub allocation: Allocation,
    /// How many times every server replied.
    pub rounds: usize,
    /// The largest share of its cost that one server could still save.
    pub regret: f64,
}

/// Servers play [best replies](crate::best_reply) in turn until none moves (Sonkusale and Tiwari
/// 2009, sections 2.5.2 and 4.1). [`Nash`] has the settings.
///
/// # Errors
///
/// [`Error::NotConverged`], or [`Error::TooFewDeals`] if no split exists.
pub fn nash(market: &Market) -> Result<Equilibrium, Error> {
    Nash::default().solve(market)
}

/// Settings for [`nash`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nash {
    tolerance: f64,
    max_rounds: usize,
    aim: Aim,
}

impl Default for Nash {
    fn default() -> Self {
        Self { tolerance: 1e-9, max_rounds: 100_000, aim: Aim::Own }
    }
}

impl Nash {
    /// Stop after a round in which no fraction changed by more than this. The default is 10⁻⁹.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Give up after this many rounds. The default is 100,000.
    #[must_use]
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// Servers reply by section 4.1 as printed, with the full rate under the square root. That is
    /// the thesis's Scheme 1. Where it settles a server could still gain, as the regret shows. It
    /// settles slowly, so give it a looser [`tolerance`](Self::tolerance), such as 10⁻⁴.
    #[must_use]
    pub fn as_printed(self) -> Self {
        Self { aim: Aim::Printed, ..self }
    }

    /// Finds the equilibrium.
    ///
    /// # Errors
    ///
    /// Those of [`nash`], or a tolerance that is not positive and finite.
    pub fn solve(&self, market: &Market) -> Result<Equilibrium, Error> {
        positive(self.tolerance, || "tolerance".into())?;
        if market.has_zeros() {
            let reduced = Reduced::new(market);
            let found = reduced.solve(|market| self.solve(market))?;
            let allocation = reduced.widen(found.as_ref().map(|found| &found.allocation))?;
            let (rounds, regret) = found.map_or((0, 0.0), |found| (found.rounds, found.regret));
            return Ok(Equilibrium { allocation, rounds, regret });
        }
        let mut flows = single_pass(market, self.aim).or_else(|_| feasible_flows(market))?;
        let mut rounds = 1;
        while rounds < self.max_rounds {
            rounds += 1;
            if flows.round(self.aim, Reach::All).map_err(|_| Error::Precision)? <= self.tolerance {
                let allocation = flows.allocation()?;
                return Ok(Equilibrium { allocation, rounds, regret: regret(flows) });
            }
        }
        Err(Error::NotConverged { rounds, regret: regret(flows) })
    }
}

fn regret(mut flows: Flows) -> f64 {
    let mut largest = 0.0_f64;
    for server in 0..flows.rows().len() {
        let (row, cost) = (flows.rows()[server].clone(), flows.server_cost(server));
        flows.reply(server, Aim::Own, Reach::All);
        largest = largest.max(1.0 - flows.server_cost(server) / cost);
        flows.replace(server, row);
    }
    largest
}
