//! What an agent is shown: a row of numbers from 0 to 1 for each action. `envs.py` names the columns.

use gridweave_core::{Cores, Job, QueuedJob, Span, Status};

pub(crate) const COLUMNS: usize = 8;

/// A row of zeros is an action that is not open.
pub(crate) type Row = [f32; COLUMNS];

/// On a logarithmic scale on which 1 is 30 days or more.
fn time(span: Span) -> f32 {
    (span.as_secs_f64().ln_1p() / Span::from_hours(30 * 24).as_secs_f64().ln_1p()).min(1.0) as f32
}

fn share(part: Cores, status: &Status) -> f32 {
    (f64::from(part.0) / f64::from(status.cores.0)).min(1.0) as f32
}

/// The time that the site would take over all its waiting work.
fn backlog(status: &Status) -> f32 {
    time(Span::from_secs_f64((status.queued_work / f64::from(status.cores.0)).clamp(0.0, 1e9)))
}

/// A waiting job, when `free` cores are not yet promised.
pub(crate) fn of_job(job: QueuedJob<'_>, free: Cores, status: &Status) -> Row {
    let (width, fits) = (share(job.cores(), status), job.cores() <= free);
    [
        1.0,
        time(status.as_of - job.submit()),
        time(job.estimate()),
        width,
        time(job.estimate().mul_f64(width.into())),
        f32::from(fits),
        share(free, status),
        backlog(status),
    ]
}

/// A site that could take `job`, after `wait`.
pub(crate) fn of_site(job: Job<'_>, wait: Span, is_home: bool, status: &Status) -> Row {
    [
        1.0,
        time(wait),
        time(status.runtime(job)),
        share(job.cores(), status),
        f32::from(is_home),
        f32::from(wait.is_zero()),
        share(status.free, status),
        backlog(status),
    ]
}
