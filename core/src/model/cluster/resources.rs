//! Amounts of the resources that accounting tracks, and weights for them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::bytes::Bytes;
use crate::model::defaults::is_default;

/// What a job asks for or holds, or what a partition has: Slurm's trackable resources.
///
/// Types of GPU and licenses match in any letter case, and here they are in lower case.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// Cores.
    pub cores: u64,
    /// Nodes.
    pub nodes: u64,
    /// GPUs of any type.
    pub gpus: u64,
    /// Those of them that are known to be of each type.
    pub gpu_types: BTreeMap<String, u64>,
    /// Memory.
    pub memory: Bytes,
    /// The seats of each of the site's licenses.
    pub licenses: BTreeMap<String, u64>,
    /// What a job is charged for these in each second, by its partition's [weights](crate::Partition::billing).
    pub billing: f64,
}

/// A weight for each resource. What is not set weighs nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weights {
    /// That of cores.
    #[serde(skip_serializing_if = "is_default")]
    pub cores: f64,
    /// That of nodes.
    #[serde(skip_serializing_if = "is_default")]
    pub nodes: f64,
    /// That of GPUs of any type.
    #[serde(skip_serializing_if = "is_default")]
    pub gpus: f64,
    /// That of the GPUs of each type, besides.
    #[serde(skip_serializing_if = "is_default")]
    pub gpu_types: BTreeMap<String, f64>,
    /// That of memory, which is counted in GiB.
    #[serde(skip_serializing_if = "is_default")]
    pub memory: f64,
    /// That of the seats of each license.
    #[serde(skip_serializing_if = "is_default")]
    pub licenses: BTreeMap<String, f64>,
}

impl Weights {
    /// Each weight with the amount of its resource, always in the same order. Licenses come last.
    pub fn terms(&self, of: &Resources) -> impl Iterator<Item = (f64, f64)> {
        fn by_name(
            weights: &BTreeMap<String, f64>,
            amounts: &BTreeMap<String, u64>,
        ) -> impl Iterator<Item = (f64, f64)> {
            weights.iter().map(|(name, &weight)| {
                (weight, amounts.get(&name.to_ascii_lowercase()).map_or(0.0, |&n| n as f64))
            })
        }
        let plain = [
            (self.cores, of.cores as f64),
            (self.nodes, of.nodes as f64),
            (self.gpus, of.gpus as f64),
            (self.memory, of.memory.0 as f64 / f64::from(1 << 30)),
        ];
        let named =
            by_name(&self.gpu_types, &of.gpu_types).chain(by_name(&self.licenses, &of.licenses));
        plain.into_iter().chain(named)
    }

    /// The sum of the weighted resources, or the greatest of them plus the licenses.
    pub(crate) fn billing(&self, of: &Resources, takes_greatest: bool) -> f64 {
        let mut terms = self.terms(of).map(|(weight, amount)| weight * amount);
        let of_nodes = terms.by_ref().take(4 + self.gpu_types.len());
        let of_nodes = if takes_greatest { of_nodes.fold(0.0, f64::max) } else { of_nodes.sum() };
        of_nodes + terms.sum::<f64>()
    }

    /// Whether each weight is from 0 to 1e12.
    pub fn are_valid(&self) -> bool {
        self.terms(&Resources::default()).all(|(weight, _)| (0.0..=1e12).contains(&weight))
    }
}
