//! What a site tells a host of its waiting jobs.

use std::rc::Rc;

use super::backlog::urgency;
use crate::{Job, JobId, Memory, Time};

/// How many jobs stand for all.
const MOST_SAMPLES: usize = 8;

/// A few waiting jobs, the most urgent first. Each is easier to start in some way than those before it,
/// so a host that can start none of them can hardly start any other.
#[derive(Clone)]
pub(super) struct Demand {
    pub(super) samples: Rc<[(JobId, f64)]>,
}

impl Demand {
    /// That of the `jobs` that `want` to go, if there are any. They are in order of urgency.
    pub(super) fn of(jobs: &[Job<'_>], now: Time, want: impl Fn(Job) -> bool) -> Option<Self> {
        let size = |job: Job| (job.cores(), job.estimate());
        let mut samples: Vec<Job> = Vec::new();
        for &job in jobs {
            // The last place is for the narrowest.
            let has_place =
                samples.get(MOST_SAMPLES - 1).is_none_or(|&last| size(job) < size(last));
            if has_place && !samples.iter().any(|&sample| stands_for(sample, job)) && want(job) {
                samples.truncate(MOST_SAMPLES - 1);
                samples.push(job);
            }
        }
        let samples = samples.iter().map(|&job| (job.id(), urgency(job, now)));
        (samples.len() > 0).then(|| Self { samples: samples.collect() })
    }
}

/// Whether a host that knows of `sample` need not be told of `job`.
pub(super) fn stands_for(sample: Job<'_>, job: Job<'_>) -> bool {
    sample.estimate() <= job.estimate() * 2 && needs_no_more(sample, job)
}

/// Whether `job` would have room wherever `other` has.
pub(super) fn needs_no_more(job: Job<'_>, other: Job<'_>) -> bool {
    let (own, others) = (job.request(), other.request());
    job.cores() <= other.cores()
        && own.gpus <= others.gpus
        && own.exclusive <= others.exclusive
        && (own.nodes.is_none() || own.nodes == others.nodes)
        && (own.features.is_empty() || own.features == others.features)
        && memory(job) <= memory(other)
}

/// In bytes, on all its nodes together.
fn memory(job: Job<'_>) -> u64 {
    let request = job.request();
    match request.memory {
        None => 0,
        Some(Memory::PerJob(size)) => size.0,
        Some(Memory::PerNode(size)) => size.0.saturating_mul(request.nodes.unwrap_or(1).into()),
        Some(Memory::PerCore(size)) => size.0.saturating_mul(job.cores().0.into()),
        Some(_) => u64::MAX,
    }
}
