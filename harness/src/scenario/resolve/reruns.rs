//! Leaving preemption to the replay, at the sites that have it.

use std::sync::Arc;

use gridweave_core::{Cluster, Preemption, Site};

use crate::logs::{Log, join_reruns};
use crate::scenario::workload::Replay;

/// The logs with one job for all the runs of each job that was preempted at a home which preempts.
pub(super) fn join(logs: Arc<[Log]>, replays: &mut [Replay], sites: &[Site]) -> Arc<[Log]> {
    let preempts = |cluster: &Cluster| cluster.preemption != Preemption::None;
    let join = |(log, replay): (&Log, &Replay)| {
        join_reruns(log, |site| {
            let cluster = sites[replay.homes[site].index()].cluster.as_deref();
            // A what-if that ends preemption must not be charged for the runs that it would have saved.
            cluster
                .is_some_and(|own| preempts(own) || own.recorded.as_deref().is_some_and(preempts))
        })
    };
    let joined = Vec::from_iter(logs.iter().zip(&*replays).map(join));
    if joined.iter().all(Option::is_none) {
        return logs;
    }
    let logs: Arc<[Log]> = joined
        .into_iter()
        .zip(logs.iter())
        .map(|(joined, log)| joined.unwrap_or_else(|| log.clone()))
        .collect();
    let mut jobs_before = 0;
    for (replay, log) in replays.iter_mut().zip(logs.iter()) {
        replay.jobs_before = jobs_before;
        jobs_before += log.jobs().len();
    }
    logs
}
