//! The thesis's four schemes, and a name for each of the five.

mod fill;
mod gosp;
mod nash;
mod reply;

use std::fmt;

pub(crate) use fill::feasible_flows;
pub use fill::{Fill, fill_first, fill_random};
pub use gosp::gosp;
pub(crate) use gosp::single_pass;
pub use nash::{Equilibrium, Nash, nash};
pub use reply::best_reply;

use crate::{Allocation, Error, Market, optimal};

/// A way to split load, for choosing one at run time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// See [`nash()`].
    Nash,
    /// See [`gosp()`].
    Gosp,
    /// See [`optimal()`].
    Optimal,
    /// See [`fill_first`].
    FillFirst,
    /// See [`fill_random`].
    FillRandom,
}

impl Scheme {
    /// Every scheme.
    pub const ALL: &[Self] =
        &[Self::Nash, Self::Gosp, Self::Optimal, Self::FillFirst, Self::FillRandom];

    /// The name that the command line and scenarios use, such as `fill-first`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nash => "nash",
            Self::Gosp => "gosp",
            Self::Optimal => "optimal",
            Self::FillFirst => "fill-first",
            Self::FillRandom => "fill-random",
        }
    }

    /// Solves `market` with default settings. Only [`Self::FillRandom`] uses the seed.
    ///
    /// # Errors
    ///
    /// Those of the scheme's own function.
    pub fn solve(self, market: &Market, seed: u64) -> Result<Allocation, Error> {
        match self {
            Self::Nash => nash(market).map(|equilibrium| equilibrium.allocation),
            Self::Gosp => gosp(market),
            Self::Optimal => optimal(market).map(|optimum| optimum.allocation),
            Self::FillFirst => fill_first(market),
            Self::FillRandom => fill_random(market, seed),
        }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
