//! `[[workload]]` tables.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::generator::Generator;
use super::name::Name;
use crate::Error;
use crate::input::{Document, KeyPath, did_you_mean, quoted};
use crate::logs::ReadOptions;

/// A log to replay.
#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Trace {
    /// The log's path, relative to the scenario file.
    pub(super) trace: PathBuf,
    /// What results call the log; by default its file name up to the first dot.
    pub(super) name: Option<Name>,
    /// The home of all its jobs, in place of the sites that the log names.
    pub(super) site: Option<Name>,
    /// From the keys that stand beside these.
    #[serde(skip)]
    pub(super) options: ReadOptions,
    /// Where it stands in the scenario file.
    #[serde(skip)]
    pub(super) path: KeyPath,
}

impl Trace {
    const KEYS: [&str; 3] = ["trace", "name", "site"];

    /// A log that the command line names.
    pub(super) fn new(file: &Path) -> Self {
        let (options, path) = Default::default();
        Self { trace: file.to_owned(), name: None, site: None, options, path }
    }

    fn read(
        document: &Document,
        path: KeyPath,
        table: &Value,
        folder: &Path,
    ) -> Result<Self, Error> {
        let mut options = Map::new();
        for (key, value) in table.as_object().into_iter().flatten() {
            if ReadOptions::KEYS.contains(&key.as_str()) {
                options.insert(key.clone(), value.clone());
            } else if !Self::KEYS.contains(&key.as_str()) {
                let advice = did_you_mean(key, Self::KEYS.iter().chain(ReadOptions::KEYS.iter()));
                let cause = format!("unknown key {} beside `trace`: {advice}", quoted(key));
                return Err(document.error_at(&path.key(key), cause));
            }
        }
        let mut trace: Self = document.deserialize_at(&path, table)?;
        if trace.trace != Path::new("-") {
            trace.trace = folder.join(&trace.trace);
        }
        Ok(Self { options: document.deserialize_at(&path, &options.into())?, path, ..trace })
    }
}

/// A scenario's workloads, before any log is read.
#[derive(Debug, Default)]
pub(super) struct Workloads {
    pub(super) traces: Vec<Trace>,
    /// Each with its place among the tables.
    pub(super) generators: Vec<(usize, Generator)>,
}

impl Workloads {
    /// Logs are looked for from `folder`.
    pub(super) fn read(
        document: &Document,
        tables: &[Value],
        folder: &Path,
    ) -> Result<Self, Error> {
        let mut workloads = Self::default();
        for (index, table) in tables.iter().enumerate() {
            let path = KeyPath::root().key("workload").index(index);
            match (table.get("trace"), table.get("generator")) {
                (Some(_), None) => {
                    workloads.traces.push(Trace::read(document, path, table, folder)?)
                }
                (None, Some(_)) => {
                    workloads.generators.push((index, Generator::read(document, &path, table)?));
                }
                (Some(_), Some(_)) => {
                    let cause = "give `trace` or `generator`, not both";
                    return Err(document.error_at(&path.key("generator"), cause));
                }
                (None, None) => {
                    let keys = table.as_object().into_iter().flat_map(Map::keys);
                    let keys: Vec<_> = keys.take(10).map(|key| quoted(key)).collect();
                    let has = if keys.is_empty() { "no keys".into() } else { keys.join(", ") };
                    let cause = format!(
                        "needs `trace` (a log) or `generator` (\"poisson\" or \"realistic\"), but has {has}"
                    );
                    return Err(document.error_at(&path, cause));
                }
            }
        }
        Ok(workloads)
    }
}
