//! The one writer of scenarios.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::partial::without_nulls;
use super::top::{FORMAT, Spec};
use crate::Error;
use crate::output::{printable, printable_json};

impl Spec {
    /// The text that reads back as this scenario, for a file at `place`.
    pub(crate) fn to_toml(&self, place: Option<&Path>) -> Result<String, Error> {
        let mut spec = Self { format: Some(FORMAT), ..self.clone() };
        spec.change_paths(|path| seen_from(place, path));
        let (mut top, mut tables, none) = (String::new(), String::new(), BTreeMap::new());
        for (key, value) in keys(&spec)? {
            match &value {
                Value::Object(_) => tables += &format!("\n[{key}]\n{}", table_text(&value, &none)?),
                Value::Array(items) if items.iter().all(Value::is_object) => {
                    for (index, item) in items.iter().enumerate() {
                        let comments =
                            if key == "site" { &self.site[index].comments } else { &none };
                        tables += &format!("\n[[{key}]]\n{}", table_text(item, comments)?);
                    }
                }
                _ => top += &format!("{key} = {}\n", inline(&value)),
            }
        }
        Ok(top + &tables)
    }
}

fn keys(table: &impl Serialize) -> Result<impl Iterator<Item = (String, Value)>, Error> {
    let unwritable = |cause| Error::input(format!("a scenario cannot hold this: {cause}"));
    let keys = without_nulls(serde_json::to_value(table).map_err(unwritable)?);
    Ok(keys.as_object().cloned().into_iter().flatten())
}

/// What stands under a table's header. Each key has a line, and so has each table in a list.
pub(crate) fn table_text(
    table: &impl Serialize,
    comments: &BTreeMap<String, String>,
) -> Result<String, Error> {
    let mut text = String::new();
    for (key, value) in keys(table)? {
        let tables = value.as_array().filter(|items| items.iter().any(Value::is_object));
        let line = format!(
            "{} = {}",
            spelled(&key),
            tables.map_or_else(|| inline(&value), |_| "[".into())
        );
        text += &match comments.get(&key) {
            Some(comment) => commented(&line, comment),
            None => line + "\n",
        };
        if let Some(tables) = tables {
            text.extend(tables.iter().map(|table| format!("  {},\n", inline(table))));
            text += "]\n";
        }
    }
    Ok(text)
}

pub(crate) fn commented(line: &str, comment: &str) -> String {
    format!("{line:21} # {}\n", printable(comment))
}

/// A value on one line. JSON spells strings, numbers and flags as TOML does.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(keys) => {
            let pairs =
                keys.iter().map(|(key, value)| format!("{} = {}", spelled(key), inline(value)));
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        }
        _ => printable_json(value.to_string()),
    }
}

/// A key, in quotes if it needs them.
fn spelled(key: &str) -> String {
    let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if !key.is_empty() && key.chars().all(is_bare) { key.into() } else { inline(&key.into()) }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scenario::spec::{BUILT_IN, Origin};

    fn read(text: &str) -> Spec {
        Origin::parse("written", text).unwrap().spec().unwrap()
    }

    #[test]
    fn every_key_reads_back_as_it_was_written() {
        let stored = ["5103f71", "259c8d0"].map(|commit| {
            format!("{}/tests/it/released/{commit}/every-key.toml", env!("CARGO_MANIFEST_DIR"))
        });
        for name in stored.iter().map(String::as_str).chain(BUILT_IN.iter().copied()) {
            let spec = Spec {
                format: Some(FORMAT),
                ..Origin::open(name.as_ref()).unwrap().spec().unwrap()
            };
            assert_eq!(format!("{:#?}", read(&spec.to_toml(None).unwrap())), format!("{spec:#?}"));
        }
    }

    #[test]
    fn a_reason_stands_beside_each_key_that_it_explains_and_stays_a_comment() {
        let mut spec = read("site = [{ name = 'a', cores = 4, attributes = { 'a b' = 1 } }]");
        let changed = spec.site[0].change_because("seen\nseed = 2", |site| {
            site.free_rider = true;
            site.outage = Some(vec![Default::default()]);
        });
        assert_eq!(json!(changed), json!({ "free_rider": true, "outage": [{}] }));
        let text = spec.to_toml(None).unwrap();
        let commented = text.lines().filter(|line| line.contains("# seen"));
        assert!(commented.map(|line| line.split(' ').next().unwrap()).eq(changed.keys()), "{text}");
        assert_eq!(json!(read(&text).site), json!(spec.site));
    }
}
