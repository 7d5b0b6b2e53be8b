//! Who may use how much: accounts, qualities of service, and their limits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules::PreemptMode;
use crate::model::bytes::Bytes;
use crate::model::defaults::is_default;
use crate::model::time::Span;

/// The most that some running jobs may hold together. What is not set has no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// Running jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub jobs: Option<u32>,
    /// Cores.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<u32>,
    /// Nodes. One that two of the jobs share counts twice.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Option<u32>,
    /// GPUs.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: Option<u32>,
    /// Memory.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Bytes>,
    /// Whether a job that is over these limits by itself may run alone. If not, it is never started.
    #[serde(skip_serializing_if = "is_default")]
    pub spares_one: bool,
}

impl Limits {
    /// These limits, and `other`'s where these set none.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            jobs: self.jobs.or(other.jobs),
            cores: self.cores.or(other.cores),
            nodes: self.nodes.or(other.nodes),
            gpus: self.gpus.or(other.gpus),
            memory: self.memory.or(other.memory),
            spares_one: self.spares_one || other.spares_one,
        }
    }

    /// The limits that these set and `other` does not.
    pub(crate) fn unless_set_by(self, other: Self) -> Self {
        Self {
            jobs: self.jobs.filter(|_| other.jobs.is_none()),
            cores: self.cores.filter(|_| other.cores.is_none()),
            nodes: self.nodes.filter(|_| other.nodes.is_none()),
            gpus: self.gpus.filter(|_| other.gpus.is_none()),
            memory: self.memory.filter(|_| other.memory.is_none()),
            spares_one: self.spares_one,
        }
    }

    /// The name of the first limit that `usage` passes.
    #[inline]
    pub(crate) fn passed_by(&self, usage: Usage) -> Option<&'static str> {
        if self.spares_one && usage.jobs <= 1 {
            return None;
        }
        let passes = |limit: Option<u32>, used| limit.is_some_and(|limit| used > u64::from(limit));
        let checks = [
            (passes(self.jobs, usage.jobs), "running jobs"),
            (passes(self.cores, usage.cores), "cores"),
            (passes(self.nodes, usage.nodes), "nodes"),
            (passes(self.gpus, usage.gpus), "GPUs"),
            (self.memory.is_some_and(|limit| usage.memory > limit.0), "memory"),
        ];
        checks.into_iter().find_map(|(is_passed, name)| is_passed.then_some(name))
    }
}

/// What some jobs hold, as limits count it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub(crate) jobs: u64,
    pub(crate) cores: u64,
    pub(crate) nodes: u64,
    pub(crate) gpus: u64,
    pub(crate) memory: u64,
}

impl Usage {
    #[inline]
    pub(crate) fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            jobs: with(self.jobs, other.jobs),
            cores: with(self.cores, other.cores),
            nodes: with(self.nodes, other.nodes),
            gpus: with(self.gpus, other.gpus),
            memory: with(self.memory, other.memory),
        }
    }
}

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
            default_qos: None,
            total: Limits::default(),
            per_user: Limits::default(),
            per_job: Limits::default(),
            time_limit: None,
        }
    }
}
