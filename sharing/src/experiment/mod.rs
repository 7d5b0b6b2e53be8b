//! The paper's experiment (section 4): organizations lend divisible capacity while idle, and borrow
//! any amount while in demand.
//!
//! Time is measured in mean durations of demand. Each organization runs its own
//! [`Organization`](crate::Organization) and [`Lender`](crate::Lender). The model has amounts but no
//! qualities, distances or degrees of demand, so every [`Criterion`](crate::Criterion) ranks by
//! amount here.

mod ledger;
mod outcome;
mod population;
mod world;

pub use outcome::{Outcome, Standing};
pub use population::{Member, Population};

use crate::error::require;
use crate::{Error, Rules, Strategy};

/// The settings of an experiment. The default is the paper's: [`Rules::default`], an equal split,
/// no credit limit and 100 rounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Experiment {
    rules: Rules,
    strategy: Strategy,
    credit: Option<f64>,
    rounds: u32,
    back_to_back: bool,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            strategy: Strategy::Equal,
            credit: None,
            rounds: 100,
            back_to_back: false,
        }
    }
}

impl Experiment {
    /// Forms neighbor sets by `rules`.
    #[must_use]
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Divides idle capacity by `strategy`.
    #[must_use]
    pub fn with_strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Lets no peer owe a lender more than that lender's capacity for `credit` units of time.
    ///
    /// # Errors
    ///
    /// If `credit` is not between 0 and 10¹².
    pub fn with_credit_limit(self, credit: f64) -> Result<Self, Error> {
        require((0.0..=1e12).contains(&credit), "the credit limit", credit, "between 0 and 1e12")?;
        Ok(Self { credit: Some(credit), ..self })
    }

    /// Stops after `rounds`. In a round, every organization explores once and selects once.
    ///
    /// # Errors
    ///
    /// If `rounds` is 0.
    pub fn with_rounds(self, rounds: u32) -> Result<Self, Error> {
        require(rounds >= 1, "rounds", f64::from(rounds), "at least 1")?;
        Ok(Self { rounds, ..self })
    }

    /// Explores straight after selecting, as section 4.1 says, and not on an independent timer, as
    /// section 2.2 says. The paper's results do not appear this way.
    #[must_use]
    pub fn with_phases_back_to_back(self) -> Self {
        Self { back_to_back: true, ..self }
    }
}
