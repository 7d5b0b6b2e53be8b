//! A Gridweave predictor.

use gridweave_core::{Job, Predictor, Span, Time, register};

/// A job is taken to run as long as the last one that ended, and at most for its estimate.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {
    #[serde(skip)]
    last: Option<Span>,
}

register!(predictor, "my-policy", MyPolicy);

impl Predictor for MyPolicy {
    /// A job that outlives this is taken to run for its estimate, unless `correct` says otherwise.
    fn predict(&mut self, job: Job, _now: Time) -> Span {
        self.last.map_or(job.estimate(), |last| last.min(job.estimate()))
    }

    fn on_ended(&mut self, _job: Job, runtime: Span, _now: Time) {
        self.last = Some(runtime);
    }
}
