//! A Gridweave backfill order. Any queue order serves as one too.

use gridweave_core::{QueuePolicy, QueuedJob, Time, register};

/// Of the jobs that could pass the first, the widest is tried first.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {}

register!(backfill_order, "my-policy", MyPolicy);

impl QueuePolicy for MyPolicy {
    /// The lowest rank is tried first, and ties go by the queue's own order.
    fn rank(&mut self, job: QueuedJob, _now: Time) -> f64 {
        -f64::from(job.cores().0)
    }
}
