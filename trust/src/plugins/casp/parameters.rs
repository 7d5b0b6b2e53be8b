//! What a scenario may say about `casp`.

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Assigns a job to the most suitable trusted site that accepts it, and moves jobs that wait.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// Whether a job that no site can start at once is discarded, as in the paper, or queued.
    #[schemars(extend("x-published" = true))]
    pub(super) strict: bool,
    /// Whether a job's own site competes for it. If not, it is the last resort, unless `strict`.
    pub(super) run_at_home: bool,
    /// The most sites that get one INFORM, or one REQUEST where Discovery has not just asked them.
    #[schemars(range(min = 1))]
    #[schemars(extend("x-published" = 1_000_000))]
    pub(super) fanout: u32,
    /// Whether waiting jobs are offered to sites that could start them sooner.
    #[schemars(extend("x-published" = false))]
    pub(super) reschedule: bool,
    /// How often they are offered. Offers grow rarer as a queue stands still.
    pub(super) inform_every: Span,
    /// Whether a site that takes a job and then claims to be idle gets no more. Trust alone learns only
    /// when jobs end, and under a cap hundreds may wait at such a site by then.
    #[schemars(extend("x-published" = false))]
    pub(super) avoids_liars: bool,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            strict: false,
            run_at_home: true,
            fanout: 4,
            reschedule: true,
            inform_every: Span::from_mins(5),
            avoids_liars: true,
        }
    }
}
