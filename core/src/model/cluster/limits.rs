//! Limits on what some jobs hold together.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::resources::Resources;
use crate::model::bytes::Bytes;
use crate::model::defaults::is_default;

/// The most that some running jobs may hold together. What is not set has no limit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// Running jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub jobs: Option<u32>,
    /// Cores.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<u32>,
    /// Nodes. One that several of the jobs share counts once.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Option<u32>,
    /// GPUs.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: Option<u32>,
    /// The GPUs of each type. Such a limit holds only the jobs that ask for that type.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_types: BTreeMap<String, u32>,
    /// Memory.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Bytes>,
    /// What their partitions charge for them.
    #[serde(skip_serializing_if = "is_default")]
    pub billing: Option<u32>,
    /// Resources times the minutes that are left until the jobs' time limits.
    #[serde(skip_serializing_if = "is_default")]
    pub running_minutes: RunningMinutes,
    /// How many waiting jobs gain age. The next begins to when one of them starts.
    #[serde(skip_serializing_if = "is_default")]
    pub accruing: Option<u32>,
    /// Whether a job that is over these limits by itself may run alone. If not, it is never started.
    #[serde(skip_serializing_if = "is_default")]
    pub spares_one: bool,
}

/// Limits on the sum, over running jobs, of a resource times the minutes left until the job's time limit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RunningMinutes {
    /// Core-minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: Option<u64>,
    /// Node-minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: Option<u64>,
    /// GPU-minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: Option<u64>,
    /// Those of each type of GPU.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_types: BTreeMap<String, u64>,
    /// Memory times minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: Option<Bytes>,
    /// Billing times minutes.
    #[serde(skip_serializing_if = "is_default")]
    pub billing: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Jobs,
    Cores,
    Nodes,
    Gpus,
    GpuType(String),
    Memory,
    Billing,
}

/// What one limit counts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Held(Resource),
    Minutes(Resource),
    Accruing,
}

impl Resource {
    /// How much of it is one job that has these resources.
    pub(crate) fn amount(&self, of: &Resources) -> u64 {
        match self {
            Self::Jobs => 1,
            Self::Cores => of.cores,
            Self::Nodes => of.nodes,
            Self::Gpus => of.gpus,
            Self::GpuType(name) => of.gpu_types.get(name).copied().unwrap_or(0),
            Self::Memory => of.memory.0,
            Self::Billing => of.billing as u64,
        }
    }
}

impl Limits {
    /// Each limit that is set.
    pub(crate) fn each(&self) -> impl Iterator<Item = (Measure, u64)> {
        use Measure::{Held, Minutes};
        use Resource::{Billing, Cores, GpuType, Gpus, Jobs, Memory, Nodes};
        let (minutes, wide) = (&self.running_minutes, |most: Option<u32>| most.map(u64::from));
        let plain = [
            (Held(Jobs), wide(self.jobs)),
            (Held(Cores), wide(self.cores)),
            (Held(Nodes), wide(self.nodes)),
            (Held(Gpus), wide(self.gpus)),
            (Held(Memory), self.memory.map(|most| most.0)),
            (Held(Billing), wide(self.billing)),
            (Minutes(Cores), minutes.cores),
            (Minutes(Nodes), minutes.nodes),
            (Minutes(Gpus), minutes.gpus),
            (Minutes(Memory), minutes.memory.map(|most| most.0)),
            (Minutes(Billing), minutes.billing),
            (Measure::Accruing, wide(self.accruing)),
        ];
        let held = self
            .gpu_types
            .iter()
            .map(|(name, &most)| (Held(GpuType(name.to_ascii_lowercase())), most.into()));
        let timed = minutes
            .gpu_types
            .iter()
            .map(|(name, &most)| (Minutes(GpuType(name.to_ascii_lowercase())), most));
        plain
            .into_iter()
            .filter_map(|(measure, most)| Some((measure, most?)))
            .chain(held)
            .chain(timed)
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = match self {
            Self::Accruing => return f.write_str("jobs that gain age"),
            Self::Held(resource) => resource,
            Self::Minutes(resource) => f.write_str("running minutes of ").map(|()| resource)?,
        };
        match resource {
            Resource::Jobs => f.write_str("running jobs"),
            Resource::Cores => f.write_str("cores"),
            Resource::Nodes => f.write_str("nodes"),
            Resource::Gpus => f.write_str("GPUs"),
            Resource::GpuType(name) => write!(f, "{name} GPUs"),
            Resource::Memory => f.write_str("memory"),
            Resource::Billing => f.write_str("billing"),
        }
    }
}
