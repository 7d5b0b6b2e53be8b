//! `[[workload]]` tables.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::generator::Generator;
use super::partial::Partial;
use super::values::Name;
use crate::Error;
use crate::input::{Document, KeyPath, did_you_mean, quoted};
use crate::logs::ReadOptions;

/// How several logs are lined up in time.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Clock {
    /// As they happened, by their dates
    #[default]
    Common,
    /// Each from its own first job
    Own,
}

/// A log to replay, or a generator of jobs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum Workload {
    Log(Box<Trace>),
    Generated(#[schemars(with = "Generator")] Partial<Generator>),
}

/// A log to replay.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Trace {
    /// The log's path, relative to the scenario file.
    pub(crate) trace: PathBuf,
    /// What results call the log; by default its file name up to the first dot.
    pub(crate) name: Option<Name>,
    /// The home of all its jobs, in place of the sites that the log names.
    pub(crate) site: Option<Name>,
    #[serde(flatten)]
    pub(crate) options: ReadOptions,
    /// Where it stands in the scenario file: at the root if a flag names it.
    #[serde(skip)]
    pub(crate) path: KeyPath,
}

impl Workload {
    pub(crate) fn log(file: &Path) -> Self {
        Self::Log(Box::new(Trace { trace: file.to_owned(), ..Trace::default() }))
    }

    pub(super) fn read(document: &Document, path: KeyPath, table: &Value) -> Result<Self, Error> {
        let keys = table.as_object().cloned().unwrap_or_default();
        match (table.get("trace"), table.get("generator")) {
            (Some(_), None) => Ok(Self::Log(Box::new(Trace::read(document, path, keys)?))),
            (None, Some(_)) => Ok(Self::Generated(Partial::new(keys))),
            (Some(_), Some(_)) => {
                let cause = "give `trace` or `generator`, not both";
                Err(document.error_at(&path.key("generator"), cause))
            }
            (None, None) => {
                let keys: Vec<_> = keys.keys().take(10).map(|key| quoted(key)).collect();
                let has = if keys.is_empty() { "no keys".into() } else { keys.join(", ") };
                let cause = format!(
                    "needs `trace` (a log) or `generator` (\"poisson\" or \"realistic\"), but has {has}"
                );
                Err(document.error_at(&path, cause))
            }
        }
    }
}

impl Trace {
    fn read(
        document: &Document,
        path: KeyPath,
        mut keys: Map<String, Value>,
    ) -> Result<Self, Error> {
        const OWN: [&str; 3] = ["trace", "name", "site"];
        let [trace, name, site] = OWN.map(|key| keys.shift_remove(key).unwrap_or_default());
        if let Some(key) = keys.keys().find(|key| !ReadOptions::KEYS.contains(&key.as_str())) {
            let advice = did_you_mean(key, OWN.iter().chain(&ReadOptions::KEYS));
            let cause = format!("unknown key {} beside `trace`: {advice}", quoted(key));
            return Err(document.error_at(&path.key(key), cause));
        }
        Ok(Self {
            trace: document.deserialize_at(&path.key("trace"), &trace)?,
            name: document.deserialize_at(&path.key("name"), &name)?,
            site: document.deserialize_at(&path.key("site"), &site)?,
            options: document.deserialize_at(&path, &keys.into())?,
            path,
        })
    }

    /// What it is called, unless another log is called so too.
    pub(crate) fn own_name(&self) -> String {
        match (&self.name, self.trace.file_prefix()) {
            (Some(name), _) => name.to_string(),
            (None, Some(stem)) if self.trace != Path::new("-") => stem.to_string_lossy().into(),
            _ => "log".into(),
        }
    }
}

/// A different name for each log.
pub(crate) fn log_names<'t>(traces: impl IntoIterator<Item = &'t Trace>) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for trace in traces {
        let wanted = trace.own_name();
        let mut name = wanted.clone();
        for copy in 2.. {
            if !names.contains(&name) {
                break;
            }
            name = format!("{wanted}-{copy}");
        }
        names.push(name);
    }
    names
}
