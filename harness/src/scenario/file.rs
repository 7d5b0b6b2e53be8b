//! The keys at the top of a scenario file.

use std::fmt::Display;

use gridweave_core::{Discipline, Span, World};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::cluster::LicenseTable;
use super::compare_table::CompareTable;
use super::faults::FaultTable;
use super::inline::JobTable;
use super::network::NetworkTable;
use super::replay::Clock;
use super::schema::schema;
use super::sharing::SharingTable;
use super::site_table::SiteTable;
use super::spelling::respell;
use crate::Error;
use crate::input::{Document, KeyPath};

/// The version of the format that is read and written.
pub(super) const FORMAT: u64 = 1;

/// A Gridweave scenario: sites, their jobs, the network, faults and policies.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Gridweave scenario")]
pub(super) struct File {
    /// The version of this format: 1.
    pub(super) format: Option<u64>,
    /// Decides generated jobs and every random choice; 1 by default.
    pub(super) seed: Option<u64>,
    /// Jobs arrive this many times as fast; 1 by default.
    pub(super) load_factor: Option<f64>,
    /// Jobs submitted within this long of the first still run, but are left out of the metrics.
    pub(super) warm_up: Option<Span>,
    /// How several logs are lined up in time; on a common clock by default.
    pub(super) clock: Option<Clock>,
    /// How queues are served where a site does not say; easy by default.
    pub(super) queue: Option<Discipline>,
    /// The order of queues where a site does not say; submit-order by default.
    pub(super) priority: Option<Value>,
    /// How often a job that was killed or failed is submitted again; 3 by default.
    pub(super) resubmit_limit: Option<u32>,
    /// Decides where jobs run.
    pub(super) scheduler: Option<Value>,
    /// Finds the sites that could take a job. Of a list, each is asked if those before it find none.
    pub(super) discovery: Option<Value>,
    /// Grants locks.
    pub(super) mutex: Option<Value>,
    /// Gate whom sites deal with, under any scheduler.
    pub(super) filter: Option<Value>,
    /// The terms on which every site shares. A site's own table overrides their keys.
    pub(super) sharing: SharingTable,
    /// So many more cores, spread over the sites in proportion to their size. The jobs stay the same.
    pub(super) extra_cores: u32,
    /// Whether a site that a log names and no table declares is added, with a size from its jobs.
    pub(super) more_sites: bool,
    /// How long messages and inputs take.
    pub(super) network: Option<NetworkTable>,
    /// The sites. If there are none, they are those that the logs name.
    pub(super) site: Vec<SiteTable>,
    /// Licenses with several seats.
    pub(super) license: Vec<LicenseTable>,
    /// Logs to replay, and generators of jobs.
    pub(super) workload: Vec<Value>,
    /// Crashes, partitions and dishonest sites.
    pub(super) fault: Vec<FaultTable>,
    /// Single jobs.
    pub(super) job: Vec<JobTable>,
    /// What `gridweave compare` tries.
    pub(super) compare: CompareTable,
}

impl File {
    /// `value` is the document's own, or an edited copy.
    pub(super) fn read(document: &Document, value: &Value) -> Result<Self, Error> {
        let fail = |key, cause: &str| Err(document.error_at(&KeyPath::root().key(key), cause));
        let mut value = respell(value, schema()?).map_err(|bad| bad.locate(document))?;
        // The version comes first, since a newer file may have keys that are unknown here.
        if let Some(format) = value["format"].as_u64().filter(|&format| format != FORMAT) {
            return fail("format", &format!("this Gridweave reads format {FORMAT}, not {format}"));
        }
        for key in ["workload", "site", "license", "fault", "job"] {
            if value[key].is_object() {
                return fail(key, &format!("must be a list of tables: write [[{key}]]"));
            }
        }
        for partition in tables(&mut value, "site").flat_map(|site| tables(site, "partition")) {
            if let Some(nodes) = partition.get_mut("nodes").filter(|nodes| nodes.is_string()) {
                *nodes = vec![nodes.take()].into();
            }
        }
        let file: Self = document.deserialize_at(&KeyPath::root(), &value)?;
        if let Some(Err(cause)) = file.load_factor.map(check_load_factor) {
            return fail("load_factor", &cause);
        }
        if file.resubmit_limit > Some(World::MAX_RESUBMITS) {
            return fail("resubmit_limit", &format!("must be at most {}", World::MAX_RESUBMITS));
        }
        Ok(file)
    }
}

fn tables<'v>(value: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(crate) fn check_load_factor(factor: f64) -> Result<f64, String> {
    match factor {
        0.001..=1000.0 => Ok(factor),
        _ => Err(format!("must be from 0.001 to 1000, not {factor}")),
    }
}

/// A value that is wrong, and where in the file it is.
#[derive(Debug)]
pub(super) struct Invalid {
    path: KeyPath,
    cause: String,
}

impl Invalid {
    pub(super) fn at(path: KeyPath, cause: impl Display) -> Self {
        Self { path, cause: cause.to_string() }
    }

    pub(super) fn locate(self, document: &Document) -> Error {
        document.error_at(&self.path, self.cause)
    }

    /// The error where there is no file to point at.
    pub(super) fn unlocated(self) -> Error {
        match self.path == KeyPath::root() {
            true => Error::input(self.cause),
            false => Error::input(format!("{}: {}", self.path, self.cause)),
        }
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// TOML has no null: a key that is not set is left out.
pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(table) => {
            let entries = table.into_iter().filter(|(_, value)| !value.is_null());
            entries.map(|(key, value)| (key, without_nulls(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
