//! What the kit found.

use std::fmt;

use super::blueprint::Blueprint;
use super::flaw::Flaw;
use crate::catalog::Policies;
use crate::model::World;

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
