//! The one way in which a user's text names a key of a scenario: by its path, as in `site.north.cores`.

use std::path::Path;

use gridweave_core::Role;
use serde_json::{Map, Value, json};

use super::origin::Origin;
use super::partial::without_nulls;
use super::roles::is_inherited;
use super::schema::keys_of;
use super::top::Spec;
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::logs::ReadOptions;

/// The tables whose keys may be named without them, in the order in which they are tried.
const IMPLIED: [&str; 4] = ["sharing", "network", "site", "workload"];

/// The keys at the top that describe the world, and not the file, the seed or the policies.
pub(crate) fn top_keys() -> Vec<&'static str> {
    let roles = Role::ALL.into_iter().filter(|&role| !is_inherited(role)).map(Role::name);
    let others = ["format", "seed", "compare", "costs", "option"].into_iter().chain(roles);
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

/// Whether a path names a site's key, or chooses the jobs from which sites are sized.
pub(crate) fn changes_sites(path: &str) -> bool {
    split(path).0 == "site" || ["workload.from", "workload.until", "workload.user"].contains(&path)
}

impl Spec {
    /// This scenario, which came from `origin`, as if its file had these values, each at its [`key_path`].
    pub(crate) fn with_keys(
        &self,
        values: &Map<String, Value>,
        origin: &Origin,
    ) -> Result<Self, Error> {
        let mut keys = without_nulls(serde_json::to_value(self).map_err(Error::input)?);
        for (path, value) in values {
            let is_file =
                [".trace", ".cluster", ".recorded_cluster"].iter().any(|key| path.ends_with(key));
            let file = value.as_str().filter(|_| is_file).map(|file| origin.folder().join(file));
            let value = file.map_or_else(|| value.clone(), |file| file.to_string_lossy().into());
            check_list(&keys, path)
                .and_then(|()| set(&mut keys, &format!(".{path}"), &value))
                .map_err(Error::input)?;
        }
        Self::read(&origin.document, &keys, Path::new(""))
    }
}

/// A name may be written as a number.
fn name_of(table: &Value) -> String {
    table["name"].as_str().map_or_else(|| table["name"].to_string(), String::from)
}

/// Refuses a path that goes through an empty list, or through a site that there is not.
fn check_list(keys: &Value, path: &str) -> Result<(), String> {
    let (list, path) = split(path);
    let Some(tables) = keys[list].as_array() else { return Ok(()) };
    if tables.is_empty() && !path.is_empty() {
        return Err(format!("the scenario has no [[{list}]]"));
    }
    let Some(path) = path.strip_prefix('.').filter(|_| list == "site") else { return Ok(()) };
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
                    // Of logs and generators side by side, a key is for those that have it.
                    let kind =
                        if ReadOptions::KEYS.contains(&inner) { "trace" } else { "generator" };
                    let has_kind = tables.iter().any(|table| !table[kind].is_null());
                    let takes = |table: &&mut Value| !has_kind || !table[kind].is_null();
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
