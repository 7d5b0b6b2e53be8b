//! The jobs of a stretch of a run, for a page to draw.

use gridweave_core::{Job, JobRecord, Span, Time, World};
use serde::{Deserialize, Serialize};

/// A timeline ends once so many jobs have started in it.
const MOST_STARTS: usize = 4000;

/// Every job whose last attempt ran between two times. Times are seconds from the first submission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timeline {
    from_s: f64,
    until_s: f64,
    /// Whether no job starts after it.
    is_to_end: bool,
    /// In order of start.
    jobs: Vec<Ran>,
}

/// A job's site, home and cores, and when it was submitted, started and ended. It is a list, to keep
/// files small.
type Ran = (usize, usize, u32, f64, f64, f64);

impl Timeline {
    /// It begins `from` after the first submission. `world` has the jobs' own homes.
    pub(super) fn new(world: &World, records: &[JobRecord], from: Span) -> Self {
        let first = world.jobs().next().map_or(Time::ZERO, Job::submit);
        let from = first + from;
        let has_run = |record: &&JobRecord| record.end > record.start.max(from);
        let mut ran = Vec::from_iter(records.iter().filter(has_run));
        ran.sort_by_key(|record| record.start);
        let running = ran.partition_point(|record| record.start <= from);
        let cut = ran.get(running + MOST_STARTS).map(|record| record.start);
        ran.retain(|record| cut.is_none_or(|cut| record.start < cut));
        let until = cut.or(ran.iter().map(|record| record.end).max()).unwrap_or(from);
        let seconds = |time: Time| ((time - first).as_secs_f64() * 100.0).round() / 100.0;
        let job = |record: &JobRecord| {
            let job = world.job(record.job);
            let [submit, start, end] = [job.submit(), record.start, record.end].map(seconds);
            (record.site.index(), job.home().index(), job.cores().0, submit, start, end)
        };
        Self {
            from_s: seconds(from),
            until_s: seconds(until),
            is_to_end: cut.is_none(),
            jobs: ran.into_iter().map(job).collect(),
        }
    }

    pub(crate) fn job_count(&self) -> usize {
        self.jobs.len()
    }
}
