//! The one reader of scenarios.

use std::path::Path;

use gridweave_core::World;
use serde_json::Value;

use super::schema::schema;
use super::spelling::respell;
use super::top::{FORMAT, Spec};
use super::workload::Workload;
use crate::Error;
use crate::input::{Document, KeyPath};

impl Spec {
    /// `value` is the document's own, or an edited copy. The paths in it are relative to `folder`.
    pub(crate) fn read(document: &Document, value: &Value, folder: &Path) -> Result<Self, Error> {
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
        let mut spec: Self = document.deserialize_at(&KeyPath::root(), &value)?;
        if let Some(Err(cause)) = spec.load_factor.map(check_load_factor) {
            return fail("load_factor", &cause);
        }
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

fn tables<'v>(value: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    value.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(crate) fn check_load_factor(factor: f64) -> Result<f64, String> {
    match factor {
        0.001..=1000.0 => Ok(factor),
        _ => Err(format!("must be from 0.001 to 1000, not {factor}")),
    }
}
