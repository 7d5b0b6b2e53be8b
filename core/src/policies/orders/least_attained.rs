//! An order that preempts the jobs which have had the most.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{QueuePolicy, QueuedJob, Refresh, Span, Time};

/// The job that has had the least service goes first, and preempts those that have had more.
///
/// It is the discretized 2D-LAS of Gu and others, "Tiresias: A GPU Cluster Manager for Distributed Deep
/// Learning", and needs no estimates. A job's service is its GPUs, or its cores if it has none, times the time
/// that it has run. Jobs stand in a few levels by their service, and within a level by submission. Give the
/// site a `checkpoint`, or a preempted job starts from its beginning. A long job can starve.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-may-starve" = true))]
struct LeastAttainedService {
    /// How many levels there are.
    #[schemars(range(min = 1, max = 64))]
    levels: u32,
    /// The service at which a job leaves the first level, as a time on one GPU or core.
    threshold: Span,
    /// Each further threshold is this many times the one before.
    #[schemars(range(min = 1))]
    growth: f64,
    /// The time between two looks at what the running jobs have had; at least a second.
    period: Span,
}

impl Default for LeastAttainedService {
    fn default() -> Self {
        Self { levels: 2, threshold: Span::from_hours(1), growth: 10.0, period: Span::from_mins(1) }
    }
}

register!(priority, "least-attained-service", LeastAttainedService);

impl QueuePolicy for LeastAttainedService {
    fn rank(&mut self, job: QueuedJob, now: Time) -> f64 {
        let resources = job.resources();
        let width = if resources.gpus > 0 { resources.gpus } else { resources.cores };
        let service = width as f64 * job.attained(now).as_secs_f64();
        let thresholds = std::iter::successors(Some(self.threshold.as_secs_f64()), |last| {
            Some(last * self.growth)
        });
        thresholds
            .take(self.levels as usize - 1)
            .take_while(|&threshold| threshold <= service)
            .count() as f64
    }

    fn refresh(&self) -> Refresh {
        Refresh::Every(self.period)
    }

    fn preempts(&self) -> bool {
        true
    }
}
