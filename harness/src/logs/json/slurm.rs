//! `sacct --json`, from Slurm 21.08 on.

use gridweave_core::Span;
use serde_json::Value;

use super::values::{count, seconds, text};
use crate::error::Error;
use crate::input::Fault;
use crate::logs::collector::Collector;
use crate::logs::conditions::eligible;
use crate::logs::sacct::{Allocation, Allocations, Event, State, Submission, SubmitLine};

/// Slurm's marks for "not set" and "infinite" in a plain number start here.
const NO_VALUE: f64 = (u32::MAX - 1) as f64;

/// Adds one item of `jobs`.
pub(super) fn add(
    line: u64,
    job: &Value,
    allocations: &mut Allocations,
    jobs: &mut Collector,
) -> Result<(), Error> {
    let spelled = [
        id(job),
        tres(&job["tres"]["requested"]),
        tres(&job["tres"]["allocated"]),
        memory(&job["required"]),
    ];
    match allocation(job, &spelled) {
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

/// A list of TRES as the text forms print it. Memory is in mebibytes.
fn tres(list: &Value) -> String {
    let spelled = list.as_array().into_iter().flatten().map(|item| {
        let (name, count) = (text(&item["name"]), text(plain(&item["count"])));
        format!("{}{}{name}={count}", text(&item["type"]), if name.is_empty() { "" } else { "/" })
    });
    spelled.collect::<Vec<_>>().join(",")
}

/// `ReqMem` as the text forms print it, where the request shows what it is for.
fn memory(required: &Value) -> String {
    let each = [("memory_per_cpu", 'c'), ("memory_per_node", 'n')].into_iter();
    let mut each = each.filter_map(|(key, mark)| {
        Some(format!("{}M{mark}", plain(&required[key]).as_u64().filter(|&size| size > 0)?))
    });
    each.next().unwrap_or_default()
}

fn allocation<'a>(
    job: &'a Value,
    [id, requested, allocated, memory]: &'a [String; 4],
) -> Result<Allocation<'a>, Fault> {
    let name = |value: &'a Value| value.as_str().unwrap_or_default().trim();
    let time = |key, unit| seconds(plain(&job["time"][key]), key, unit);
    let instant = |key| Ok(time(key, 1.0)?.filter(|&time| time != Span::ZERO));
    let event = |key| match job["time"].get(key) {
        None => Ok(Event::Untold),
        Some(_) => instant(key).map(|time| time.map_or(Event::Never, Event::At)),
    };
    let mut resources = job["tres"]["allocated"].as_array().into_iter().flatten();
    let cpus = resources.find(|item| item["type"] == "cpu").map(|cpus| &cpus["count"]);
    let whole = |value: &Value| plain(value).as_u64().filter(|&count| count > 0);
    Ok(Allocation {
        id,
        cluster: name(&job["cluster"]),
        partition: name(&job["partition"]),
        user: name(if job["user"].is_string() {
            &job["user"]
        } else {
            &job["association"]["user"]
        }),
        state: State::named(state(&job["state"]["current"])),
        nodes: name(&job["nodes"]),
        submit: instant("submission")?,
        start: event("start")?,
        end: event("end")?,
        elapsed: time("elapsed", 1.0)?,
        suspended: time("suspended", 1.0)?.unwrap_or_default(),
        limit: time("limit", 60.0)?,
        cores: count(plain(cpus.unwrap_or(&job["required"]["CPUs"])), "cpu")?,
        row: (&[], &[]),
        asked: Submission {
            account: name(&job["account"]),
            qos: name(&job["qos"]),
            reservation: name(&job["reservation"]["name"]),
            constraints: name(&job["constraints"]),
            requested,
            allocated,
            memory,
            gres: "",
            licenses: name(&job["licenses"]),
            name: name(&job["name"]),
            line: SubmitLine::of(name(&job["submit_line"]), id),
            has_no_limit: job["time"].get("limit").is_some_and(|limit| plain(limit).is_null()),
            nodes: whole(&job["allocation_nodes"]),
            cpus: whole(&job["required"]["CPUs"]),
            throttle: whole(&job["array"]["limits"]["max"]["running"]["tasks"])
                .and_then(|limit| limit.try_into().ok()),
            eligible: eligible(instant("eligible").unwrap_or_default(), instant("submission")?),
        },
    })
}

/// The state as the text forms print it. From Slurm 23.11 it is a list, in which a run that ended in
/// a requeue or a resize is `PENDING` with a flag.
fn state(current: &Value) -> &str {
    let flags = || current.as_array().into_iter().flatten().filter_map(Value::as_str);
    let ending = flags().find_map(|flag| match flag {
        "RESIZING" | "REVOKED" | "PREEMPTED" => Some(flag),
        "REQUEUED" | "REQUEUE_HOLD" | "REQUEUE_FED" | "SPECIAL_EXIT" => Some("REQUEUED"),
        _ => None,
    });
    ending.or(flags().next()).or(current.as_str()).unwrap_or_default().trim()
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
