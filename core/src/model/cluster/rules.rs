//! How a cluster serves its queue.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::defaults::is_default;
use crate::model::time::Span;

/// How often and how far the queue is served. The names and defaults are those of Slurm's
/// `SchedulerParameters`. They hold for the discipline `slurm`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Passes {
    /// Whether there is a backfill pass at all; true by default.
    pub backfill: bool,
    /// The time between two main passes over the whole queue; a minute by default.
    pub sched_interval: Span,
    /// How many jobs the main pass looks at when a job comes or ends; 100 by default.
    pub default_queue_depth: u32,
    /// The time between two backfill passes; 30 s by default.
    pub bf_interval: Span,
    /// No job is given a reservation further ahead; a day by default.
    pub bf_window: Span,
    /// The times of reservations are rounded down to this; a minute by default.
    pub bf_resolution: Span,
    /// How many jobs a backfill pass looks at; 500 by default.
    pub bf_max_job_test: u32,
    /// How many jobs of one user it looks at.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_user: Option<u32>,
    /// How many jobs of one partition it looks at.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_part: Option<u32>,
    /// How many of those get a reservation; all by default. Slurm has no such setting.
    #[serde(skip_serializing_if = "is_default")]
    pub reservations: Option<u32>,
    /// How long after 1970 the clock's zero is, since Slurm rounds its times by the Unix clock. A scenario
    /// takes it from its log, if that has dates.
    #[serde(skip_serializing_if = "is_default")]
    pub unix_zero: Span,
}

impl Default for Passes {
    fn default() -> Self {
        Self {
            backfill: true,
            sched_interval: Span::from_mins(1),
            default_queue_depth: 100,
            bf_interval: Span::from_secs(30),
            bf_window: Span::from_hours(24),
            bf_resolution: Span::from_mins(1),
            bf_max_job_test: 500,
            bf_max_job_user: None,
            bf_max_job_part: None,
            reservations: None,
            unix_zero: Span::ZERO,
        }
    }
}

/// Which waiting jobs may take the place of running ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Preemption {
    /// No job may.
    #[default]
    None,
    /// Those whose QOS lists the running job's under `preempts`.
    Qos,
    /// Those of a partition of a higher tier.
    Partition,
}

/// What becomes of a job that is preempted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PreemptMode {
    /// It goes back to its home, to be placed again and to start from its beginning.
    #[default]
    Requeue,
    /// It ends, and counts as failed.
    Cancel,
    /// It is never preempted.
    Off,
}

/// Where other sites' jobs stand in a queue.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GuestPriority {
    /// Where the queue order puts them.
    #[default]
    Equal,
    /// Behind all the site's own jobs.
    Last,
    /// Before all the site's own jobs.
    First,
}
