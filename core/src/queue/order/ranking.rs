//! Asking a site's queue policy.

use super::policy::{QueuePolicy, QueuedJob};
use crate::model::Time;
use crate::queue::forecast::Status;

const NO_NAN: &str = "it gave a job the rank NaN";

/// The site's queue policy, if it has one.
pub(crate) struct Order {
    policy: Option<Box<dyn QueuePolicy>>,
    /// Whether its code runs, to blame it for a panic.
    pub(crate) is_active: bool,
}

impl Order {
    pub(crate) fn new(policy: Option<Box<dyn QueuePolicy>>) -> Self {
        Self { policy, is_active: false }
    }

    #[inline]
    pub(crate) fn ask<R>(&mut self, call: impl FnOnce(&mut dyn QueuePolicy) -> R) -> Option<R> {
        let policy = self.policy.as_deref_mut()?;
        self.is_active = true;
        let answer = call(policy);
        self.is_active = false;
        Some(answer)
    }

    #[inline]
    pub(crate) fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64 {
        let rank = self
            .ask(|policy| Some(policy.rank(job, now)).filter(|rank| !rank.is_nan()).expect(NO_NAN));
        rank.unwrap_or(0.0)
    }

    pub(crate) fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &Status) -> Vec<f64> {
        let mut ranks = vec![0.0; jobs.len()];
        self.ask(|policy| {
            policy.rank_all(jobs, status, &mut ranks);
            assert!(!ranks.iter().any(|rank| rank.is_nan()), "{NO_NAN}");
        });
        ranks
    }
}
