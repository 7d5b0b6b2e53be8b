//! Why a run did not end.

use std::any::Any;
use std::fmt;

use crate::model::{JobId, Role, Time};
use crate::network::TraceEvent;
use crate::registry::{Policies, Policy, PolicyError};

/// Why [`simulate`](crate::simulate) gave no outcome.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A policy's parameters do not suit the world. This is bad input.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// A policy, or the engine, has a bug.
    #[error(transparent)]
    Breach(#[from] Box<Breach>),
    /// [`Options::cancel`](crate::Options::cancel) was set.
    #[error("the run was cancelled")]
    Cancelled,
}

/// A broken rule, with all that it takes to find it again.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub struct Breach {
    /// Which rule.
    pub kind: BreachKind,
    /// The role and the name of the policy that broke it; none if the engine did.
    pub policy: Option<(Role, &'static str)>,
    /// The simulated time.
    pub at: Time,
    /// The seed of the run.
    pub seed: u64,
    /// The jobs concerned: those that share a lock, or those that are stuck.
    pub jobs: Vec<JobId>,
    /// What happened, in words.
    pub detail: String,
    /// What was [traced](crate::Options::trace) until then.
    pub trace: Vec<TraceEvent>,
}

/// The rules that a run can break.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BreachKind {
    /// A lock was granted while it was held.
    Exclusion,
    /// A policy did what its role does not allow.
    Misuse,
    /// Jobs remain, and nothing will move them.
    Stall,
    /// Messages or timers multiply, or go round, and move no job.
    Storm,
    /// Code panicked.
    Panic,
    /// A policy read what its site cannot have heard. Only the conformance kit looks for this.
    Trespass,
    /// A job waited while a steady stream of later ones passed it. Only the conformance kit looks for this.
    Starvation,
}

impl Breach {
    pub(crate) fn new(
        kind: BreachKind,
        culprit: Option<Role>,
        policies: &Policies,
        seed: u64,
    ) -> Self {
        let policy = culprit.map(|role| (role, policies.get(role).name()));
        Self {
            kind,
            policy,
            at: Time::ZERO,
            seed,
            jobs: Vec::new(),
            detail: String::new(),
            trace: Vec::new(),
        }
    }

    /// The same breach, as that of another policy.
    pub(crate) fn by(self, culprit: &Policy) -> Self {
        Self { policy: Some((culprit.role(), culprit.name())), ..self }
    }
}

impl From<Breach> for RunError {
    fn from(breach: Breach) -> Self {
        Self::Breach(Box::new(breach))
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.policy {
            Some((role, name)) => write!(f, "{role} `{name}`")?,
            None => f.write_str("the engine")?,
        }
        let deed = match self.kind {
            BreachKind::Exclusion => "granted a lock twice",
            BreachKind::Misuse => "broke a rule of its role",
            BreachKind::Stall => "made no progress",
            BreachKind::Storm => "caused a storm of events",
            BreachKind::Panic => "panicked",
            BreachKind::Starvation => "starved a job",
            BreachKind::Trespass => "used what its site cannot have heard",
        };
        write!(f, " {deed} at {} with seed {}: {}", self.at, self.seed, self.detail)
    }
}

/// The message of a panic.
pub fn panic_text(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
}
