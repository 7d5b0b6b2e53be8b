//! The order of the queue, and its passes.

use gridweave_core::{Discipline, Passes, Policy, Site, Span, Weights};
use serde::Deserialize;

use super::conf::Edits;
use crate::deploy::change::{SiteChange, cluster_of, differing_keys, keys_of};
use crate::deploy::template::{Unwritable, word};
use crate::slurm_conf::{PRIORITY_FLAGS, PRIORITY_WEIGHTS};

/// The keys of `passes` that are no `SchedulerParameters`, and have no setting of their own either.
const NO_PARAMETERS: [&str; 3] = ["reservations", "requeue_delay", "unix_zero"];

fn backfills(site: &Site) -> bool {
    match site.queue {
        Discipline::Fcfs => false,
        Discipline::Slurm => cluster_of(site).passes.backfill,
        _ => true,
    }
}

pub(super) fn obstacles(change: &SiteChange<'_>) -> Vec<String> {
    let (Some(today), site) = (change.today, change.site) else { return Vec::new() };
    let [old, new] = change.clusters().map(|cluster| cluster.passes);
    let mut keys = differing_keys(&old, &new);
    keys.retain(|key| {
        key != "unix_zero" && (NO_PARAMETERS.contains(&&**key) || site.queue != Discipline::Slurm)
    });
    let mut found = Vec::from_iter(keys.iter().map(|key| format!("another `passes.{key}`")));
    // Slurm backfills in its own way or not at all.
    let is_a_switch = backfills(today) != backfills(site) && site.queue != Discipline::Conservative;
    if today.queue != site.queue && !is_a_switch {
        found.push(format!("the queue `{}`", site.queue));
    }
    found
}

/// The order, if Slurm has no such factor and the submit plugin must give each job its own.
pub(super) fn order_by_plugin(change: &SiteChange<'_>) -> Option<&'static str> {
    let order = change.orders.as_ref().map(|[_, new]| new.name());
    order.filter(|&name| matches!(name, "shortest-first" | "smallest-area"))
}

pub(super) fn edit(change: &SiteChange<'_>, edits: &mut Edits<'_>) -> Result<(), Unwritable> {
    if change.today.is_some_and(|today| backfills(today) != backfills(change.site)) {
        edits.set(
            "SchedulerType",
            if backfills(change.site) { "sched/backfill" } else { "sched/builtin" },
        );
        if edits.lists("SchedulerParameters", "bf_interval=-1") {
            edits.unlist("SchedulerParameters", "bf_interval");
        }
    }
    let [old, new] = change.clusters().map(|cluster| cluster.passes);
    edit_passes(&old, &new, edits);
    match &change.orders {
        None => {}
        Some([_, new]) if new.name() == "submit-order" => {
            edits.set("PriorityType", "priority/basic")
        }
        Some([old, new]) if new.name() == "multifactor" => {
            // Without the site's files, today's order is only a model, so every key is written.
            let known = Some(old).filter(|old| change.export.is_some() && old.name() == new.name());
            edit_multifactor(known, new, edits)?;
        }
        Some(_) => {
            edits.set("PriorityType", "priority/multifactor");
            PRIORITY_WEIGHTS.iter().for_each(|&(_, key)| edits.set(key, 0));
            if change.export.is_none_or(|export| export.setting("PriorityWeightTRES").is_some()) {
                edits.set("PriorityWeightTRES", "CPU=0");
            }
        }
    }
    Ok(())
}

fn edit_passes(old: &Passes, new: &Passes, edits: &mut Edits<'_>) {
    let values = keys_of(new);
    for key in differing_keys(old, new) {
        let value = values.get(&key).cloned().unwrap_or_default();
        let span = || Span::deserialize(&value).unwrap_or_default();
        let amount = match &*key {
            "backfill" | "unix_zero" => continue,
            "calc_period" => {
                edits.set("PriorityCalcPeriod", minutes(span()));
                continue;
            }
            "bf_window" => format!("={}", minutes(span())),
            _ if value.is_null() => {
                edits.unlist("SchedulerParameters", &key);
                continue;
            }
            _ if value.is_boolean() => String::new(),
            _ if value.is_string() => format!("={}", span().as_secs_f64().ceil()),
            _ => format!("={value}"),
        };
        edits.list("SchedulerParameters", [key + &amount]);
    }
}

fn edit_multifactor(
    old: Option<&Policy>,
    new: &Policy,
    edits: &mut Edits<'_>,
) -> Result<(), Unwritable> {
    edits.set("PriorityType", "priority/multifactor");
    let changed = |parameter: &str| {
        let value = new.parameters().get(parameter);
        value.filter(|_| old.is_none_or(|old| old.parameters().get(parameter) != value))
    };
    for (parameter, key) in
        PRIORITY_WEIGHTS.into_iter().chain([("dampening", "FairShareDampeningFactor")])
    {
        changed(parameter)
            .and_then(|own| own.as_f64())
            .into_iter()
            .for_each(|own| edits.set(key, own.round()));
    }
    let spans = [
        ("max_age", "PriorityMaxAge"),
        ("half_life", "PriorityDecayHalfLife"),
        ("calc_period", "PriorityCalcPeriod"),
    ];
    for (parameter, key) in spans {
        if let Some(span) = changed(parameter).and_then(|own| Span::deserialize(own).ok()) {
            edits.set(key, minutes(span));
        }
    }
    if let Some(favors) = changed("favor_small") {
        edits.set("PriorityFavorSmall", if *favors == true { "YES" } else { "NO" });
    }
    if let Some(weights) = changed("resources").and_then(|own| Weights::deserialize(own).ok()) {
        edits.set("PriorityWeightTRES", resource_weights(&weights)?);
    }
    if PRIORITY_FLAGS.iter().any(|(parameter, ..)| changed(parameter).is_some()) {
        // One flag may stand for several parameters, so all are set afresh.
        let flags = PRIORITY_FLAGS.iter().flat_map(|(.., flags)| flags.split(' '));
        flags.for_each(|flag| edits.unlist("PriorityFlags", flag));
        let is_turned =
            |(parameter, usual, _): &&(&str, bool, &str)| new.parameters()[*parameter] != *usual;
        let turned = PRIORITY_FLAGS.iter().filter(is_turned);
        edits.list("PriorityFlags", turned.filter_map(|(.., flags)| flags.split(' ').next()));
    }
    Ok(())
}

fn resource_weights(weights: &Weights) -> Result<String, Unwritable> {
    let mut all = vec![format!("CPU={}", weights.cores)];
    let plain = [("Node", weights.nodes), ("Mem", weights.memory), ("GRES/gpu", weights.gpus)];
    all.extend(
        plain.iter().filter(|own| own.1 > 0.0).map(|(name, weight)| format!("{name}={weight}")),
    );
    for (kind, named) in [("GRES/gpu:", &weights.gpu_types), ("License/", &weights.licenses)] {
        for (name, weight) in named {
            all.push(format!("{kind}{}={weight}", word(name)?));
        }
    }
    Ok(all.join(","))
}

/// As Slurm keeps most times, rounded up.
pub(super) fn minutes(span: Span) -> u64 {
    span.as_micros().div_ceil(60_000_000)
}
