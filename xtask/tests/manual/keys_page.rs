//! `docs/reference/keys.md`, made from the JSON Schema of scenarios.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::page::{anchor, assert_current, table};

const INTRODUCTION: &str = "\
# Scenario keys

<!-- Made from `gridweave schema` by `INSTA_UPDATE=always cargo test -p xtask --test manual`. -->

This page lists every key of a scenario file. [Scenarios](scenarios.md), [Clusters](clusters.md) and
[Terms of sharing](terms.md) explain how they work together, and [Policies](policies.md) has the parameters of
each policy.";

/// One key may take several kinds of table, as a workload is a log or a generator.
struct Section<'s> {
    path: String,
    tables: Vec<&'s Value>,
}

#[test]
fn the_page_of_keys_is_current() {
    let printed = Command::new(env!("CARGO_BIN_EXE_xtask")).arg("schema").output().unwrap();
    let schema: Value = serde_json::from_slice(&printed.stdout).unwrap();
    let mut blocks = vec![INTRODUCTION.to_owned()];
    let mut sections = vec![Section { path: String::new(), tables: vec![&schema] }];
    let mut done = 0;
    while let Some(Section { path, tables }) = sections.get(done) {
        let (path, tables) = (path.clone(), tables.clone());
        blocks.push(if path.is_empty() { "## Top level".into() } else { format!("## `{path}`") });
        for own in tables {
            blocks.extend(own["description"].as_str().map(str::to_owned));
            let keys = own["properties"].as_object().unwrap().iter();
            let rows = keys.map(|(key, value)| {
                let forms = forms(value, &schema);
                let mut meaning = meaning(own, key, &forms);
                if let Some(inner) = section_of(&mut sections, &path, key, &forms) {
                    meaning += &format!(" See [`{inner}`](#{}).", anchor(inner));
                }
                (key.clone(), meaning)
            });
            blocks.push(table("Key", rows));
        }
        done += 1;
    }
    assert_current(Path::new("docs/reference/keys.md"), &(blocks.join("\n\n") + "\n"));
}

/// Everything that a value may be, through references, choices and lists.
fn forms<'s>(value: &'s Value, schema: &'s Value) -> Vec<&'s Value> {
    let referred = value["$ref"].as_str().and_then(|place| schema.pointer(&place[1..]));
    let choices = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| value[key].as_array());
    let inner = referred.into_iter().chain(value.get("items")).chain(choices.flatten());
    std::iter::once(value).chain(inner.flat_map(|part| forms(part, schema))).collect()
}

/// A policy's table has its name as `type`. Those are on the page of policies.
fn is_policy(form: &&Value) -> bool {
    form["properties"]["type"].get("const").is_some()
}

fn meaning(table: &Value, key: &str, forms: &[&Value]) -> String {
    let description = table["properties"][key]["description"].as_str();
    let description = description.unwrap_or_else(|| panic!("the key {key} is not described"));
    let mut meaning = format!("{}.", description.trim_end_matches('.'));
    if table["required"].as_array().is_some_and(|keys| keys.contains(&key.into())) {
        meaning += " It is required.";
    }
    let listed = forms.iter().filter_map(|form| form["enum"].as_array()).flatten();
    let words = listed.chain(forms.iter().map(|form| &form["const"])).filter_map(Value::as_str);
    let words = Vec::from_iter(BTreeSet::from_iter(words.map(|word| format!("`{word}`"))));
    if forms.iter().any(is_policy) {
        meaning += " It names a [policy](policies.md).";
    } else if !words.is_empty() && forms.iter().all(|form| form.get("properties").is_none()) {
        meaning += &format!(" It is one of {}.", words.join(", "));
    }
    meaning
}

/// The section that has a key's own keys. A table that several keys share is listed under the first.
fn section_of<'a, 's>(
    sections: &'a mut Vec<Section<'s>>,
    parent: &str,
    key: &str,
    forms: &[&'s Value],
) -> Option<&'a str> {
    // A table of one key, such as `{ per_core = "2G" }`, is explained by the key that takes it.
    let has_keys = |form: &&Value| form["properties"].as_object().is_some_and(|k| k.len() > 1);
    let tables = Vec::from_iter(forms.iter().copied().filter(has_keys).filter(|f| !is_policy(f)));
    if tables.is_empty() {
        return None;
    }
    let place = sections.iter().position(|known| known.tables == tables).unwrap_or_else(|| {
        let path = if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") };
        sections.push(Section { path, tables });
        sections.len() - 1
    });
    Some(&sections[place].path)
}
