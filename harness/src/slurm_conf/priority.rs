//! The order of the queue: `PriorityType`, and the weights and flags of `priority/multifactor`.

use gridweave_core::{Choice, Cluster, Span};
use serde_json::json;

use super::settings::{Settings, plugin};
use super::tres;
use crate::Error;

const UNMODELLED: &str = "PrioritySiteFactorPlugin PriorityUsageResetPeriod";

/// The weights of `multifactor`, each with its setting.
pub(crate) const WEIGHTS: [(&str, &str); 6] = [
    ("age", "PriorityWeightAge"),
    ("fair_share", "PriorityWeightFairShare"),
    ("size", "PriorityWeightJobSize"),
    ("partition", "PriorityWeightPartition"),
    ("qos", "PriorityWeightQOS"),
    ("association", "PriorityWeightAssoc"),
];

/// For each parameter of `multifactor`, its default and the `PriorityFlags` that turn it around.
pub(crate) const FLAGS: [(&str, bool, &str); 7] = [
    ("size_relative_to_time", false, "SMALL_RELATIVE_TO_TIME"),
    ("accrue_always", false, "ACCRUE_ALWAYS"),
    ("fair_tree", true, "NO_FAIR_TREE DEPTH_OBLIVIOUS"),
    ("normalize_partition", true, "NO_NORMAL_PART NO_NORMAL_ALL"),
    ("normalize_qos", true, "NO_NORMAL_QOS NO_NORMAL_ALL"),
    ("normalize_association", true, "NO_NORMAL_ASSOC NO_NORMAL_ALL"),
    ("normalize_resources", true, "NO_NORMAL_TRES NO_NORMAL_ALL"),
];
/// Those that are followed in full.
const KNOWN_FLAGS: &str = "ACCRUE_ALWAYS CALCULATE_RUNNING FAIR_TREE MAX_TRES NO_FAIR_TREE NO_NORMAL_ALL \
    NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES SMALL_RELATIVE_TO_TIME";

/// The queue order, unless jobs stand in order of submit time.
pub(super) fn read(cluster: &Cluster, settings: &Settings<'_>) -> Result<Option<Choice>, Error> {
    let (record, mut choice) = (settings.record, Choice::new("multifactor"));
    let mut set = |parameter: &str, value| drop(choice.parameters.insert(parameter.into(), value));
    let mut has_weights = false;
    for (parameter, key) in WEIGHTS {
        let lacking = match parameter {
            "fair_share" | "association" => cluster.associations.is_empty().then_some("assoc.txt"),
            "qos" => cluster.qos.is_empty().then_some("qos.txt"),
            _ => None,
        };
        let weight = record.count(key)?.unwrap_or(0);
        has_weights |= weight > 0;
        set(parameter, weight.into());
        if let Some((file, field)) = lacking.zip(record.get(key)).filter(|_| weight > 0) {
            let remark = format_args!("`{key}` is set, but without {file} all are taken as equals");
            settings.warnings.remark(&field.place, remark);
        }
    }
    if let Some(list) = record.get("PriorityWeightTRES") {
        let for_amounts = record.lists("PriorityFlags", "NO_NORMAL_TRES NO_NORMAL_ALL");
        set("resources", json!(tres::weights(list, for_amounts, settings)?));
        has_weights = true;
    }
    // Slurm's default is `basic` up to 23.02, and `multifactor` from 23.11 on.
    let kind = plugin(record, "PriorityType", "basic multifactor", &settings.warnings);
    if !kind.map_or(has_weights, |name| name.says("multifactor")) {
        return Ok(None);
    }
    let week = Span::from_hours(7 * 24);
    set("max_age", json!(record.span("PriorityMaxAge")?.unwrap_or(week).max(Span::from_secs(1))));
    set("half_life", json!(record.span("PriorityDecayHalfLife")?.unwrap_or(week)));
    set("calc_period", json!(cluster.passes.calc_period));
    set("favor_small", record.is_yes("PriorityFavorSmall").into());
    if let Some(dampening @ 2..) = record.count("FairShareDampeningFactor")? {
        set("dampening", dampening.into());
    }
    for (parameter, default, flags) in FLAGS {
        if record.lists("PriorityFlags", flags) {
            set(parameter, (!default).into());
        }
    }
    settings.warnings.unmodelled_keys(record, UNMODELLED, "");
    settings.warnings.unmodelled_items(record, "PriorityFlags", KNOWN_FLAGS);
    Ok(Some(choice))
}
