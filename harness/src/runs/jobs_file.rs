//! `--jobs-out`: a row for each job, or for each of its attempts.

use std::borrow::Cow;
use std::io::{self, Write};

use gridweave_core::{Bytes, Ending, Span, World};
use serde::Serialize;

use super::schedule::{Schedule, Stretch};
use crate::output::csv_text;
use crate::scenario::Scenario;

/// The version of the columns.
const FORMAT: u32 = 1;

/// Batsim's columns, then ours. A job that never started has no start and no end. Totals over all
/// attempts are only in a job's last row, so that they can be added up.
#[derive(Serialize)]
struct Row<'a> {
    job_id: String,
    workload_name: Cow<'a, str>,
    submission_time: f64,
    requested_number_of_resources: u32,
    requested_time: f64,
    success: u8,
    final_state: &'static str,
    starting_time: Option<f64>,
    execution_time: Option<f64>,
    finish_time: Option<f64>,
    waiting_time: Option<f64>,
    turnaround_time: Option<f64>,
    stretch: Option<f64>,
    allocated_resources: String,
    home_site: Cow<'a, str>,
    site: Option<Cow<'a, str>>,
    locks: String,
    cost: Option<f64>,
    lock_wait: Option<f64>,
    resubmissions: Option<u32>,
    format: u32,
    user: Option<Cow<'a, str>>,
    account: Option<Cow<'a, str>>,
    partition: String,
    node_list: String,
    memory: Option<Bytes>,
    gpus: u32,
    evictions: Option<u32>,
    recorded_wait: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempt: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ending: Option<&'static str>,
}

/// Writes the jobs as CSV.
pub(crate) fn write(
    scenario: &Scenario,
    world: &World,
    schedule: &Schedule,
    every_attempt: bool,
    output: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    rows(scenario, world, schedule, every_attempt, csv_text)
        .try_for_each(|row| writer.serialize(row))?;
    writer.flush()
}

/// The jobs or their attempts, in order of start. Every name goes through `text`.
pub(crate) fn rows<'a>(
    scenario: &'a Scenario,
    world: &'a World,
    schedule: &'a Schedule,
    every_attempt: bool,
    text: fn(&str) -> Cow<'_, str>,
) -> impl Iterator<Item = impl Serialize> {
    let owned = move |name: String| match text(&name) {
        Cow::Borrowed(_) => name,
        Cow::Owned(changed) => changed,
    };
    let mut seated =
        Vec::from_iter(schedule.seated(world).filter(|(own, _)| every_attempt || own.is_last));
    if !every_attempt {
        // One row stands for the whole of an attempt that was suspended.
        seated.iter_mut().for_each(|(stretch, _)| stretch.start = stretch.attempt_start);
        seated.sort_by_key(|(stretch, _)| (stretch.start, stretch.end, stretch.record.job));
    }
    seated.into_iter().map(move |(stretch, seat)| {
        let Stretch { record, site, held, start, end, ending, .. } = stretch;
        let (id, totals) = (record.job, stretch.is_last.then_some(record));
        let (job, label) = (world.job_spec(id), scenario.label(world, id));
        let saved = totals.map_or(Span::ZERO, |record| record.saved);
        let ran = ending != Some(Ending::Rejected);
        let (runtime, turnaround) = ((end - start).as_secs_f64(), (end - job.submit).as_secs_f64());
        let request = world.job(id).request();
        let host = held.and_then(|held| Some((held, world.site(site).cluster.as_deref()?)));
        let partition = host.and_then(|(held, cluster)| Some(&cluster.partitions[held.partition?]));
        let nodes = seat.nodes.iter().map(|&node| &*world.site(site).nodes()[node].name);
        Row {
            job_id: owned(label.id),
            workload_name: text(label.workload),
            submission_time: job.submit.as_secs_f64(),
            requested_number_of_resources: job.cores.0,
            requested_time: job.estimate.as_secs_f64(),
            success: (ending == Some(Ending::Completed)).into(),
            final_state: words(ending).0,
            starting_time: ran.then_some(start.as_secs_f64()),
            execution_time: ran.then_some(runtime),
            finish_time: ran.then_some(end.as_secs_f64()),
            waiting_time: ran.then_some((start - job.submit - saved).as_secs_f64()),
            turnaround_time: ran.then_some(turnaround),
            stretch: (ran && runtime > 0.0).then(|| turnaround / runtime),
            allocated_resources: seat.cores.to_string(),
            home_site: text(&world.site(job.home).name),
            site: ran.then(|| text(&world.site(site).name)),
            locks: owned(job.locks.join(" ")),
            cost: totals.map(|record| record.cost),
            lock_wait: totals.map(|record| record.lock_wait.as_secs_f64()),
            resubmissions: totals.map(|record| record.resubmissions),
            format: FORMAT,
            user: job.user.map(text),
            account: request.account.as_deref().map(text),
            partition: owned(
                partition.map_or_else(|| request.partitions.join(" "), |p| p.name.clone()),
            ),
            node_list: owned(Vec::from_iter(nodes).join(" ")),
            memory: held
                .map(|held| held.memory)
                .filter(|held| held.0 > 0)
                .or(request.total_memory(job.cores)),
            gpus: held.map_or(0, |held| held.gpus).max(request.gpus),
            evictions: totals.map(|record| record.evictions),
            recorded_wait: scenario.recorded_wait(world, id).map(|wait| wait.as_secs_f64()),
            attempt: every_attempt.then_some(stretch.attempt),
            ending: every_attempt.then_some(words(ending).1),
        }
    })
}

/// How a stretch ended, in Batsim's words and in ours.
fn words(ending: Option<Ending>) -> (&'static str, &'static str) {
    match ending {
        None => ("COMPLETED_KILLED", "suspended"),
        Some(Ending::Completed) => ("COMPLETED_SUCCESSFULLY", "completed"),
        Some(Ending::Rejected) => ("REJECTED", "rejected"),
        Some(Ending::Killed) => ("COMPLETED_KILLED", "killed"),
        Some(Ending::Evicted) => ("COMPLETED_FAILED", "evicted"),
        Some(_) => ("COMPLETED_FAILED", "failed"),
    }
}
