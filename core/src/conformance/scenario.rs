//! A blueprint as the text of a scenario file.

use std::fmt::Write;

use serde_json::{Value, json};

use super::blueprint::Blueprint;
use crate::model::{Bytes, Fault, FaultKind, JobSpec, Network, Role, Site, SiteId, Span, Time};

/// The version of the scenario format that the text is in.
const FORMAT: u32 = 1;

pub(super) fn write(blueprint: &Blueprint) -> String {
    let Blueprint { seed, policies, sites, jobs, network, faults, resubmit_limit, licenses } =
        blueprint;
    let name = |site: SiteId| sites[site.index()].name.as_str();
    let mut text = format!("format = {FORMAT}\nseed = {seed}\n");
    if *resubmit_limit != 3 {
        _ = writeln!(text, "resubmit_limit = {resubmit_limit}");
    }
    for role in Role::ALL {
        let policy = policies.get(role);
        let mut keys = json!({ "type": policy.name() });
        policy.changed_parameters().for_each(|(key, value)| keys[key] = value.clone());
        table(&mut text, &format!("[{role}]"), &keys, &Value::Null);
    }
    if *network != Network::default() {
        table(&mut text, "[network]", &of_network(network), &of_network(&Network::default()));
    }
    for (a, b, latency) in network.links() {
        let keys = json!({ "between": [name(a), name(b)], "latency": latency });
        table(&mut text, "[[network.link]]", &keys, &Value::Null);
    }
    for (a, b, bandwidth) in network.bandwidths() {
        let keys = json!({ "between": [name(a), name(b)], "bandwidth": per_second(bandwidth) });
        table(&mut text, "[[network.link]]", &keys, &Value::Null);
    }
    for (name, seats) in licenses {
        table(&mut text, "[[license]]", &json!({ "name": name, "seats": seats }), &Value::Null);
    }
    for site in sites {
        table(&mut text, "[[site]]", &of_site(site), &of_site(&Site::new("", 0)));
    }
    for fault in faults {
        table(&mut text, "[[fault]]", &of_fault(fault, name), &Value::Null);
    }
    for (index, job) in jobs.iter().enumerate() {
        let defaults = json!({ "estimate": job.runtime, "tags": [], "locks": [] });
        table(&mut text, "[[job]]", &of_job(index, job, name(job.home)), &defaults);
    }
    text
}

fn of_network(network: &Network) -> Value {
    json!({
        "latency": network.latency, "jitter": network.jitter, "detection": network.detection,
        "bandwidth": network.bandwidth.map(per_second),
    })
}

fn per_second(bandwidth: Bytes) -> String {
    format!("{bandwidth}/s")
}

fn of_terms(site: &Site) -> Value {
    let (mut keys, usual) = (json!(site.sharing), json!(Site::new("", 0).sharing));
    keys.as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, value| *value != usual[key]));
    keys
}

fn of_site(site: &Site) -> Value {
    json!({
        "name": site.name, "cores": site.cores, "speed": site.speed, "price": site.price,
        "organization": site.organization, "queue": site.queue, "tags": site.tags,
        "attributes": site.attributes, "utc_offset": site.utc_offset,
        "availability": site.availability, "free_rider": site.free_rider,
        "sharing": of_terms(site), "member": site.member, "scheduler": site.scheduler,
        "joins": site.joins.map(since_zero), "leaves": site.leaves.map(since_zero),
    })
}

fn of_fault<'b>(fault: &Fault, name: impl Fn(SiteId) -> &'b str) -> Value {
    let (at, duration) = (since_zero(fault.at), fault.duration);
    match fault.kind {
        FaultKind::Crash(site) => json!({ "crash": name(site), "at": at, "duration": duration }),
        FaultKind::Partition(ref sites) => {
            let names: Vec<&str> = sites.iter().map(|&site| name(site)).collect();
            json!({ "partition": names, "at": at, "duration": duration })
        }
        FaultKind::Dishonest { site, overstates, failure_rate } => {
            json!({ "dishonest": name(site), "overstates": overstates, "failure_rate": failure_rate })
        }
    }
}

fn of_job(index: usize, job: &JobSpec<'_>, site: &str) -> Value {
    json!({
        "id": (index + 1).to_string(), "site": site, "submit": since_zero(job.submit),
        "runtime": job.runtime, "cores": job.cores, "estimate": job.estimate,
        "deadline": job.deadline.map(since_zero), "user": job.user, "service": job.service,
        "tags": job.tags, "locks": job.locks,
    })
}

fn since_zero(time: Time) -> Span {
    time - Time::ZERO
}

/// Writes the keys that are set and differ from `defaults`.
fn table(text: &mut String, header: &str, keys: &Value, defaults: &Value) {
    _ = writeln!(text, "\n{header}");
    for (key, value) in keys.as_object().into_iter().flatten() {
        if !value.is_null() && *value != defaults[key] {
            _ = writeln!(text, "{key} = {}", inline(value));
        }
    }
}

/// TOML writes strings, numbers and booleans as JSON does.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(keys) => {
            let set = keys.iter().filter(|(_, value)| !value.is_null());
            let pairs: Vec<String> =
                set.map(|(key, value)| format!("{} = {}", json!(key), inline(value))).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        _ => value.to_string(),
    }
}
