//! What the kit found.

use std::fmt;

use super::blueprint::Blueprint;
use super::flaw::Flaw;
use super::{audit, quiet};
use crate::model::{Time, World};
use crate::network::TraceEvent;
use crate::registry::Policies;
use crate::sim::{Options, RunError, simulate};

/// A flaw, and a world so small that nothing more can be taken from it without losing the flaw.
#[derive(Debug, Clone)]
pub struct Failure {
    pub(super) flaw: Flaw,
    pub(super) blueprint: Blueprint,
}

impl Failure {
    /// What is wrong.
    pub fn flaw(&self) -> &Flaw {
        &self.flaw
    }

    /// The seed that derived the world, and the seed of the run.
    pub fn seed(&self) -> u64 {
        self.blueprint.seed
    }

    /// The policies. Those that have no part in the flaw are replaced by baselines.
    pub fn policies(&self) -> &Policies {
        &self.blueprint.policies
    }

    /// The shrunk world.
    pub fn world(&self) -> World {
        self.blueprint.world().expect("only valid worlds are examined")
    }

    /// Every message and every change of a link in the shrunk world, up to the flaw.
    pub fn trace(&self) -> Vec<TraceEvent> {
        let world = self.world();
        let options = Options {
            trace: Some((Time::ZERO, Time::NEVER)),
            ..audit::options(&world, self.seed())
        };
        match quiet::without_panic_messages(|| simulate(&world, self.policies(), &options)) {
            Ok(outcome) => outcome.trace,
            Err(RunError::Breach(breach)) => breach.trace,
            Err(_) => Vec::new(),
        }
    }

    /// The world, the policies and the seed as a scenario file.
    pub fn scenario(&self) -> String {
        super::scenario::write(&self.blueprint)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.flaw.fmt(f)
    }
}

impl std::error::Error for Failure {}
