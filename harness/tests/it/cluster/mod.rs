//! Clusters from Slurm's files and from a scenario's keys, and queue orders.

mod files;
mod gantt;
mod keys;
mod orders;
mod recorded;
mod rules;

use std::collections::BTreeMap;

use gridweave_core::{Cluster, Site};
use gridweave_harness::scenario::Scenario;

use crate::support::Folder;

/// One job of a log that begins at midnight on 1 March 2024.
const LOG: &str = "job_id,submit,runtime,cores\na,2024-03-01T00:00:00,60,1\n";

/// A run of a real Slurm, with its exports.
fn case(name: &str) -> String {
    format!("{}/tests/it/cluster/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The scenario of [`LOG`] on a site with these keys, beside these files.
fn open(keys: &str, files: &[(&str, &str)]) -> Result<Scenario, String> {
    let text = format!("workload = [{{ trace = 'log.csv' }}]\n[[site]]\nname = 'a'\n{keys}");
    let folder = Folder::with(&[files, &[("s.toml", &text), ("log.csv", LOG)]].concat());
    let path = format!("{}/", folder.0.path().display());
    Scenario::open(folder.0.path().join("s.toml")).map_err(|e| e.to_string().replace(&path, ""))
}

fn site(scenario: &Scenario) -> Site {
    scenario.world(1).unwrap().sites()[0].clone()
}

fn cluster(scenario: &Scenario) -> Cluster {
    (*site(scenario).cluster.unwrap()).clone()
}

/// The rows that `run` writes with `--jobs-out`.
fn jobs(folder: &Folder, arguments: &str) -> Vec<BTreeMap<String, String>> {
    folder.gridweave(&format!("run {arguments} --jobs-out jobs.csv")).success();
    let text = folder.read("jobs.csv");
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}
