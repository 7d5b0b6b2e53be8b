//! Who may use how much: accounts, qualities of service.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::Limits;
use super::rules::PreemptMode;
use crate::model::defaults::is_default;
use crate::model::time::Span;

/// A quality of service. A job that names none, and whose association has no default, has the one
/// named `normal` if there is one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Qos {
    /// Unique in its cluster.
    pub name: String,
    /// Its factor in `multifactor`, relative to the others'.
    #[serde(skip_serializing_if = "is_default")]
    pub priority: u32,
    /// Fair share counts its jobs this many times; 1 by default.
    pub usage_factor: f64,
    /// For all its jobs together.
    #[serde(skip_serializing_if = "is_default")]
    pub total: Limits,
    /// For its jobs of each account.
    #[serde(skip_serializing_if = "is_default")]
    pub per_account: Limits,
    /// For its jobs of each user.
    #[serde(skip_serializing_if = "is_default")]
    pub per_user: Limits,
    /// A job that asks for more is never started.
    #[serde(skip_serializing_if = "is_default")]
    pub per_job: Limits,
    /// A job with a longer estimate is never started.
    #[serde(skip_serializing_if = "is_default")]
    pub time_limit: Option<Span>,
    /// The qualities of service whose jobs its jobs may preempt.
    #[serde(skip_serializing_if = "is_default")]
    pub preempts: Vec<String>,
    /// What becomes of its jobs when they are preempted.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_mode: PreemptMode,
    /// How long such a job keeps its cores once it has been chosen.
    #[serde(skip_serializing_if = "is_default")]
    pub grace_time: Span,
    /// It takes the place of the cluster's for its jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub preempt_exempt_time: Option<Span>,
    /// Whether its limits win over those of a partition's QOS.
    #[serde(skip_serializing_if = "is_default")]
    pub over_partition_qos: bool,
    /// Whether its jobs may pass their partition's `time_limit`.
    #[serde(skip_serializing_if = "is_default")]
    pub lifts_time_limit: bool,
    /// Whether its jobs may pass their partition's `max_nodes`.
    #[serde(skip_serializing_if = "is_default")]
    pub lifts_max_nodes: bool,
    /// Whether the backfill pass of `slurm` gives its jobs no reservation.
    #[serde(skip_serializing_if = "is_default")]
    pub no_reserve: bool,
    /// It takes the place of `bf_min_prio_reserve` for its jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub min_prio_reserve: Option<u32>,
    /// For its jobs, an association's limits on resources are this many times as high.
    #[serde(skip_serializing_if = "is_default")]
    pub limit_factor: Option<f64>,
}

impl Default for Qos {
    fn default() -> Self {
        Self {
            name: String::new(),
            priority: 0,
            usage_factor: 1.0,
            total: Limits::default(),
            per_account: Limits::default(),
            per_user: Limits::default(),
            per_job: Limits::default(),
            time_limit: None,
            preempts: Vec::new(),
            preempt_mode: PreemptMode::default(),
            grace_time: Span::ZERO,
            preempt_exempt_time: None,
            over_partition_qos: false,
            lifts_time_limit: false,
            lifts_max_nodes: false,
            no_reserve: false,
            min_prio_reserve: None,
            limit_factor: None,
        }
    }
}

/// An account, or one user in an account. A user or an account that is not listed has one share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Association {
    /// The account.
    pub account: String,
    /// The user; none for the account itself.
    #[serde(skip_serializing_if = "is_default")]
    pub user: Option<String>,
    /// The account that an account is within.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
    /// Its claim beside its siblings, in fair share; 1 by default.
    pub shares: u32,
    /// Slurm's `Fairshare=parent`. Such users tie for first in their account, and what is within such an
    /// account counts as within its parent.
    #[serde(skip_serializing_if = "is_default")]
    pub shares_parent: bool,
    /// Its factor in `multifactor`, relative to the others'. With none, it has that of the account above.
    #[serde(skip_serializing_if = "is_default")]
    pub priority: Option<u32>,
    /// The QOS of its jobs that name none.
    #[serde(skip_serializing_if = "is_default")]
    pub default_qos: Option<String>,
    /// For all the jobs in it and below it together.
    #[serde(skip_serializing_if = "is_default")]
    pub total: Limits,
    /// For each user in it or below it, unless a lower association or the QOS sets the same limit.
    #[serde(skip_serializing_if = "is_default")]
    pub per_user: Limits,
    /// A job that asks for more is never started. It is inherited in the same way.
    #[serde(skip_serializing_if = "is_default")]
    pub per_job: Limits,
    /// A job with a longer estimate is never started. It is inherited in the same way.
    #[serde(skip_serializing_if = "is_default")]
    pub time_limit: Option<Span>,
}

impl Default for Association {
    fn default() -> Self {
        Self {
            account: String::new(),
            user: None,
            parent: None,
            shares: 1,
            shares_parent: false,
            priority: None,
            default_qos: None,
            total: Limits::default(),
            per_user: Limits::default(),
            per_job: Limits::default(),
            time_limit: None,
        }
    }
}
