//! How often and how far the queue is served: `SchedulerType` and `SchedulerParameters`.

use gridweave_core::{Passes, Span};

use super::record::Field;
use super::settings::{Settings, plugin};
use crate::Error;

/// `SchedulerParameters` that do not change who starts when, or ask for what a replay does anyway:
/// its passes take no time and are never interrupted.
const HARMLESS: &str = "allow_zero_lic assoc_limit_continue batch_sched_delay bf_continue \
    bf_max_time bf_node_space_size bf_yield_interval bf_yield_rpc_cnt bf_yield_sleep \
    disable_hetjob_steps disable_job_shrink enable_hetjob_steps enable_user_top kill_invalid_depend \
    max_array_tasks max_rpc_cnt max_sched_time max_script_size max_submit_line_size \
    no_backup_scheduling no_env_cache nohold_on_prolog_fail preempt_youngest_first \
    requeue_setup_env_fail salloc_wait_nodes sbatch_wait_nodes sched_min_interval step_retry_count \
    step_retry_time";

pub(super) fn read(settings: &Settings<'_>) -> Result<Passes, Error> {
    let (record, mut passes) = (settings.record, Passes::default());
    let scheduler = plugin(record, "SchedulerType", "backfill builtin", &settings.warnings);
    passes.backfill = !scheduler.is_some_and(|name| name.says("builtin"));
    if let Some(period) = record.span("PriorityCalcPeriod")? {
        passes.calc_period = period.max(Span::from_secs(1));
    }
    // A requeued job is held until the credential of its last run has expired.
    let expiry = record
        .get("AuthInfo")
        .into_iter()
        .flat_map(Field::parts)
        .filter(|part| part.is("cred_expire"));
    for part in expiry.chain(record.get("SchedulerParameters").into_iter().flat_map(Field::parts)) {
        let seconds = || part.count::<u32>().map(|count| Span::from_secs(count.into()));
        let interval = || seconds().map(|span| span.max(Span::from_secs(1)));
        let unless_zero = || part.count().map(|count: u32| Some(count).filter(|&count| count > 0));
        match part.key.to_lowercase().as_str() {
            "assoc_limit_stop" => passes.assoc_limit_stop = true,
            "bf_interval" if part.says("-1") => passes.backfill = false,
            "bf_interval" => passes.bf_interval = interval()?,
            "bf_max_job_array_resv" => passes.bf_max_job_array_resv = part.count()?,
            "bf_max_job_assoc" => passes.bf_max_job_assoc = unless_zero()?,
            "bf_max_job_part" => passes.bf_max_job_part = unless_zero()?,
            "bf_max_job_start" => passes.bf_max_job_start = unless_zero()?,
            "bf_max_job_test" | "max_job_bf" => passes.bf_max_job_test = part.count()?,
            "bf_max_job_user" => passes.bf_max_job_user = unless_zero()?,
            "bf_max_job_user_part" => passes.bf_max_job_user_part = unless_zero()?,
            "bf_min_age_reserve" => passes.bf_min_age_reserve = seconds()?,
            "bf_min_prio_reserve" => passes.bf_min_prio_reserve = part.count()?,
            "bf_resolution" => passes.bf_resolution = interval()?,
            "bf_window" => passes.bf_window = (interval()? * 60).min(Span::LIMIT),
            "cred_expire" | "requeue_delay" => passes.requeue_delay = seconds()?,
            "default_queue_depth" => passes.default_queue_depth = part.count()?,
            "sched_interval" if !part.says("-1") => passes.sched_interval = interval()?,
            _ if part.says("0") || part.is(HARMLESS) => {}
            _ => settings.warnings.unmodelled(&part.place, &part.key),
        }
    }
    Ok(passes)
}
