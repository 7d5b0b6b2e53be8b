//! Checkpoints, from which a job that was stopped goes on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::time::Span;

/// How the jobs at a site save their progress. A job that is preempted, evicted or killed goes on from its
/// last checkpoint, at any site. Start from the default, and set the fields that differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Checkpoint {
    /// How long a job computes between two checkpoints. With 0, it makes one only when it is stopped.
    pub every: Span,
    /// How much longer each checkpoint makes the job run.
    pub cost: Span,
}

impl Checkpoint {
    /// How long an attempt takes that would take `plain` with no checkpoints. One that was made when the job
    /// was stopped is paid for when the job goes on.
    pub(crate) fn stretch(self, plain: Span, is_resumed: bool) -> Span {
        let periodic =
            (plain - Span::from_micros(1)).as_micros().checked_div(self.every.as_micros());
        plain + self.cost * periodic.unwrap_or(is_resumed.into())
    }

    /// How much of an attempt's computing is safe once it has run for `elapsed`.
    pub(crate) fn saved(self, elapsed: Span, is_resumed: bool) -> Span {
        match self.every {
            Span::ZERO => elapsed - self.cost * is_resumed.into(),
            every => every * (elapsed.as_micros() / (every + self.cost).as_micros()),
        }
    }
}
