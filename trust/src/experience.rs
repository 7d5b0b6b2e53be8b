//! First-hand experience of one service of one node, and our rule for updating it.

use serde::{Deserialize, Serialize};

use crate::count::Count;
use crate::{Decay, Opinion, Timestamp, Trust};

/// How an interaction ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The node delivered.
    Success,
    /// It did not.
    Failure,
}

/// How many interactions the initial trust is worth. Two makes the rule Laplace's at 0.5.
const INITIAL_WEIGHT: f64 = 2.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Experience {
    initial: Trust,
    successes: Count,
    failures: Count,
    /// *I*, which does not decay.
    interactions: u64,
    last_interaction_ms: Timestamp,
}

impl Experience {
    pub(crate) fn new(initial: Trust, now: Timestamp) -> Self {
        let (successes, failures) = Default::default();
        Self { initial, successes, failures, interactions: 0, last_interaction_ms: now }
    }

    pub(crate) fn record(
        &mut self,
        outcome: Outcome,
        default: Trust,
        decay: Decay,
        now: Timestamp,
    ) {
        let evidence = decay.remaining(self.last_interaction_ms, now).evidence;
        *self = self.faded(evidence, default);
        match outcome {
            Outcome::Success => self.successes.0 += 1.0,
            Outcome::Failure => self.failures.0 += 1.0,
        }
        self.interactions = self.interactions.saturating_add(1);
        self.last_interaction_ms = self.last_interaction_ms.max(now);
    }

    pub(crate) fn trust(&self, default: Trust, decay: Decay, now: Timestamp) -> Trust {
        let remaining = decay.remaining(self.last_interaction_ms, now);
        Trust::saturating(self.faded(remaining.evidence, default).score() * remaining.score)
    }

    pub(crate) fn opinion(&self) -> Opinion {
        Opinion::new(Trust::saturating(self.score()), self.interactions, self.last_interaction_ms)
    }

    fn score(&self) -> f64 {
        (self.successes.0 + INITIAL_WEIGHT * self.initial.get())
            / (self.successes.0 + self.failures.0 + INITIAL_WEIGHT)
    }

    /// What others said is evidence too, so the initial trust fades to the default.
    fn faded(&self, evidence: f64, default: Trust) -> Self {
        let initial = default.get() + (self.initial.get() - default.get()) * evidence;
        Self {
            initial: Trust::saturating(initial),
            successes: Count(self.successes.0 * evidence),
            failures: Count(self.failures.0 * evidence),
            ..*self
        }
    }
}
