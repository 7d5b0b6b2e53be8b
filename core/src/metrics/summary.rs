//! The results of a run, as they are written to JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::{Choice, Role};

/// The results of one run. Names that end in `_s` are seconds.
///
/// Waits and slowdowns are those of completed jobs. Jobs of the warm-up are in the job and message
/// counts and in nothing else. A mean or a percentile of no jobs is zero.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The version of this layout: [`Metrics::FORMAT`].
    pub format: u32,
    /// The seed of the run.
    pub seed: u64,
    /// The policies' names.
    pub policies: ByRole<String>,
    /// Their parameters, defaults included.
    pub parameters: ByRole<Map<String, Value>>,
    /// The queue order that took the place of the sites' own, with its parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Choice>,
    /// The same for the backfill order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backfill_order: Option<Choice>,
    /// The same for the predictor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predictor: Option<Choice>,
    /// The same for the allocator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allocator: Option<Choice>,

    /// The filters, with their parameters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<Choice>,
    /// The discovery policies that were chained behind the first, with their parameters.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<Choice>,
    /// Jobs by outcome.
    pub jobs: JobCounts,
    /// From a job's submission to the start of its last attempt, less the time that checkpoints saved.
    pub wait_s: Waits,
    /// max(1, (wait + runtime) / max(runtime, 10 s)).
    pub bounded_slowdown: Mean,
    /// The share of all cores that was busy over the makespan.
    pub utilization: f64,
    /// The share of all GPUs that was held over the makespan, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_utilization: Option<f64>,
    /// The same for the memory of the nodes that count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_utilization: Option<f64>,
    /// From the first submission, or the end of the warm-up, to the last end of a run.
    pub makespan_s: f64,
    /// Core-hours times their price, for every attempt.
    pub cost: f64,
    /// What sites took back from running jobs, if they ever did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evictions: Option<Evictions>,
    /// The inputs that crossed links of limited bandwidth, if any did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transfers: Option<Transfers>,
    /// How the jobs that have deadlines fared.
    pub deadlines: Deadlines,
    /// From submission to the grant, for the jobs that have locks.
    pub lock_wait_s: Waits,
    /// Jain's index of the sites' mean bounded slowdowns: 1 if they are equal, 1/n at the worst.
    pub fairness: f64,
    /// Messages by role.
    pub messages: Messages,
    /// What the policies [report](crate::Report) of themselves.
    pub policy_metrics: BTreeMap<String, f64>,
    /// Each site, in order of id.
    pub sites: Vec<SiteMetrics>,
}

impl Metrics {
    /// The version of the layout that this release writes.
    pub const FORMAT: u32 = 1;
}

/// One value for each [`Role`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByRole<T> {
    /// The scheduler's.
    pub scheduler: T,
    /// The discovery policy's.
    pub discovery: T,
    /// The mutex policy's.
    pub mutex: T,
}

impl<T> ByRole<T> {
    /// Makes the value of each role in turn.
    pub fn from_fn(make: impl FnMut(Role) -> T) -> Self {
        let [scheduler, discovery, mutex] = Role::MESSAGING.map(make);
        Self { scheduler, discovery, mutex }
    }
}

/// Jobs by outcome: `submitted = completed + rejected + failed`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobCounts {
    /// All of them.
    pub submitted: u64,
    /// Those that ran to their end.
    pub completed: u64,
    /// Those that were given up, or fit no site that they could go to.
    pub rejected: u64,
    /// Those that were killed or failed once more than they could be submitted again, or were
    /// cancelled to make room for another.
    pub failed: u64,
    /// The rejected jobs that fit no site at all, whatever the policies.
    pub unfit: u64,
    /// The completed jobs that ran away from home.
    pub remote: u64,
    /// Those that were submitted again at least once.
    pub resubmitted: u64,
    /// The completed jobs after the warm-up: those that waits and slowdowns are taken from.
    pub measured: u64,
}

impl JobCounts {
    pub(super) fn add(&mut self, other: &Self) {
        self.submitted += other.submitted;
        self.completed += other.completed;
        self.rejected += other.rejected;
        self.failed += other.failed;
        self.unfit += other.unfit;
        self.remote += other.remote;
        self.resubmitted += other.resubmitted;
        self.measured += other.measured;
    }
}

/// The attempts that ended because a site took its cores back for another job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evictions {
    /// How many there were.
    pub count: u64,
    /// The core-seconds that they had used.
    pub lost_core_s: f64,
}

/// The inputs that reached other sites.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transfers {
    /// How many there were.
    pub count: u64,
    /// Their sizes, added up.
    pub bytes: f64,
    /// The times that they took, added up.
    pub total_s: f64,
}

/// A distribution of waits, in seconds. Percentiles are exact, by nearest rank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waits {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

/// A quantity of which only the mean is kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mean {
    /// The mean.
    pub mean: f64,
}

/// How the jobs that have deadlines fared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deadlines {
    /// How many have one.
    pub jobs: u64,
    /// How many of them completed late or never.
    pub missed: u64,
}

/// The messages that were sent, lost ones included. Offers, replies and outcomes are the scheduler's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Messages {
    /// All of them.
    pub total: u64,
    /// The scheduler's.
    pub scheduler: u64,
    /// The discovery policy's.
    pub discovery: u64,
    /// The mutex policy's.
    pub mutex: u64,
    /// The entries that they carried: one for each site in a directory's answer, as many as a policy
    /// [declares](crate::Context::send_entries), and else one. Zero in results that did not count them.
    #[serde(default)]
    pub entries: u64,
}

/// One site's results. Its jobs are those whose home it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SiteMetrics {
    /// Its name.
    pub name: String,
    /// Its size.
    pub cores: u32,
    /// Its jobs by outcome.
    pub jobs: JobCounts,
    /// The wait of its jobs.
    pub wait_s: Mean,
    /// The bounded slowdown of its jobs.
    pub bounded_slowdown: Mean,
    /// The share of its cores that was busy over the run's makespan.
    pub utilization: f64,
    /// The share of its GPUs that was held over the makespan, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_utilization: Option<f64>,
    /// The same for the memory of the nodes that count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_utilization: Option<f64>,
    /// What its jobs were billed.
    pub cost: f64,
    /// The core-seconds that other sites' jobs used here.
    pub lent_core_s: f64,
    /// The core-seconds that its jobs used elsewhere.
    pub borrowed_core_s: f64,
    /// (lent - borrowed) / (lent + borrowed): from -1, it only takes, to 1, it only gives.
    pub imbalance: f64,
    /// The core-hours for which its nodes were up on demand, booting and idling included, if any site is
    /// [elastic](crate::Elastic).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rented_core_h: Option<f64>,
    /// Those hours times its price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bill: Option<f64>,
    /// What it used over the makespan, or while its nodes were up, if its [power](crate::Power) is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub energy_kwh: Option<f64>,
}
