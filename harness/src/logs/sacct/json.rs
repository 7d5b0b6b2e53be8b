//! `sacct --json`, from Slurm 21.08 on.

use gridweave_core::Span;
use serde_json::Value;

use super::Allocations;
use super::allocation::{Allocation, Event, license_names};
use crate::Error;
use crate::input::Fault;
use crate::logs::collector::Collector;
use crate::logs::json::{count, seconds, text};

/// Slurm's marks for "not set" and "infinite" in a plain number start here.
const NO_VALUE: f64 = (u32::MAX - 1) as f64;

/// Adds one item of `jobs`.
pub(in crate::logs) fn add(
    line: u64,
    job: &Value,
    allocations: &mut Allocations,
    jobs: &mut Collector<'_>,
) -> Result<(), Error> {
    match allocation(job, &id(job)) {
        Ok(allocation) => allocations.add(line, allocation, jobs),
        Err(fault) => jobs.reject(line, fault),
    }
}

/// The id as the text forms print it.
fn id(job: &Value) -> String {
    let part_of = |group: &Value, key, mark| {
        let number = |key| count(plain(&group[key]), key).ok().flatten();
        let (leader, part) = (number("job_id")?, number(key)?);
        (leader > 0).then(|| format!("{leader}{mark}{part}"))
    };
    let part =
        part_of(&job["array"], "task_id", '_').or_else(|| part_of(&job["het"], "job_offset", '+'));
    part.unwrap_or_else(|| text(&job["job_id"]))
}

fn allocation<'a>(job: &'a Value, id: &'a str) -> Result<Allocation<'a>, Fault> {
    let name = |value: &'a Value| value.as_str().unwrap_or_default().trim();
    let time = |key, unit| seconds(plain(&job["time"][key]), key, unit);
    let instant = |key| Ok(time(key, 1.0)?.filter(|&time| time != Span::ZERO));
    let event = |key| match job["time"].get(key) {
        None => Ok(Event::Untold),
        Some(_) => instant(key).map(|time| time.map_or(Event::Never, Event::At)),
    };
    let resources = |list: &str, kind: &'static str| {
        let items = job["tres"][list].as_array().into_iter().flatten();
        items.filter(move |item| item["type"] == kind)
    };
    let allocated = resources("allocated", "cpu").next().map(|cpus| &cpus["count"]);
    let licenses = resources("requested", "license").chain(resources("allocated", "license"));
    let state = &job["state"]["current"];
    Ok(Allocation {
        id,
        cluster: name(&job["cluster"]),
        partition: name(&job["partition"]),
        user: name(if job["user"].is_string() {
            &job["user"]
        } else {
            &job["association"]["user"]
        }),
        // Later versions list flags after the state.
        state: name(state.get(0).unwrap_or(state)),
        nodes: name(&job["nodes"]),
        submit: instant("submission")?,
        start: event("start")?,
        end: event("end")?,
        elapsed: time("elapsed", 1.0)?,
        limit: time("limit", 60.0)?,
        cores: count(plain(allocated.unwrap_or(&job["required"]["CPUs"])), "cpu")?,
        licenses: licenses
            .map(|license| name(&license["name"]))
            .chain(license_names(name(&job["licenses"])))
            .collect(),
    })
}

/// A number, or null if it is unset or infinite. Later versions wrap numbers in an object.
fn plain(value: &Value) -> &Value {
    let number = value.get("number").unwrap_or(value);
    let is_mark =
        number.as_f64().is_some_and(|number| number == NO_VALUE || number == NO_VALUE + 1.0);
    if is_mark || value["set"] == false || value["infinite"] == true {
        &Value::Null
    } else {
        number
    }
}
