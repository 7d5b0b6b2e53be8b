//! The settings of the whole cluster.

use std::collections::BTreeMap;

use gridweave_core::{Choice, Cluster, Passes, PreemptMode, Preemption, Span};
use serde_json::json;

use super::record::{Field, Record};
use super::warnings::Warnings;
use crate::Error;

const UNMODELLED: &str = "BurstBufferType CompleteWait DefCpuPerGPU DefMemPerGPU DownNodes \
    FederationParameters JobDefaults JobSubmitPlugins MaxMemPerCPU MaxMemPerNode MCSPlugin \
    NodeFeaturesPlugins OverTimeLimit PreemptExemptTime PreemptParameters ResvOverRun SuspendTime \
    TopologyPlugin";
const UNMODELLED_IN_PRIORITY: &str =
    "PrioritySiteFactorPlugin PriorityUsageResetPeriod PriorityWeightAssoc PriorityWeightTRES";

/// `SchedulerParameters` that do not change who starts when, or ask for what a replay does anyway:
/// its passes take no time and are never interrupted.
const HARMLESS_PARAMETERS: &str = "allow_zero_lic assoc_limit_continue bf_continue bf_yield_interval \
    bf_yield_sleep disable_hetjob_steps disable_job_shrink enable_hetjob_steps enable_user_top \
    kill_invalid_depend max_array_tasks max_script_size no_backup_scheduling no_env_cache \
    nohold_on_prolog_fail requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes \
    step_retry_count step_retry_time";

/// The settings, and what other parts of the cluster need to know of them.
pub(super) struct Settings<'a> {
    pub(super) record: &'a Record,
    pub(super) counts_memory: bool,
    pub(super) gives_whole_nodes: bool,
    pub(super) enforces_limits: bool,
    pub(super) preemption: Preemption,
    pub(super) warnings: Warnings,
}

impl<'a> Settings<'a> {
    pub(super) fn new(record: &'a Record) -> Result<Self, Error> {
        let warnings = Warnings::default();
        warnings.unmodelled_keys(record, UNMODELLED, "topology/default topology/flat");
        let select = plugin(record, "SelectType", "linear cons_res cons_tres", &warnings);
        let gives_whole_nodes = select.is_some_and(|name| name.says("linear"));
        let mut counts_memory = !gives_whole_nodes;
        if let Some(field) = record.get("SelectTypeParameters") {
            counts_memory = field.lists("CR_Memory CR_CPU_Memory CR_Core_Memory CR_Socket_Memory");
            let modelled = "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_CORE_DEFAULT_DIST_BLOCK";
            for part in field.parts().filter(|part| !part.is(modelled)) {
                if !(gives_whole_nodes && part.is("CR_Memory")) {
                    warnings.unmodelled_item(field, &part.key);
                }
            }
        }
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
            } else if part.is("requeue suspend") {
                mode = PreemptMode::Requeue;
            } else if !part.is("off gang within priority checkpoint") {
                return Err(field.is_not("`OFF`, `CANCEL`, `REQUEUE`, `SUSPEND` or `GANG`"));
            }
            if !part.is("off cancel requeue") {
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
            let (name, seats) = item.split_once([':', '*']).unwrap_or((item, "1"));
            let total = licenses.entry(name.to_owned()).or_default();
            *total = total.saturating_add(field.place.field(&field.key, seats).count()?);
        }
        Ok(licenses)
    }

    pub(super) fn passes(&self) -> Result<Passes, Error> {
        let mut passes = Passes::default();
        let scheduler = plugin(self.record, "SchedulerType", "backfill builtin", &self.warnings);
        passes.backfill = !scheduler.is_some_and(|name| name.says("builtin"));
        for part in self.record.get("SchedulerParameters").into_iter().flat_map(Field::parts) {
            let seconds = || part.count().map(|count| Span::from_secs(count.max(1).into()));
            let unless_zero = || part.count().map(|count| Some(count).filter(|&count| count > 0));
            match part.key.to_lowercase().as_str() {
                "bf_interval" if part.says("-1") => passes.backfill = false,
                "bf_interval" => passes.bf_interval = seconds()?,
                "bf_resolution" => passes.bf_resolution = seconds()?,
                "bf_window" => passes.bf_window = (seconds()? * 60).min(Span::LIMIT),
                "bf_max_job_test" => passes.bf_max_job_test = part.count()?,
                "bf_max_job_user" => passes.bf_max_job_user = unless_zero()?,
                "bf_max_job_part" => passes.bf_max_job_part = unless_zero()?,
                "default_queue_depth" => passes.default_queue_depth = part.count()?,
                "sched_interval" if !part.says("-1") => passes.sched_interval = seconds()?,
                _ if part.says("0") || part.is(HARMLESS_PARAMETERS) => {}
                _ => self.warnings.unmodelled(&part.place, &part.key),
            }
        }
        Ok(passes)
    }

    /// The queue order, unless jobs stand in order of submit time.
    pub(super) fn priority(&self, cluster: &Cluster) -> Result<Option<Choice>, Error> {
        let (record, mut choice) = (self.record, Choice::new("multifactor"));
        let mut has_weights = false;
        for (parameter, key, lacking) in [
            ("age", "PriorityWeightAge", None),
            (
                "fair_share",
                "PriorityWeightFairShare",
                cluster.associations.is_empty().then_some("assoc.txt"),
            ),
            ("size", "PriorityWeightJobSize", None),
            ("partition", "PriorityWeightPartition", None),
            ("qos", "PriorityWeightQOS", cluster.qos.is_empty().then_some("qos.txt")),
        ] {
            let weight = record.count(key)?.unwrap_or(0);
            has_weights |= weight > 0;
            choice.parameters.insert(parameter.into(), weight.into());
            if let Some((file, field)) = lacking.zip(record.get(key)).filter(|_| weight > 0) {
                let remark =
                    format_args!("`{key}` is set, but without {file} all are taken as equals");
                self.warnings.remark(&field.place, remark);
            }
        }
        // Slurm's default is `basic` up to 23.02, and `multifactor` from 23.11 on.
        let kind = plugin(record, "PriorityType", "basic multifactor", &self.warnings);
        if !kind.map_or(has_weights, |name| name.says("multifactor")) {
            return Ok(None);
        }
        let (week, second) = (Span::from_hours(7 * 24), Span::from_secs(1));
        let spans = [
            ("max_age", record.span("PriorityMaxAge")?.unwrap_or(week).max(second)),
            ("half_life", record.span("PriorityDecayHalfLife")?.unwrap_or(week)),
            ("calc_period", record.span("PriorityCalcPeriod")?.unwrap_or(second * 300).max(second)),
        ];
        choice.parameters.extend(spans.map(|(key, span)| (key.into(), json!(span))));
        let favors_small = record.get("PriorityFavorSmall").is_some_and(Field::is_yes);
        choice.parameters.insert("favor_small".into(), favors_small.into());
        self.warnings.unmodelled_keys(record, UNMODELLED_IN_PRIORITY, "");
        if let Some(flags) = record.get("PriorityFlags") {
            for flag in flags.parts().filter(|flag| !flag.is("FAIR_TREE CALCULATE_RUNNING")) {
                self.warnings.unmodelled_item(flags, &flag.key);
            }
        }
        Ok(Some(choice))
    }
}

/// A setting such as `select/linear`, without the part before the slash, if it is one of `modelled`.
fn plugin(record: &Record, key: &str, modelled: &str, warnings: &Warnings) -> Option<Field> {
    let field = record.get(key)?;
    let name = field.place.field(key, field.value.rsplit('/').next()?);
    if !name.says(modelled) {
        warnings.unmodelled_item(field, &field.value);
    }
    Some(name).filter(|name| name.says(modelled))
}
