//! A Gridweave queue order.

use gridweave_core::{QueuePolicy, QueuedJob, Time, register};

/// The job that has waited longest for its length goes first.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {}

register!(priority, "my-policy", MyPolicy);

impl QueuePolicy for MyPolicy {
    /// The lowest rank goes first, and ties go by submission.
    fn rank(&mut self, job: QueuedJob, now: Time) -> f64 {
        -(now - job.eligible()).as_secs_f64() / job.estimate().as_secs_f64().max(1.0)
    }
}
