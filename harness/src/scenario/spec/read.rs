//! The one reader of scenarios.

use std::collections::BTreeMap;
use std::path::Path;

use gridweave_core::{Role, World};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::options::{CostsTable, OptionTable};
use super::schema::{keys_of, schema};
use super::spelling::respell;
use super::top::{FORMAT, Spec};
use super::workload::Workload;
use crate::Error;
use crate::input::{Document, KeyPath, one_or_many, quoted};

impl Spec {
    /// `value` is the document's own, or an edited copy. The paths in it are relative to `folder`.
    pub(crate) fn read(document: &Document, value: &Value, folder: &Path) -> Result<Self, Error> {
        let fail = |key, cause: &str| Err(document.error_at(&KeyPath::root().key(key), cause));
        let mut value = respell(value, schema()?).map_err(|bad| bad.locate(document))?;
        // The version comes first, since a newer file may have keys that are unknown here.
        if let Some(format) = value["format"].as_u64().filter(|&format| format != FORMAT) {
            return fail("format", &format!("this Gridweave reads format {FORMAT}, not {format}"));
        }
        for key in ["workload", "site", "license", "fault", "job", "option"] {
            if value[key].is_object() {
                return fail(key, &format!("must be a list of tables: write [[{key}]]"));
            }
        }
        for partition in tables(&mut value, "site").flat_map(|site| tables(site, "partition")) {
            if let Some(nodes) = partition.get_mut("nodes").filter(|nodes| nodes.is_string()) {
                *nodes = vec![nodes.take()].into();
            }
        }
        let top = take_roles(document, &mut value, &keys_of(None), KeyPath::root())?;
        let compared = value.get_mut("compare").map(|table| {
            take_roles::<Names>(
                document,
                table,
                &keys_of(Some("compare")),
                KeyPath::root().key("compare"),
            )
        });
        let of_sites = keys_of(Some("site"));
        let own = tables(&mut value, "site").enumerate().map(|(index, table)| {
            take_roles(document, table, &of_sites, KeyPath::root().key("site").index(index))
        });
        let own = own.collect::<Result<Vec<_>, _>>()?;
        let mut spec = Self { policies: top, ..document.deserialize_at(&KeyPath::root(), &value)? };
        spec.site.iter_mut().zip(own).for_each(|(table, own)| table.policies = own);
        if let Some((table, lists)) = spec.compare.as_mut().zip(compared.transpose()?) {
            table.policies = lists.into_iter().map(|(role, Names(names))| (role, names)).collect();
        }
        if let Some(Err(cause)) = spec.load_factor.map(check_load_factor) {
            return fail("load_factor", &cause);
        }
        if spec.overestimate.is_some_and(|most| !(1.0..=1000.0).contains(&most)) {
            return fail("overestimate", "must be from 1 to 1000");
        }
        (spec.costs.iter().try_for_each(CostsTable::check))
            .and_then(|()| OptionTable::check_all(&spec.option))
            .map_err(|bad| bad.locate(document))?;
        if spec.resubmit_limit > Some(World::MAX_RESUBMITS) {
            return fail("resubmit_limit", &format!("must be at most {}", World::MAX_RESUBMITS));
        }
        for (index, table) in tables(&mut value, "workload").enumerate() {
            let path = KeyPath::root().key("workload").index(index);
            spec.workload.push(Workload::read(document, path, table)?);
        }
        spec.change_paths(|path| folder.join(path));
        Ok(spec)
    }
}

#[derive(Deserialize)]
struct Names(#[serde(deserialize_with = "one_or_many")] Vec<String>);

/// Takes the keys of roles out of a table, which may have the `known` keys and stands at `path`. Serde knows
/// only the others, so it is here that an unknown key is told which there are.
fn take_roles<T: DeserializeOwned>(
    document: &Document,
    table: &mut Value,
    known: &[&str],
    path: KeyPath,
) -> Result<BTreeMap<Role, T>, Error> {
    let Some(table) = table.as_object_mut() else { return Ok(BTreeMap::new()) };
    if let Some(key) = table.keys().find(|key| !known.contains(&key.as_str())) {
        let known = Vec::from_iter(known.iter().map(|key| quoted(key))).join(", ");
        let cause = format!("unknown key {}, expected one of {known}", quoted(key));
        return Err(document.error_at(&path.key(key), cause));
    }
    let take = |role: Role| {
        let value = table.shift_remove(role.name()).filter(|value| !value.is_null())?;
        Some(document.deserialize_at(&path.key(role.name()), &value).map(|key| (role, key)))
    };
    Role::ALL.into_iter().filter_map(take).collect()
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
