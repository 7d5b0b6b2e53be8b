//! `study`: its options, its choice and its evidence.

mod evidence;
mod figures;
mod options;
mod running;
mod worlds;

use std::fmt::Write;

use serde_json::Value;

use crate::support::Folder;

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-6 * expected.abs().max(1.0),
        "{found} is not {expected}"
    );
}

/// The study of `s.toml`, written into `out`. It ranks few policies, to be quick.
fn study(folder: &Folder, flags: &str) -> Value {
    folder
        .gridweave(&format!("study s.toml --scheduler local --out out --format json {flags}"))
        .json()
}

fn options(study: &Value) -> impl Iterator<Item = &Value> {
    study["options"].as_array().unwrap().iter()
}

#[track_caller]
fn option<'s>(study: &'s Value, name: &str) -> &'s Value {
    let found = options(study).find(|option| option["name"] == name);
    found.unwrap_or_else(|| {
        panic!("no {name} among {:?}", Vec::from_iter(options(study).map(|own| &own["name"])))
    })
}

fn choice(study: &Value) -> &Value {
    option(study, study["choice"].as_str().unwrap())
}

/// What `run` makes of an option's file.
fn replay(folder: &Folder, option: &Value) -> Value {
    folder
        .gridweave(&format!("run out/{} --format json", option["scenario"].as_str().unwrap()))
        .json()
}

/// A job file in which each of 20 days begins with these rows, which follow the submit time.
fn daily(columns: &str, rows: &[(usize, &str)]) -> String {
    let mut log = format!("submit,{columns}\n");
    for day in 0..20 {
        for &(count, row) in rows {
            (0..count).for_each(|_| writeln!(log, "{},{row}", day * 86_400).unwrap());
        }
    }
    log
}

/// A scenario that replays `log`.
fn with_log(log: &str, scenario: &str) -> Folder {
    Folder::with(&[
        ("jobs.csv", log),
        ("s.toml", &format!("workload = [{{ trace = 'jobs.csv' }}]\n{scenario}")),
    ])
}
