//! The built-in predictors.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Job, Overrun, Predictor, Span, Time, UserId};

/// A job is taken to run for its user's estimate. This is the predictor of a site that names none.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Estimate {}

register!(predictor, "estimate", Estimate);

impl Predictor for Estimate {
    fn predict(&mut self, job: Job, _: Time) -> Span {
        job.estimate()
    }
}

/// A job is taken to run for the mean of its user's last two runtimes, as in EASY++.
///
/// It follows Tsafrir, Etsion and Feitelson, "Backfilling Using System-Generated Predictions Rather than
/// User Runtime Estimates". A job keeps its estimate until its user has finished two jobs at the site. Each
/// time that it outlives a prediction, the next is the first plus 1, 5, 15 and 30 minutes and 1, 2, 5, 10,
/// 20, 50 and 100 hours in turn. No prediction is above the estimate.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct UserHistory {
    /// The one before the last, and the last.
    #[serde(skip)]
    runtimes: FxHashMap<UserId, (Option<Span>, Span)>,
}

register!(predictor, "user-history", UserHistory);

const EXTENSIONS_MINS: [u64; 11] = [1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000];

impl Predictor for UserHistory {
    fn predict(&mut self, job: Job, _: Time) -> Span {
        match job.user().and_then(|user| self.runtimes.get(&user)) {
            Some(&(Some(before), last)) => job.estimate().min((before + last) / 2),
            _ => job.estimate(),
        }
    }

    fn correct(&mut self, job: Job, overrun: Overrun) -> Span {
        let extension = EXTENSIONS_MINS.get(overrun.corrections as usize);
        extension.map_or(job.estimate(), |&mins| {
            job.estimate().min(overrun.first + Span::from_mins(mins))
        })
    }

    fn on_ended(&mut self, job: Job, runtime: Span, _: Time) {
        if let Some(user) = job.user() {
            let before = self.runtimes.get(&user).map(|&(_, last)| last);
            self.runtimes.insert(user, (before, runtime));
        }
    }
}
