//! A Python class as an allocator.

use gridweave_core::{self as core, Allocator, QueuedJob, Report, Time};
use pyo3::prelude::*;

use crate::script::Script;
use crate::values::Job;

/// A node, and what is free on it. Memory is in bytes.
#[pyclass(frozen, get_all, module = "gridweave")]
pub(crate) struct FreeNode {
    index: usize,
    name: String,
    cores: u32,
    gpus: u32,
    memory: Option<u64>,
    total_cores: u32,
    total_gpus: u32,
    total_memory: Option<u64>,
}

impl From<&core::FreeNode<'_>> for FreeNode {
    fn from(free: &core::FreeNode<'_>) -> Self {
        Self {
            index: free.index,
            name: free.node.name.clone(),
            cores: free.cores.0,
            gpus: free.gpus,
            memory: free.memory.map(|bytes| bytes.0),
            total_cores: free.node.cores.0,
            total_gpus: free.node.gpus,
            total_memory: free.node.memory.map(|bytes| bytes.0),
        }
    }
}

impl Allocator for Script {
    fn rank(&mut self, job: QueuedJob<'_>, node: core::FreeNode<'_>, now: Time) -> f64 {
        let arguments = || (Job::queued(job, now), FreeNode::from(&node), now.as_secs_f64());
        let rank = self.call("rank", arguments).unwrap_or(0.0);
        self.check_ranks(&[rank], 1, "rank");
        rank
    }

    fn rank_all(
        &mut self,
        job: QueuedJob<'_>,
        nodes: &[core::FreeNode<'_>],
        now: Time,
        ranks: &mut [f64],
    ) {
        let shown = nodes.iter().map(FreeNode::from);
        let arguments = || (Job::queued(job, now), Vec::from_iter(shown), now.as_secs_f64());
        let own: Vec<f64> = self
            .call("rank_all", arguments)
            .unwrap_or_else(|| nodes.iter().map(|&node| self.rank(job, node, now)).collect());
        self.check_ranks(&own, ranks.len(), "rank_all");
        ranks.copy_from_slice(&own);
    }

    fn report(&self, report: &mut Report) {
        self.add_to(report);
    }
}
