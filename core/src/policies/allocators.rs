//! The built-in allocators.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Allocator, FreeNode, QueuedJob, Time};

/// A job gets nodes of the lowest weight, in the tightest run of neighbors that is long enough. This is the
/// allocator of a site that names none.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Slurm {}

register!(allocator, "slurm", Slurm);

impl Allocator for Slurm {
    /// The queue finds the runs of neighbors itself, and so never asks.
    fn rank(&mut self, _: QueuedJob, node: FreeNode, _: Time) -> f64 {
        node.node.weight.into()
    }
}

/// A job gets the first nodes that have room for it, in the cluster's order.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct FirstFit {}

register!(allocator, "first-fit", FirstFit);

impl Allocator for FirstFit {
    fn rank(&mut self, _: QueuedJob, node: FreeNode, _: Time) -> f64 {
        node.index as f64
    }
}

/// A job gets the nodes that it leaves the least of: of their GPUs if it asks for any, and then of their cores.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct BestFit {}

register!(allocator, "best-fit", BestFit);

impl Allocator for BestFit {
    fn rank(&mut self, job: QueuedJob, node: FreeNode, _: Time) -> f64 {
        let gpus = if job.resources().gpus > 0 { node.gpus } else { 0 };
        (u64::from(gpus) << 32 | u64::from(node.cores.0)) as f64
    }
}
