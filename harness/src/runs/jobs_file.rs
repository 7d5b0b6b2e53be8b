//! `--jobs-out`: a row for each job.

use std::borrow::Cow;
use std::io::{self, Write};

use gridweave_core::{Ending, JobRecord, World};
use serde::Serialize;

use super::core_numbers::CoreNumbers;
use crate::output::csv_text;
use crate::scenario::Scenario;

/// The version of the columns.
const FORMAT: u32 = 1;

/// Batsim's columns, then ours. A job that never started has no start and no end.
#[derive(Serialize)]
struct Row<'a> {
    job_id: Cow<'a, str>,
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
    locks: Cow<'a, str>,
    cost: f64,
    lock_wait: f64,
    resubmissions: u32,
    format: u32,
}

/// Writes the jobs in order of their last start.
pub(crate) fn write(
    scenario: &Scenario,
    world: &World,
    mut records: Vec<JobRecord>,
    output: &mut dyn Write,
) -> io::Result<()> {
    records.sort_unstable_by_key(|record| (record.start, record.end, record.job));
    let mut first = 0;
    let numbers = world.sites().iter().map(|site| {
        first += site.cores.0;
        CoreNumbers::new(first - site.cores.0..first)
    });
    let mut numbers: Vec<_> = numbers.collect();
    let mut writer = csv::Writer::from_writer(output);
    for JobRecord { job: id, ending, site, start, end, lock_wait, resubmissions, cost, .. } in
        records
    {
        let (job, label) = (world.job_spec(id), scenario.label(world, id));
        let ran = ending != Ending::Rejected;
        let (runtime, turnaround) = ((end - start).as_secs_f64(), (end - job.submit).as_secs_f64());
        let cores = ran.then(|| numbers[site.index()].take(job.cores, start..end));
        writer.serialize(Row {
            job_id: csv_text(&label.id),
            workload_name: csv_text(label.workload),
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
            home_site: csv_text(&world.site(job.home).name),
            site: ran.then(|| csv_text(&world.site(site).name)),
            locks: csv_text(&job.locks.join(" ")),
            cost,
            lock_wait: lock_wait.as_secs_f64(),
            resubmissions,
            format: FORMAT,
        })?;
    }
    writer.flush()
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
