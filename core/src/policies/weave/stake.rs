//! What a site will risk by sending a job away.
//!
//! A job that is evicted has waited for all the time that it ran. A site that hardly waits can lose more on
//! one long job than on all its others together.

use crate::{Job, Span};

/// The share of its estimate that a job is taken to lose if it is evicted.
const LOSS: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Stake {
    /// The waiting that the site can afford to lose.
    waiting_s: f64,
    /// How much of a forecast wait is sure to come.
    sure_share: f64,
}

impl Stake {
    pub(super) const UNLIMITED: Self = Self { waiting_s: f64::INFINITY, sure_share: 1.0 };

    /// A forecast counts for nothing where jobs use half their estimates or less.
    pub(super) fn new(waiting_s: f64, accuracy: f64) -> Self {
        Self { waiting_s, sure_share: (2.0 * accuracy - 1.0).clamp(0.0, 1.0) }
    }

    /// Whether a job may leave, if it is `forecast` to wait at home and staying has `cost` so much already.
    pub(super) fn covers(self, job: Job<'_>, forecast: Span, cost: Span) -> bool {
        let staying_s = self.sure_share * forecast.as_secs_f64() + cost.as_secs_f64();
        LOSS * job.estimate().as_secs_f64() <= self.waiting_s + staying_s
    }
}
