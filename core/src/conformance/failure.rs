//! What the kit found.

use std::fmt;

use super::blueprint::Blueprint;
use crate::{Breach, Policies, PolicyError, RunError, World};

/// What is wrong with a combination of policies in one world.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// A rule was broken, or the run stalled, stormed or panicked.
    #[error(transparent)]
    Breach(Box<Breach>),
    /// Two runs with one seed differed.
    #[error(
        "{0} gave two different results with one seed: look for iteration over a HashMap or \
         HashSet, a clock, a static, or chance that does not come from `cx.rng()`"
    )]
    Nondeterminism(String),
    /// Parameters changed when they were written out and read back.
    #[error("the parameters do not survive serde: {0}")]
    Serde(String),
    /// A policy would not be built for the world.
    #[error(transparent)]
    Refusal(PolicyError),
}

impl Flaw {
    pub(super) fn of(error: RunError) -> Self {
        match error {
            RunError::Policy(error) => Self::Refusal(error),
            RunError::Breach(breach) => Self::Breach(breach),
            RunError::Cancelled => unreachable!("the kit cancels no run"),
        }
    }

    /// Whether the two are the same kind of flaw in the same policy.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Breach(a), Self::Breach(b)) => (a.kind, a.policy) == (b.kind, b.policy),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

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
