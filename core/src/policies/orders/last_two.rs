//! Estimates from each user's history.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::predictors::UserHistory;
use crate::{Job, ParameterError, Predictor, QueuePolicy, QueuedJob, Refresh, Site, Span, Time};

/// Plans by the mean of a user's last two runtimes, in place of the user's estimate.
///
/// It follows Tsafrir, Etsion and Feitelson, "Backfilling Using System-Generated Predictions Rather than
/// User Runtime Estimates". The prediction is never above the estimate. A job keeps its estimate if it
/// has no user, or its user has not yet finished two jobs at the site.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Parameters {
    /// Whether the shortest prediction goes first, and not the oldest job.
    shortest_first: bool,
}

register!(priority, "last-two", Parameters, build = build);

fn build(parameters: &Parameters, site: &Site) -> Result<LastTwo, ParameterError> {
    Ok(LastTwo {
        shortest_first: parameters.shortest_first,
        speed: site.speed,
        history: UserHistory::default(),
    })
}

struct LastTwo {
    shortest_first: bool,
    speed: f64,
    history: UserHistory,
}

impl QueuePolicy for LastTwo {
    fn rank(&mut self, job: QueuedJob, _: Time) -> f64 {
        if self.shortest_first { job.estimate().as_secs_f64() } else { 0.0 }
    }

    fn refresh(&self) -> Refresh {
        Refresh::Never
    }

    fn estimate(&mut self, job: Job) -> Span {
        self.history.predict(job, job.submit())
    }

    fn on_ended(&mut self, job: QueuedJob, start: Time, now: Time) {
        self.history.on_ended(*job, (now - start).mul_f64(self.speed), now);
    }
}
