//! The `neighborhood` discovery policy: Algorithm 1, carried by messages.

mod loans;
mod member;

use gridweave_core::{ParameterError, Setup, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Criterion, Error, Rules};
use member::Member;

/// Lends to a few neighbors, keeps those that lend back, and borrows from the sites that list it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Neighborhood {
    /// The most sites that a site lends to (n).
    #[schemars(range(min = 1))]
    pub neighbors: u32,
    /// The places that each selection frees for others (r); at most `neighbors`.
    pub replace: u32,
    /// The most sites that a site remembers, or 0 for no limit. By default 100, or twice
    /// `neighbors` if that is more.
    #[schemars(extend("x-published" = 0))]
    pub view: Option<u32>,
    /// How many random sites each one knows at the start.
    #[schemars(range(min = 1))]
    pub contacts: u32,
    /// The time from one selection to the next, and from one exploration to the next; at least 1 s.
    pub period: Span,
    /// What neighbors are ranked by: `amount`, `quality`, `proximity` or `availability`.
    pub criterion: Criterion,
    /// The share of a neighbor's record that is carried into the next period.
    #[schemars(range(min = 0.0, max = 1.0))]
    #[schemars(extend("x-published" = 0.0))]
    pub memory: f64,
}

impl Default for Neighborhood {
    fn default() -> Self {
        Self {
            neighbors: 10,
            replace: 1,
            view: None,
            contacts: 10,
            period: Span::from_hours(1),
            criterion: Criterion::Amount,
            memory: 0.95,
        }
    }
}

gridweave_core::register!(
    discovery,
    "neighborhood",
    Neighborhood,
    build = Neighborhood::build,
    partner = "lending"
);

impl Neighborhood {
    fn build(&self, setup: &mut Setup) -> Result<Vec<Member>, ParameterError> {
        super::period::require_a_second("period", self.period)?;
        let rules = self.rules().map_err(|error| match error {
            Error::OutOfRange { name, value, range } => {
                ParameterError::new(name, format!("must be {range}, not {value}"))
            }
            other => ParameterError::new("neighbors", other.to_string()),
        })?;
        Ok(setup.each_site(|site| Member::new(site, rules, self.contacts as usize, self.period)))
    }

    fn rules(&self) -> Result<Rules, Error> {
        let rules = Rules::new(self.neighbors as usize, self.replace as usize)?
            .with_criterion(self.criterion)
            .with_memory(self.memory)?;
        match self.view {
            None => Ok(rules),
            Some(0) => Ok(rules.with_uncapped_view()),
            Some(view) => rules.with_view(view as usize),
        }
    }
}
