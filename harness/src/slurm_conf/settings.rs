//! The settings of the whole cluster.

use std::collections::BTreeMap;

use gridweave_core::{PreemptMode, Preemption};

use super::limits::Budget;
use super::record::{Field, Record};
use super::warnings::Warnings;
use crate::Error;

/// What a submit plugin or a default did to a job is in its log, so those are not here.
const UNMODELLED: &str = "BurstBufferType CompleteWait DownNodes FederationParameters MaxMemPerNode MCSPlugin \
    NodeFeaturesPlugins OverTimeLimit ResvOverRun SuspendTime TopologyPlugin";

/// The `SelectTypeParameters` that are read, that a log's CPUs show, or that only place a job's tasks.
const KNOWN_SELECTION: &str = "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory \
    CR_CORE_DEFAULT_DIST_BLOCK CR_ONE_TASK_PER_CORE CR_Pack_Nodes";

/// The settings, and what other parts of the cluster need to know of them.
pub(super) struct Settings<'a> {
    pub(super) record: &'a Record,
    pub(super) counts_memory: bool,
    pub(super) gives_whole_nodes: bool,
    pub(super) enforces_limits: bool,
    pub(super) preemption: Preemption,
    pub(super) warnings: Warnings,
    pub(super) names: Budget,
}

impl<'a> Settings<'a> {
    pub(super) fn new(record: &'a Record) -> Result<Self, Error> {
        let warnings = Warnings::default();
        warnings.unmodelled_keys(record, UNMODELLED, "topology/default topology/flat");
        let select = plugin(record, "SelectType", "linear cons_res cons_tres", &warnings);
        let gives_whole_nodes = select.is_some_and(|name| name.says("linear"));
        let counts_memory =
            record.get("SelectTypeParameters").map_or(!gives_whole_nodes, |field| {
                field.lists("CR_Memory CR_CPU_Memory CR_Core_Memory CR_Socket_Memory")
            });
        let known =
            if gives_whole_nodes { "CR_Memory CR_ONE_TASK_PER_CORE" } else { KNOWN_SELECTION };
        warnings.unmodelled_items(record, "SelectTypeParameters", known);
        warnings.unmodelled_items(record, "PreemptParameters", "youngest_first send_user_signal");
        let enforced = record.get("AccountingStorageEnforce");
        // With no settings at all, limits that someone has exported are meant to hold.
        let enforces_limits =
            record.0.is_empty() || enforced.is_some_and(|field| field.lists("limits safe all"));
        let is_off = record.get("PreemptMode").is_none_or(|mode| mode.says("off"));
        let preemption = match plugin(record, "PreemptType", "none qos partition_prio", &warnings) {
            Some(name) if name.says("qos") && !is_off => Preemption::Qos,
            Some(name) if name.says("partition_prio") => Preemption::Partition,
            _ => Preemption::None,
        };
        let settings = Self {
            record,
            counts_memory,
            gives_whole_nodes,
            enforces_limits,
            preemption,
            warnings,
            names: Budget::names(),
        };
        settings.preempt_mode(record)?;
        Ok(settings)
    }

    /// Whether a row of `sacctmgr` is about this cluster.
    pub(super) fn is_own(&self, row: &Record) -> bool {
        let names = self.record.text("ClusterName").zip(row.get("Cluster"));
        names.is_none_or(|(own, cluster)| cluster.says(own))
    }

    /// What becomes of the preempted jobs of a partition or a QOS.
    pub(super) fn preempt_mode(&self, record: &Record) -> Result<PreemptMode, Error> {
        let own = record.get("PreemptMode").filter(|mode| !mode.says("cluster"));
        let Some(field) = own.or(self.record.get("PreemptMode")) else {
            return Ok(PreemptMode::Off);
        };
        let may_requeue = self.record.get("JobRequeue").is_none_or(Field::is_yes);
        let mut mode = PreemptMode::Off;
        for part in field.parts() {
            if part.is("cancel") || part.is("requeue") && !may_requeue {
                mode = PreemptMode::Cancel;
            } else if part.is("requeue") {
                mode = PreemptMode::Requeue;
            } else if part.is("suspend") {
                mode = PreemptMode::Suspend;
            } else if !part.is("off gang within priority checkpoint") {
                return Err(field.is_not("`OFF`, `CANCEL`, `REQUEUE`, `SUSPEND` or `GANG`"));
            }
            if !part.is("off cancel requeue suspend gang") {
                self.warnings.unmodelled_item(field, &part.key);
            }
        }
        Ok(mode)
    }

    /// The seats of each license: as `scontrol` shows them, or else as the settings have them.
    pub(super) fn licenses(
        &self,
        shown: Option<&[Record]>,
    ) -> Result<BTreeMap<String, u32>, Error> {
        if let Some(shown) = shown {
            let seats =
                |record: &Record| Ok((record.head().value.clone(), record.need("Total")?.count()?));
            return shown.iter().map(seats).collect();
        }
        let Some(field) = self.record.get("Licenses") else { return Ok(BTreeMap::new()) };
        let mut licenses = BTreeMap::<String, u32>::new();
        for item in field.items().flat_map(|item| item.split_terminator(';')) {
            let (name, seats) = item.split_once([':', '*', '=']).unwrap_or((item, "1"));
            let total = licenses.entry(name.to_owned()).or_default();
            *total = total.saturating_add(field.place.field(&field.key, seats).count()?);
        }
        Ok(licenses)
    }
}

/// A setting such as `select/linear`, without the part before the slash, if it is one of `modelled`.
pub(super) fn plugin(
    record: &Record,
    key: &str,
    modelled: &str,
    warnings: &Warnings,
) -> Option<Field> {
    let field = record.get(key)?;
    let name = field.place.field(key, field.value.rsplit('/').next()?);
    if !name.says(modelled) {
        warnings.unmodelled_item(field, &field.value);
    }
    Some(name).filter(|name| name.says(modelled))
}
