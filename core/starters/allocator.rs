//! A Gridweave allocator.

use gridweave_core::{Allocator, FreeNode, QueuedJob, Time, register};

/// A job gets the nodes that have the most free cores.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct MyPolicy {}

register!(allocator, "my-policy", MyPolicy);

impl Allocator for MyPolicy {
    /// The nodes of the lowest rank are taken first.
    fn rank(&mut self, _job: QueuedJob, node: FreeNode, _now: Time) -> f64 {
        -f64::from(node.cores.0)
    }
}
