//! A blueprint as the text of a scenario file.

use std::fmt::Write;

use serde_json::{Value, json};

use super::blueprint::Blueprint;
use crate::model::{
    Bytes, Cluster, Fault, FaultKind, Gate, JobSpec, Milestone, Network, Request, Role, Site,
    SiteId, Span, Takes, Time,
};
use crate::registry::Policy;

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
    // Scenarios give the policies of a queue at each site.
    let of_queues = Role::OF_QUEUES.map(|(role, _)| role);
    for policy in policies.all().iter().filter(|policy| !of_queues.contains(&policy.role())) {
        let role = policy.role();
        let is_list = policies.of(role).len() > 1 || role.info().takes == Takes::Stack;
        let heading = if is_list { format!("[[{role}]]") } else { format!("[{role}]") };
        table(&mut text, &heading, &of_policy(policy), &Value::Null);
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
        let mut keys = of_site(site);
        for own in of_queues.iter().flat_map(|&role| policies.of(role)) {
            keys[own.role().name()] = of_policy(own);
        }
        site.cluster.as_deref().inspect(|cluster| add_cluster(&mut keys, cluster));
        table(&mut text, "[[site]]", &keys, &of_site(&Site::new("", 0)));
        for (name, seats) in site.cluster.iter().flat_map(|cluster| &cluster.licenses) {
            let keys = json!({ "name": name, "seats": seats, "site": site.name });
            table(&mut text, "[[license]]", &keys, &Value::Null);
        }
    }
    for fault in faults {
        table(&mut text, "[[fault]]", &of_fault(fault, name), &Value::Null);
    }
    for (index, job) in jobs.iter().enumerate() {
        let defaults = json!({ "estimate": job.runtime, "tags": [], "locks": [] });
        let mut keys = of_job(index, job, name(job.home));
        job.request.as_deref().inspect(|request| add_request(&mut keys, request));
        job.gate.as_deref().inspect(|gate| add_gate(&mut keys, gate));
        table(&mut text, "[[job]]", &keys, &defaults);
    }
    text
}

fn of_policy(policy: &Policy) -> Value {
    let mut keys = json!({ "type": policy.name() });
    policy.changed_parameters().for_each(|(key, value)| keys[key] = value.clone());
    keys
}

/// Copies the keys of `from` under the names that a scenario has for them. An empty name drops one.
fn copy_keys(keys: &mut Value, from: Value, names: &[(&str, &str)]) {
    for (key, value) in from.as_object().into_iter().flatten() {
        let key = names.iter().find(|(own, _)| own == key).map_or(&**key, |&(_, name)| name);
        if !key.is_empty() {
            keys[key] = value.clone();
        }
    }
}

fn add_cluster(keys: &mut Value, cluster: &Cluster) {
    let names = [
        ("partitions", "partition"),
        ("associations", "association"),
        ("reservations", "reservation"),
        ("outages", "outage"),
        ("licenses", ""),
    ];
    copy_keys(keys, json!(cluster), &names);
    for node in keys["nodes"].as_array_mut().into_iter().flatten() {
        let plain = std::mem::replace(node, json!({}));
        copy_keys(node, plain, &[("name", "names")]);
    }
}

fn add_request(keys: &mut Value, request: &Request) {
    copy_keys(keys, json!(request), &[("partitions", "partition")]);
}

fn add_gate(keys: &mut Value, gate: &Gate) {
    let after = gate.after.iter().map(|&(other, milestone)| match milestone {
        Milestone::Start => format!("after:{}", other + 1),
        Milestone::End => format!("afterany:{}", other + 1),
        Milestone::Success => format!("afterok:{}", other + 1),
    });
    keys["after"] = (!gate.after.is_empty()).then(|| Vec::from_iter(after)).into();
    keys["not_before"] = json!(gate.not_before.map(since_zero));
    keys["array"] = gate.throttle.map(|(array, _)| array.to_string()).into();
    keys["throttle"] = gate.throttle.map(|(_, limit)| limit).into();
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
    let mut keys = json!({
        "name": site.name, "cores": site.cores, "speed": site.speed, "price": site.price,
        "organization": site.organization, "queue": site.queue, "tags": site.tags,
        "attributes": site.attributes, "utc_offset": site.utc_offset,
        "availability": site.availability, "free_rider": site.free_rider,
        "sharing": of_terms(site), "member": site.member, "checkpoint": site.checkpoint,
        "elastic": site.elastic, "power": site.power,
        "joins": site.joins.map(since_zero), "leaves": site.leaves.map(since_zero),
    });
    for (role, policy) in site.own_policies() {
        keys[role.name()] = json!(policy);
    }
    keys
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
