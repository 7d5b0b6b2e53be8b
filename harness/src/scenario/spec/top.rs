//! The keys at the top of a scenario.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gridweave_core::{Checkpoint, Discipline, Role, Span};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::compare::CompareTable;
use super::fault::FaultTable;
use super::job::JobTable;
use super::network::NetworkTable;
use super::options::{CostsTable, OptionTable};
use super::promise::PromiseTable;
use super::sharing::SharingTable;
use super::site::{LicenseTable, SiteTable};
use super::values::{PolicyKey, is_default};
use super::workload::{Clock, Trace, Workload};
use crate::input::OneOrMore;

/// The version of the format that is read and written.
pub(super) const FORMAT: u64 = 1;

/// A Gridweave scenario: sites, their jobs, the network, faults and policies.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Gridweave scenario")]
pub(crate) struct Spec {
    /// The version of this format: 1.
    pub(crate) format: Option<u64>,
    /// Decides generated jobs and every random choice; 1 by default.
    pub(crate) seed: Option<u64>,
    /// Jobs arrive this many times as fast; 1 by default.
    pub(crate) load_factor: Option<f64>,
    /// Jobs submitted within this long of the first still run, but are left out of the metrics.
    pub(crate) warm_up: Option<Span>,
    /// Each job of a log or a `[[job]]` table is submitted up to this much earlier or later, by the seed.
    pub(crate) shake: Option<Span>,
    /// A job of a log or a `[[job]]` table whose estimate is its runtime, as it is where a log has none, gets a
    /// round one of up to this many times that; 1 by default.
    pub(crate) overestimate: Option<f64>,
    /// How several logs are lined up in time; on a common clock by default.
    pub(crate) clock: Option<Clock>,
    /// How queues are served where a site does not say; easy by default.
    pub(crate) queue: Option<Discipline>,
    /// How often a job that was killed or failed is submitted again; 3 by default.
    pub(crate) resubmit_limit: Option<u32>,
    /// A key for each role.
    #[serde(flatten, skip_deserializing)]
    #[schemars(skip)]
    pub(crate) policies: BTreeMap<Role, PolicyKey>,
    /// The terms on which every site shares. A site's own table overrides their keys.
    pub(crate) sharing: Option<SharingTable>,
    /// How jobs save their progress at each site that does not say.
    pub(crate) checkpoint: Option<Checkpoint>,
    /// So many more cores, spread over the sites in proportion to their size. The jobs stay the same.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) extra_cores: u32,
    /// Whether a site that a log names and no table declares is added, with a size from its jobs.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) more_sites: bool,
    /// How long messages and inputs take.
    pub(crate) network: Option<NetworkTable>,
    /// The sites. If there are none, they are those that the logs name.
    pub(crate) site: Vec<SiteTable>,
    /// Licenses with several seats.
    pub(crate) license: Vec<LicenseTable>,
    /// Logs to replay, and generators of jobs.
    #[serde(deserialize_with = "read_apart")]
    pub(crate) workload: Vec<Workload>,
    /// Crashes, partitions and dishonest sites.
    pub(crate) fault: Vec<FaultTable>,
    /// Single jobs.
    pub(crate) job: Vec<JobTable>,
    /// What `gridweave compare` tries.
    pub(crate) compare: Option<CompareTable>,
    /// What a study predicted of this scenario.
    pub(crate) promise: Option<PromiseTable>,
    /// The prices by which `gridweave study` weighs its options.
    pub(crate) costs: Option<CostsTable>,
    /// Changes of your own, for `gridweave study` to weigh.
    pub(crate) option: Vec<OptionTable>,
}

/// Serde would not say which key of a workload is wrong, so [`Spec::read`] reads those tables itself.
fn read_apart<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Workload>, D::Error> {
    Vec::<IgnoredAny>::deserialize(source).map(|_| Vec::new())
}

impl Spec {
    /// The workloads that are logs.
    pub(crate) fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.workload.iter().filter_map(|workload| match workload {
            Workload::Log(trace) => Some(&**trace),
            Workload::Generated(_) => None,
        })
    }

    pub(crate) fn traces_mut(&mut self) -> impl Iterator<Item = &mut Trace> {
        self.workload.iter_mut().filter_map(|workload| match workload {
            Workload::Log(trace) => Some(&mut **trace),
            Workload::Generated(_) => None,
        })
    }

    /// Gives every site this queue. One with a cluster's folder does not take the scenario's by itself.
    pub(crate) fn set_queue(&mut self, queue: Discipline) {
        self.queue = Some(queue);
        for site in &mut self.site {
            site.queue = site.cluster.is_some().then(|| OneOrMore::one(queue));
        }
    }

    /// Changes the paths of its logs and of its clusters' folders. A file has them relative to itself,
    /// and a `Spec` relative to the current folder.
    pub(super) fn change_paths(&mut self, change: impl Fn(&Path) -> PathBuf) {
        for trace in self.traces_mut().filter(|trace| trace.trace != Path::new("-")) {
            trace.trace = change(&trace.trace);
        }
        if let Some(promise) = &mut self.promise {
            promise.today = change(&promise.today);
        }
        for site in &mut self.site {
            site.cluster = site.cluster.as_deref().map(&change);
            site.recorded_cluster = site.recorded_cluster.as_deref().map(&change);
        }
    }
}
