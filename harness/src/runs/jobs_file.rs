//! `--jobs-out`: a row for each job.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use gridweave_core::{Allocation, Bytes, Ending, JobId, JobRecord, World};
use serde::Serialize;

use super::core_numbers::CoreNumbers;
use crate::output::csv_text;
use crate::scenario::Scenario;

/// The version of the columns.
const FORMAT: u32 = 1;

/// Batsim's columns, then ours. A job that never started has no start and no end.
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
    cost: f64,
    lock_wait: f64,
    resubmissions: u32,
    format: u32,
    user: Option<Cow<'a, str>>,
    account: Option<Cow<'a, str>>,
    partition: String,
    node_list: String,
    memory: Option<Bytes>,
    gpus: u32,
    evictions: u32,
    recorded_wait: Option<f64>,
}

/// What a run recorded of its jobs.
pub(crate) type Jobs = (Vec<JobRecord>, BTreeMap<JobId, Allocation>);

/// Writes the jobs as CSV.
pub(crate) fn write(
    scenario: &Scenario,
    world: &World,
    jobs: &Jobs,
    output: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    rows(scenario, world, jobs, csv_text).try_for_each(|row| writer.serialize(row))?;
    writer.flush()
}

/// The jobs in order of their last start. Every name goes through `text`.
pub(crate) fn rows<'a>(
    scenario: &'a Scenario,
    world: &'a World,
    (records, allocations): &'a Jobs,
    text: fn(&str) -> Cow<'_, str>,
) -> impl Iterator<Item = impl Serialize> {
    let mut records = Vec::from_iter(records);
    records.sort_unstable_by_key(|record| (record.start, record.end, record.job));
    let owned = move |name: String| match text(&name) {
        Cow::Borrowed(_) => name,
        Cow::Owned(changed) => changed,
    };
    let mut first = 0;
    let numbers = world.sites().iter().map(|site| {
        first += site.cores.0;
        CoreNumbers::new(first - site.cores.0..first)
    });
    let mut numbers: Vec<_> = numbers.collect();
    records.into_iter().map(move |record| {
        let &JobRecord {
            job: id, ending, site, start, end, lock_wait, resubmissions, cost, ..
        } = record;
        let (job, label) = (world.job_spec(id), scenario.label(world, id));
        let ran = ending != Ending::Rejected;
        let (runtime, turnaround) = ((end - start).as_secs_f64(), (end - job.submit).as_secs_f64());
        let (request, held) = (world.job(id).request(), allocations.get(&id).filter(|_| ran));
        let width = held.map_or(job.cores, |held| held.cores);
        let cores = ran.then(|| numbers[site.index()].take(width, start..end));
        let host = held.and_then(|held| Some((held, world.site(site).cluster.as_deref()?)));
        let partition = host.and_then(|(held, cluster)| Some(&cluster.partitions[held.partition?]));
        let nodes = host
            .iter()
            .flat_map(|(held, cluster)| held.nodes.iter().map(|&node| &*cluster.nodes[node].name));
        Row {
            job_id: owned(label.id),
            workload_name: text(label.workload),
            submission_time: job.submit.as_secs_f64(),
            requested_number_of_resources: job.cores.0,
            requested_time: job.estimate.as_secs_f64(),
            success: (ending == Ending::Completed).into(),
            final_state: final_state(ending),
            starting_time: ran.then_some(start.as_secs_f64()),
            execution_time: ran.then_some(runtime),
            finish_time: ran.then_some(end.as_secs_f64()),
            waiting_time: ran.then_some((start - job.submit).as_secs_f64()),
            turnaround_time: ran.then_some(turnaround),
            stretch: (ran && runtime > 0.0).then(|| turnaround / runtime),
            allocated_resources: cores.unwrap_or_default().to_string(),
            home_site: text(&world.site(job.home).name),
            site: ran.then(|| text(&world.site(site).name)),
            locks: owned(job.locks.join(" ")),
            cost,
            lock_wait: lock_wait.as_secs_f64(),
            resubmissions,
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
            evictions: record.evictions,
            recorded_wait: scenario.recorded_wait(world, id).map(|wait| wait.as_secs_f64()),
        }
    })
}

/// In Batsim's words.
fn final_state(ending: Ending) -> &'static str {
    match ending {
        Ending::Completed => "COMPLETED_SUCCESSFULLY",
        Ending::Rejected => "REJECTED",
        Ending::Killed => "COMPLETED_KILLED",
        _ => "COMPLETED_FAILED",
    }
}
