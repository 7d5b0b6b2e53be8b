//! Writing a scenario out, with all that flags said of it.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::Scenario;
use super::file::{FORMAT, without_nulls};
use super::schema::schema;
use super::spelling::respell;
use crate::Error;

impl Scenario {
    /// This scenario with every site declared by a table of its own, and with the flags that describe
    /// its world written into its keys. It has the same worlds.
    pub(crate) fn spelled_out(&self) -> Result<Self, Error> {
        let mut keys = self.keys()?;
        let flags = &self.overrides;
        self.declare_sites(&mut keys, flags);
        for table in keys["site"].as_array_mut().into_iter().flatten() {
            flags.queue.inspect(|queue| table["queue"] = json!(queue));
            if let Some(order) = flags.order().filter(|&order| table["priority"]["type"] != order) {
                table["priority"] = order.into();
            }
        }
        if !flags.trace.is_empty() {
            let absolute = flags
                .trace
                .iter()
                .map(|path| json!({ "trace": std::path::absolute(path).unwrap_or(path.clone()) }));
            (keys["workload"], keys["job"]) = (absolute.collect(), Value::Null);
        }
        let logs = keys["workload"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter(|table| !table["trace"].is_null());
        let mut has_open_log = false;
        for (table, replay) in logs.zip(&self.plan.replays) {
            let read = without_nulls(json!(flags.read));
            read.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| table[key] = value.clone());
            let is_merged =
                !flags.cores.is_empty() || !flags.cluster.is_empty() || self.site_count() == 1;
            if is_merged && table["site"].is_null() {
                table["site"] = self.sites()[replay.homes[0].index()].name.clone().into();
            }
            has_open_log |= table["site"].is_null();
        }
        let has_own_sites = !self.keys()?["site"].is_null();
        let values = [
            ("seed", json!(flags.seed)),
            ("load_factor", json!(flags.load_factor)),
            ("warm_up", json!(flags.warm_up)),
            ("clock", json!(flags.clock)),
            ("more_sites", json!((has_open_log && !has_own_sites).then_some(true))),
        ];
        values
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(key, value)| keys[key] = value);
        let (set, filter, as_published) =
            (flags.set.clone(), flags.filter.clone(), flags.as_published);
        let overrides = super::Overrides {
            set,
            filter,
            as_published,
            catalog: flags.catalog.clone(),
            ..Default::default()
        };
        let origin = super::Origin { edited: Some(without_nulls(keys)), ..self.origin.clone() };
        let mut whole = Self::load_again(origin, &overrides, self.reading.clone())?;
        whole.notes.clone_from(&self.notes);
        Ok(whole)
    }

    /// Its keys, spelled as in the schema.
    pub(crate) fn keys(&self) -> Result<Value, Error> {
        respell(self.origin.value(), schema()?).map_err(|bad| bad.locate(&self.origin.document))
    }

    /// The text of a scenario that is [spelled out](Self::spelled_out), for a file at `place`. Without
    /// `has_window` it replays its logs whole.
    pub(crate) fn to_toml(&self, place: Option<&Path>, has_window: bool) -> Result<String, Error> {
        let mut keys = json!({ "format": FORMAT });
        self.keys()?
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| keys[key] = value.clone());
        for (list, key) in [("workload", "trace"), ("site", "cluster")] {
            for table in keys[list]
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter(|table| table[key].is_string())
            {
                let path = self.origin.folder().join(table[key].as_str().unwrap_or_default());
                let path = std::path::absolute(&path).unwrap_or(path);
                let here = std::env::current_dir().unwrap_or_default();
                table[key] = json!(seen_from(place, path.strip_prefix(here).unwrap_or(&path)));
                if list == "workload" && !has_window {
                    ["from", "until"].into_iter().for_each(|bound| table[bound] = Value::Null);
                }
            }
        }
        toml::to_string(&without_nulls(keys)).map_err(Error::failure)
    }
}

/// The path of `log` from the folder of the scenario file, if there is one.
pub(crate) fn seen_from(scenario: Option<&Path>, log: &Path) -> PathBuf {
    let folder_of = |file: &Path| Path::new(".").join(file).parent()?.canonicalize().ok();
    let relative = || {
        let (from, to) = (folder_of(scenario?)?, folder_of(log)?);
        let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
        let up = from.components().skip(shared).map(|_| Component::ParentDir);
        let folder: PathBuf = up.chain(to.components().skip(shared)).collect();
        Some(folder.join(log.file_name()?))
    };
    relative().filter(|_| log.is_relative() && log.exists()).unwrap_or_else(|| log.to_owned())
}
