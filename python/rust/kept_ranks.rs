//! The ranks that waiting jobs were last given, for an order that the engine asks more often than it ranks.

use std::collections::HashMap;

use gridweave_core::{JobId, QueuedJob};

/// A job has a rank in each partition that it stands in.
#[derive(Default)]
pub(crate) struct KeptRanks(HashMap<JobId, Vec<(Option<String>, f64)>>);

impl KeptRanks {
    pub(crate) fn keep(&mut self, job: QueuedJob<'_>, rank: f64) {
        let ranks = self.0.entry(job.id()).or_default();
        ranks.retain(|(own, _)| own.as_ref() != partition(job));
        ranks.push((partition(job).cloned(), rank));
    }

    pub(crate) fn forget(&mut self, job: QueuedJob<'_>) {
        self.0.remove(&job.id());
    }

    /// False if some job has none.
    pub(crate) fn fill(&self, jobs: &[QueuedJob<'_>], ranks: &mut [f64]) -> bool {
        jobs.iter().zip(ranks).all(|(&job, rank)| {
            let mut kept = self.0.get(&job.id()).into_iter().flatten();
            kept.find(|(own, _)| own.as_ref() == partition(job))
                .map(|kept| *rank = kept.1)
                .is_some()
        })
    }
}

fn partition(job: QueuedJob<'_>) -> Option<&String> {
    job.partition().map(|partition| &partition.name)
}
