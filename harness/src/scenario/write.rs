//! Writing a scenario file.

use gridweave_core::{JobId, Policies, Role, World};
use serde_json::{Map, Value};

use super::faults::FaultTable;
use super::file::{FORMAT, File};
use super::inline::JobTable;
use super::network::NetworkTable;
use super::sites::SiteTable;
use crate::Error;

/// A scenario whose run is that of `policies` on `world` with `seed`.
///
/// Each job is a table of its own, so this is for small worlds.
pub fn to_toml(world: &World, policies: &Policies, seed: u64) -> Result<String, Error> {
    let table = |role| {
        let policy = policies.get(role);
        let mut table = Map::from_iter([("type".to_owned(), policy.name().into())]);
        table.extend(policy.parameters().clone());
        Some(without_nulls(table.into()))
    };
    // In the order in which they were added, so that jobs, locks and users keep their numbers.
    let mut jobs: Vec<JobId> = world.jobs().map(|job| job.id()).collect();
    jobs.sort_by_key(|&job| world.position(job));
    let warm_up = world.jobs().next().map(|first| world.warm_up() - first.submit());
    let faults = world.faults().iter().map(|fault| FaultTable::of(fault, world));
    text(File {
        seed: Some(seed),
        warm_up: warm_up.filter(|span| !span.is_zero()),
        resubmit_limit: Some(world.resubmit_limit()),
        scheduler: table(Role::Scheduler),
        discovery: table(Role::Discovery),
        mutex: table(Role::Mutex),
        network: Some(NetworkTable::of(world)),
        site: world.sites().iter().map(SiteTable::from).collect(),
        fault: faults.collect::<Result<_, _>>()?,
        job: jobs.into_iter().map(|job| JobTable::of(job, world)).collect(),
        ..File::default()
    })
}

pub(super) fn text(file: File) -> Result<String, Error> {
    toml::to_string(&File { format: Some(FORMAT), ..file })
        .map_err(|error| Error::input(format!("a scenario cannot hold this: {error}")))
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
