//! Setting any key of a scenario by its path, as in `site.north.cores`.

use gridweave_core::Role;
use serde_json::{Map, Value, json};

use super::Scenario;
use super::overrides::Overrides;
use super::spelling::keys_of;
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::logs::ReadOptions;

/// The tables whose keys may be named without them, in the order in which they are tried.
const IMPLIED: [&str; 4] = ["sharing", "network", "site", "workload"];

/// The keys at the top that describe the world, and not the file, the seed or the policies.
pub(crate) fn top_keys() -> Vec<&'static str> {
    let roles = Role::ALL.into_iter().filter(|&role| role != Role::Priority).map(Role::name);
    let others = ["format", "seed", "compare"].into_iter().chain(roles);
    let others: Vec<_> = others.collect();
    keys_of(None).into_iter().filter(|key| !others.contains(key)).collect()
}

/// The whole path of the key that `name` stands for, if it is a scenario's.
pub(crate) fn key_path(name: &str) -> Option<String> {
    let (head, rest) = split(name);
    let head = head.replace('-', "_");
    if top_keys().contains(&&*head) {
        return Some(head + rest);
    }
    let table = IMPLIED.iter().find(|&&table| keys_of(Some(table)).contains(&&*head));
    table.filter(|_| rest.is_empty()).map(|table| format!("{table}.{head}"))
}

/// The first key of a path, and the rest from its `.` or `[` on.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.find(['.', '[']).unwrap_or(path.len()))
}

impl Scenario {
    /// This scenario with these values, each under its [`key_path`]. They win over flags too.
    pub(crate) fn with_keys(&self, values: &Map<String, Value>) -> Result<Self, Error> {
        let mut outcome = Ok(());
        let variant = self.variant(|keys, overrides| {
            let mut values = values.iter();
            outcome = values.try_for_each(|(path, value)| self.set(keys, overrides, path, value));
        });
        outcome.map_err(Error::input).and(variant)
    }

    fn set(
        &self,
        keys: &mut Value,
        overrides: &mut Overrides,
        path: &str,
        value: &Value,
    ) -> Result<(), String> {
        let option = path.strip_prefix("workload.").filter(|key| ReadOptions::KEYS.contains(key));
        if let Some(key) = option.filter(|_| !self.plan.logs.is_empty()) {
            if ["from", "until", "user"].contains(&key) {
                self.declare_sites(keys, overrides);
            }
            let read = serde_json::from_value(json!({key: value})).map_err(|e| e.to_string())?;
            overrides.read = overrides.read.overridden_by(&read);
            return Ok(());
        }
        match split(path) {
            ("site", rest) => {
                self.declare_sites(keys, overrides);
                check_site(keys, rest)?;
            }
            ("queue", _) => overrides.queue = None,
            ("priority", "") => overrides.priority.clear(),
            ("warm_up", _) => overrides.warm_up = None,
            ("clock", _) => overrides.clock = None,
            (list @ ("fault" | "job" | "workload"), _) if keys[list].is_null() => {
                return Err(format!("the scenario has no [[{list}]]"));
            }
            _ => {}
        }
        set(keys, &format!(".{path}"), value)?;
        if path.starts_with("site") && path.ends_with(".cores") && !overrides.cores.is_empty() {
            overrides.cores = self.imposed_cores(keys)?;
        }
        Ok(())
    }

    /// Writes down the sites that came from logs or flags, and the sizes that were chosen, so that
    /// they can be changed and so that another window of the logs leaves them as they are.
    pub(super) fn declare_sites(&self, keys: &mut Value, overrides: &Overrides) {
        let declared = keys["site"].as_array().cloned().unwrap_or_default();
        if declared.iter().any(|table| !table["count"].is_null()) && overrides.cores.is_empty() {
            return;
        }
        let table = |(index, site): (usize, &gridweave_core::Site)| {
            let known = declared.iter().find(|table| name_of(table) == site.name);
            let mut table = known.cloned().unwrap_or_else(|| json!({"name": site.name}));
            let folder =
                overrides.cluster.get(index).and_then(|path| std::path::absolute(path).ok());
            if let Some(folder) =
                folder.filter(|folder| table["cluster"].as_str() != folder.to_str())
            {
                table["cluster"] = folder.to_string_lossy().into();
                (table["cores"], table["nodes"]) = Default::default();
            }
            if site.nodes().is_empty() {
                table["cores"] = site.cores.0.into();
            }
            table
        };
        keys["site"] = self.plan.sites.iter().enumerate().map(table).collect();
    }

    /// What `--cores` must be to give the declared sites their sizes.
    fn imposed_cores(&self, keys: &Value) -> Result<Vec<u32>, String> {
        let homes: Vec<_> = match self.plan.sites.len() {
            1 => vec![0],
            _ => self.plan.replays.iter().map(|replay| replay.homes[0].index()).collect(),
        };
        let cores = |home: usize| {
            let value = &keys["site"][home]["cores"];
            let cores = value.as_u64().and_then(|cores| u32::try_from(cores).ok());
            cores.filter(|&cores| cores > 0).ok_or(format!("{value} is not a number of cores"))
        };
        homes.into_iter().map(cores).collect()
    }
}

/// A name may be written as a number.
fn name_of(table: &Value) -> String {
    table["name"].as_str().map_or_else(|| table["name"].to_string(), String::from)
}

/// Refuses a path that goes through a site that there is not.
fn check_site(keys: &Value, path: &str) -> Result<(), String> {
    let tables = keys["site"].as_array().map_or(&[][..], Vec::as_slice);
    let Some(path) = path.strip_prefix('.') else { return Ok(()) };
    let (head, rest) = split(path);
    let is_known = |table: &Value| within(table, path).is_some();
    if rest.is_empty() || keys_of(Some("site")).contains(&head) || tables.iter().any(is_known) {
        return Ok(());
    }
    Err(format!(
        "unknown site {}: {}",
        quoted(head),
        did_you_mean(head, tables.iter().map(name_of))
    ))
}

/// If the path starts with the table's name or that of a site of its group: the rest of the path,
/// and that site's index.
fn within<'p>(table: &Value, path: &'p str) -> Option<(&'p str, Option<usize>)> {
    let rest = path.strip_prefix(&name_of(table))?;
    if rest.starts_with('.') {
        return Some((rest, None));
    }
    let (number, rest) = split(rest.strip_prefix('-')?);
    let index = number.parse::<u64>().ok()?.checked_sub(1)?;
    (index < table["count"].as_u64()? && !rest.is_empty()).then_some((rest, Some(index as usize)))
}

/// `path` is empty, or starts with `.` or `[`. A list that it names no item of is set in every item.
fn set(node: &mut Value, path: &str, value: &Value) -> Result<(), String> {
    let wrong = || format!("{} leads to no key", quoted(path));
    if path.is_empty() {
        *node = value.clone();
        return Ok(());
    }
    if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
        let item = index.parse::<usize>().ok().and_then(|index| node.get_mut(index));
        return set(
            item.ok_or(format!("there is no item [{index}]; the first is [0]"))?,
            rest,
            value,
        );
    }
    let inner = path.strip_prefix('.').ok_or_else(wrong)?;
    match node {
        Value::Array(tables) => {
            let named = tables.iter_mut().find_map(|table| Some((within(table, inner)?, table)));
            match named {
                Some(((rest, None), table)) => set(table, rest, value),
                Some(((rest, Some(index)), group)) => set_member(group, index, &rest[1..], value),
                None => {
                    // A generator's key passes over the logs beside it.
                    let has_generator = tables.iter().any(|table| !table["generator"].is_null());
                    let takes = |table: &&mut Value| !has_generator || table["trace"].is_null();
                    tables.iter_mut().filter(takes).try_for_each(|table| set(table, path, value))
                }
            }
        }
        Value::Null | Value::String(_) => {
            // A policy's name is short for a table with that `type`.
            *node = node.as_str().map_or(json!({}), |name| json!({"type": name}));
            set(node, path, value)
        }
        Value::Object(table) => {
            let (key, rest) = split(inner);
            let proper = Some(key.replace('-', "_")).filter(|key| table.contains_key(key));
            set(table.entry(proper.as_deref().unwrap_or(key)).or_insert(Value::Null), rest, value)
        }
        _ => Err(wrong()),
    }
}

/// The sites of a group take the values of a list in turn.
fn set_member(group: &mut Value, index: usize, key: &str, value: &Value) -> Result<(), String> {
    let values = match &group[key] {
        Value::Null => {
            let (name, key) = (quoted(&name_of(group)), quoted(key));
            return Err(format!("give the group {name} a {key}, for its other sites to keep"));
        }
        Value::Array(values) => values.clone(),
        one => vec![one.clone()],
    };
    let count = group["count"].as_u64().unwrap_or(1) as usize;
    let values = values.into_iter().cycle().take(count).enumerate();
    group[key] = values.map(|(own, old)| if own == index { value.clone() } else { old }).collect();
    Ok(())
}
