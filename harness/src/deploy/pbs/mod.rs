//! PBS: commands for `qmgr`, lines for `sched_config`, and a hook that pins jobs.

use std::collections::BTreeSet;

use gridweave_core::{Discipline, Limits, Span};
use minijinja::{Value, context};

use super::change::{SiteChange, cluster_of, differing_keys};
use super::template::{CHECKLIST, Files, Unwritable, word};
use crate::output::printable;

/// The most `peer_queue` lines that a scheduler reads.
const MOST_PEER_QUEUES: usize = 50;

/// A depth of backfilling that stands for a reservation for every job.
const ALL_JOBS: u32 = 1000;

pub(super) fn obstacles(change: &SiteChange<'_>) -> Vec<String> {
    let mut found =
        Vec::from_iter(change.other_keys("cores nodes partition priority queue per_user"));
    let [old, new] = change.clusters();
    if change.keys.contains("queue") && change.site.queue == Discipline::Slurm {
        found.push("the queue `slurm`".into());
    }
    let limits = differing_keys(&old.per_user, &new.per_user).into_iter();
    let limits =
        limits.filter(|key| !["jobs", "cores", "gpus", "memory", "spares_one"].contains(&&**key));
    found.extend(limits.map(|key| format!("another `per_user.{key}`")));
    if old.partitions.len() != new.partitions.len() {
        found.push("other queues".into());
    }
    for (old, new) in old.partitions.iter().zip(&new.partitions) {
        let is_settable =
            |key: &String| key == "time_limit" || key == "nodes" && change.extra_cores() > 0;
        let other = differing_keys(old, new).into_iter().find(|key| !is_settable(key));
        found.extend(
            other.map(|key| format!("another `{key}` of the queue {}", printable(&old.name))),
        );
    }
    found
}

pub(super) fn write(change: &SiteChange<'_>, files: &mut Files<'_>) -> Result<(), Unwritable> {
    let mut pulled = Vec::new();
    for (_, site, member) in change.peers().filter(|_| change.hosts()) {
        let declared = cluster_of(site).partitions.iter().map(|queue| &*queue.name);
        let mut queues =
            BTreeSet::from_iter(declared.chain(member.queues.iter().map(String::as_str)));
        queues.extend(queues.is_empty().then_some("workq"));
        pulled
            .extend(queues.into_iter().map(|queue| context! { queue, server => &*member.cluster }));
    }
    if pulled.len() > MOST_PEER_QUEUES {
        let count = pulled.len();
        return Err(Unwritable(format!(
            "PBS pulls jobs from at most {MOST_PEER_QUEUES} queues, and the other sites have {count}"
        )));
    }
    let is_strict = change.keys.contains("queue");
    let has_lines = is_strict || change.shares();
    let node = |node: &gridweave_core::Node| {
        node.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
    };
    let own = context! {
        pulled,
        is_strict,
        has_lines,
        attributes => attributes(change)?,
        has_order => change.orders.is_some(),
        new_nodes => change.new_nodes().map(node).collect::<Value>(),
    };
    files.fill(CHECKLIST, include_str!("README.md.jinja"), &own)?;
    if has_lines {
        files.fill("sched_config.lines", include_str!("sched_config.jinja"), &own)?;
    }
    if change.shares() {
        files.fill("pin_hook.py", include_str!("pin_hook.py.jinja"), &own)?;
    }
    files.fill("apply.sh", include_str!("apply.sh.jinja"), &own)?;
    files.fill("undo.sh", include_str!("undo.sh.jinja"), &own)
}

/// The attributes that change. Each has its object, its name, and the command that changes it.
fn attributes(change: &SiteChange<'_>) -> Result<Value, Unwritable> {
    let (mut all, [old, new]) = (Vec::new(), change.clusters());
    let mut set = |object: &str, name: &str, how: Option<String>| {
        let command = how.map_or_else(
            || format!("unset {object} {name}"),
            |how| format!("set {object} {name} {how}"),
        );
        all.push(context! { object, name, command });
    };
    if let Some([_, order]) = &change.orders {
        let formula = match order.name() {
            "shortest-first" => Some("-walltime"),
            "smallest-area" => Some("-walltime * ncpus"),
            "wfp" => Some("pow(eligible_time / (walltime + 1), 3) * ncpus"),
            _ => None,
        };
        set("server", "job_sort_formula", formula.map(|formula| format!("= \"{formula}\"")));
        if order.name() == "wfp" {
            set("server", "eligible_time_enable", Some("= True".into()));
        }
    }
    if change.keys.contains("queue") {
        let depth = match change.site.queue {
            Discipline::Fcfs => 0,
            Discipline::Conservative => ALL_JOBS,
            _ => 1,
        };
        set("server", "backfill_depth", Some(format!("= {depth}")));
    }
    for (old, (name, most)) in limits(&old.per_user).into_iter().zip(limits(&new.per_user)) {
        if old.1 != most {
            let how = most.map_or("-= \"[u:PBS_GENERIC]\"".into(), |most| {
                format!("+= \"[u:PBS_GENERIC={most}]\"")
            });
            set("server", name, Some(how));
        }
    }
    for (_, new) in old
        .partitions
        .iter()
        .zip(&new.partitions)
        .filter(|(old, new)| old.time_limit != new.time_limit)
    {
        let seconds = new.time_limit.map(|limit: Span| format!("= {}", limit.as_secs_f64().ceil()));
        set(&format!("queue {}", word(&new.name)?), "resources_max.walltime", seconds);
    }
    Ok(all.into())
}

fn limits(limits: &Limits) -> [(&'static str, Option<String>); 4] {
    let count = |most: Option<u32>| most.map(|most| most.to_string());
    [
        ("max_run", count(limits.jobs)),
        ("max_run_res.ncpus", count(limits.cores)),
        ("max_run_res.ngpus", count(limits.gpus)),
        ("max_run_res.mem", limits.memory.map(|most| format!("{}mb", most.0 >> 20))),
    ]
}
