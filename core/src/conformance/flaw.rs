//! What can be wrong with a policy.

use crate::model::Role;
use crate::registry::PolicyError;
use crate::sim::{Breach, BreachKind, RunError};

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
    /// The records of the jobs show that the engine broke a rule of a cluster or of a gate.
    #[error("the engine broke a rule: {0}")]
    Recount(String),
}

impl Flaw {
    pub(super) fn of(error: RunError) -> Self {
        match error {
            RunError::Policy(error) => Self::Refusal(error),
            RunError::Breach(breach) => Self::Breach(breach),
            RunError::Cancelled => unreachable!("the kit cancels no run"),
        }
    }

    /// The role of the policy that would not be built.
    pub(super) fn refuser(&self) -> Option<Role> {
        match self {
            Self::Refusal(
                PolicyError::Parameter { role, .. } | PolicyError::Unsuited { role, .. },
            ) => Some(*role),
            _ => None,
        }
    }

    pub(super) fn is_starvation(&self) -> bool {
        matches!(self, Self::Breach(breach) if breach.kind == BreachKind::Starvation)
    }

    /// Whether the two are the same kind of flaw in the same policy.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Breach(a), Self::Breach(b)) => (a.kind, a.policy) == (b.kind, b.policy),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
