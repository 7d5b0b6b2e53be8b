//! The policy that chooses a job's nodes.

use std::any::Any;

use super::order::QueuedJob;
use crate::model::{Bytes, Cores, Node, Plays, Report, Time, roles};

/// Chooses the nodes of a job that is about to start. It is not asked at a site that has only cores.
///
/// Each site has its own instance. Only [`rank`](Self::rank) must be written.
///
/// ```
/// use gridweave_core::{Allocator, FreeNode, QueuedJob, Time};
///
/// /// The node with the most free cores is taken first.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct LeastLoaded {}
///
/// impl Allocator for LeastLoaded {
///     fn rank(&mut self, _job: QueuedJob, node: FreeNode, _now: Time) -> f64 {
///         -f64::from(node.cores.0)
///     }
/// }
///
/// gridweave_core::register!(allocator, "least-loaded", LeastLoaded);
/// ```
#[allow(unused_variables)]
pub trait Allocator: 'static {
    /// Ranks one of the nodes that have room for their part of the job. The job takes those of the lowest
    /// rank that nothing reserves, and ties go to the first node. A rank that is NaN stops the run.
    fn rank(&mut self, job: QueuedJob<'_>, node: FreeNode<'_>, now: Time) -> f64;

    /// Ranks all those nodes, for a policy that looks at them together. They are in the cluster's order.
    fn rank_all(
        &mut self,
        job: QueuedJob<'_>,
        nodes: &[FreeNode<'_>],
        now: Time,
        ranks: &mut [f64],
    ) {
        for (&node, rank) in nodes.iter().zip(ranks) {
            *rank = self.rank(job, node, now);
        }
    }

    /// Adds its own metrics at the end of the run.
    fn report(&self, report: &mut Report) {}
}

/// A node, and what is free on it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct FreeNode<'a> {
    /// Its place among the cluster's nodes.
    pub index: usize,
    /// All that it has.
    pub node: &'a Node,
    /// Its free cores.
    pub cores: Cores,
    /// Its free GPUs, of any type.
    pub gpus: u32,
    /// Its free memory, if it counts that.
    pub memory: Option<Bytes>,
}

impl<P: Allocator> Plays<roles::allocator> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        let boxed = |own| Box::new(own) as Box<dyn Allocator>;
        Box::new(Vec::from_iter(instances.into_iter().map(boxed)))
    }
}
