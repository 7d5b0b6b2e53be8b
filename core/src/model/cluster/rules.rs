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
    /// How many jobs of one user in one partition it looks at.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_user_part: Option<u32>,
    /// How many jobs of one user in one account it looks at. It takes the place of `bf_max_job_user`.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_assoc: Option<u32>,
    /// How many waiting tasks of one array it looks at, besides those that it starts; 20 by default.
    pub bf_max_job_array_resv: u32,
    /// How many jobs it starts.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_max_job_start: Option<u32>,
    /// A job that has waited less than this gets no reservation, and closes no nodes in the main pass.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_min_age_reserve: Span,
    /// Nor does one whose priority in `multifactor` is below this.
    #[serde(skip_serializing_if = "is_default")]
    pub bf_min_prio_reserve: u32,
    /// Whether a job that a limit holds closes its partition in the main pass.
    #[serde(skip_serializing_if = "is_default")]
    pub assoc_limit_stop: bool,
    /// How long a job that was requeued is held; 2 minutes by default.
    pub requeue_delay: Span,
    /// The time between two updates of running minutes, under any discipline: Slurm's
    /// `PriorityCalcPeriod`. It is 5 minutes by default.
    pub calc_period: Span,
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
            bf_max_job_user_part: None,
            bf_max_job_assoc: None,
            bf_max_job_array_resv: 20,
            bf_max_job_start: None,
            bf_min_age_reserve: Span::ZERO,
            bf_min_prio_reserve: 0,
            assoc_limit_stop: false,
            requeue_delay: Span::from_mins(2),
            calc_period: Span::from_mins(5),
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
    /// It stops, keeps its memory and GPUs, and goes on when its cores are free again. A guest is requeued.
    Suspend,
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
