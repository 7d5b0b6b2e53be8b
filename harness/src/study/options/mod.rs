//! What a study weighs. Each option is a patch to today's scenario, and each kind has a file that thinks of them.

pub(crate) mod buy;
pub(super) mod cloud;
mod curves;
mod nodes;
pub(super) mod own;
pub(super) mod reconfigure;
mod settings;
pub(crate) mod share;

use gridweave_core::{Policies, Role};
use serde::Serialize;

use super::replays::{Question, Replays};
use crate::Error;
use crate::scenario::Scenario;

/// In the order in which a report lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Today,
    Reconfigure,
    Share,
    Buy,
    Cloud,
    Own,
}

impl Kind {
    /// Of two options that are as good and cost the same, the one of less effort wins.
    pub(super) fn effort(self) -> u8 {
        match self {
            Self::Today => 0,
            Self::Reconfigure => 1,
            Self::Own => 2,
            Self::Share => 3,
            Self::Buy => 4,
            Self::Cloud => 5,
        }
    }
}

/// One thing that the sites could do.
pub(crate) struct Candidate {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// What to do, as in "Add 16 cores at north".
    pub(crate) action: String,
    /// Whole sentences that explain it.
    pub(crate) details: Vec<String>,
    pub(crate) scenario: Scenario,
    pub(crate) policies: Policies,
    /// How far it goes, beside the others of its kind. Among ties, the least wins.
    pub(crate) steps: usize,
    /// What the options that are more or less of the same thing have in common.
    pub(crate) curve: Option<String>,
    /// What its author says that it costs a year.
    pub(crate) stated_cost: Option<f64>,
    /// Why the sites' batch system cannot do it, a sentence each.
    pub(crate) obstacles: Vec<String>,
}

impl Candidate {
    pub(super) fn new(
        kind: Kind,
        name: String,
        action: String,
        scenario: Scenario,
    ) -> Result<Self, Error> {
        Ok(Self {
            name,
            kind,
            action,
            details: Vec::new(),
            policies: scenario.own_policies()?,
            scenario,
            steps: 0,
            curve: None,
            stated_cost: None,
            obstacles: Vec::new(),
        })
    }

    pub(super) fn ask<'s>(&'s self, replays: &'s Replays<'_>) -> Question<'s> {
        replays.ask(&self.name, &self.scenario, &self.policies)
    }

    /// Whether any site has a scheduler that sends jobs away.
    pub(crate) fn moves_jobs(&self) -> bool {
        let own = self.scenario.sites().iter().filter_map(|site| site.own_policy(Role::Scheduler));
        let mut names =
            own.map(|own| &*own.name).chain([self.policies.get(Role::Scheduler).name()]);
        names.any(|name| name != "local")
    }
}

/// Where a change is made, as " at north and south". One site that stands alone needs no name.
fn at(names: &[&str], scenario: &Scenario) -> String {
    match names {
        _ if scenario.site_count() == 1 => String::new(),
        [_, _, _, _, ..] => format!(" at {} sites", crate::output::count(names.len() as u64)),
        _ => format!(" at {}", crate::output::in_a_row(names)),
    }
}
