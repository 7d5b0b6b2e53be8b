//! How parts of a run's jobs fared: those that their home could run, and each period.

use gridweave_core::{Ending, Job, JobRecord, Span, Time, World};
use serde::{Deserialize, Serialize};

use crate::scenario::measure::Measure;
use crate::stats::percentiles;

/// Shorter jobs count as this long in the bounded slowdown, as in the engine's own.
const SLOWDOWN_BOUND_S: f64 = 10.0;

/// What a trial wants beyond its metrics.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Extras {
    /// Into how many equal spans of submit time the jobs are split; none if 0.
    pub(crate) periods: u32,
    /// In how many periods their waits are paired with today's; none if 0.
    pub(crate) paired: u32,
    /// Whether to keep each job's wait.
    pub(crate) waits: bool,
    /// Whether to split the waits by their causes.
    pub(crate) causes: bool,
    /// How long after the first submission its timeline begins. Only a trial with detail gets one.
    pub(crate) timeline: Option<Span>,
    /// Whether to keep the file with a row for each job.
    pub(crate) jobs_file: bool,
    /// Whether that file has a row for each attempt.
    pub(crate) every_attempt: bool,
}

/// Periods hold only the jobs that their home could run, so that every policy is
/// judged on the same jobs as going alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Breakdown {
    /// The jobs that their home could run.
    pub(crate) home: Slice,
    /// The others.
    pub(crate) extra: Slice,
    pub(crate) periods: Vec<Period>,
}

/// The jobs that were submitted in one span of time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Period {
    pub(crate) from_s: f64,
    pub(crate) until_s: f64,
    pub(crate) jobs: Slice,
}

/// Some of a run's jobs. As in its metrics, those of the warm-up are only counted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slice {
    pub(crate) completed: u64,
    pub(crate) rejected: u64,
    pub(crate) failed: u64,
    /// The completed jobs after the warm-up, of which the rest is told.
    pub(crate) measured: u64,
    pub(crate) wait_s: f64,
    /// The 50th, 95th, 99th and 100th.
    percentiles_s: [f64; 4],
    slowdown: f64,
    cost: f64,
}

impl Breakdown {
    /// Whether a run in this world needs one, for which it must record its jobs.
    pub(super) fn is_needed(world: &World, extras: Extras) -> bool {
        extras.periods > 0 || !world.jobs().all(|job| fits_home(world, job))
    }

    /// `world` has the jobs' own homes, even if they ran on the pooled machine.
    pub(super) fn new(world: &World, records: &[JobRecord], extras: Extras) -> Self {
        let (home, extra): (Vec<&JobRecord>, Vec<_>) =
            records.iter().partition(|record| fits_home(world, world.job(record.job)));
        let slice = |records: Vec<&JobRecord>| Slice::new(world, &records);
        Self {
            periods: periods(world, &home, extras.periods),
            home: slice(home),
            extra: slice(extra),
        }
    }
}

fn fits_home(world: &World, job: Job<'_>) -> bool {
    job.fits(world.site(job.home()))
}

/// `records` are in order of submit time. The last period includes its end.
fn periods(world: &World, records: &[&JobRecord], count: u32) -> Vec<Period> {
    let first = world.jobs().next().map_or(Time::ZERO, Job::submit).max(world.warm_up());
    let length = world.jobs().next_back().map_or(Span::ZERO, |last| last.submit() - first);
    let bound = |index: u32| {
        let micros = u128::from(length.as_micros()) * u128::from(index) / u128::from(count);
        first + Span::from_micros(micros as u64)
    };
    let place = |index: u32| match index == count {
        true => records.len(),
        false => records.partition_point(|record| world.job(record.job).submit() < bound(index)),
    };
    let period = |index| Period {
        from_s: bound(index).as_secs_f64(),
        until_s: bound(index + 1).as_secs_f64(),
        jobs: Slice::new(world, &records[place(index)..place(index + 1)]),
    };
    (0..count).map(period).collect()
}

impl Slice {
    fn new(world: &World, records: &[&JobRecord]) -> Self {
        let (mut slice, mut waits, mut micros) = (Self::default(), Vec::new(), 0_u128);
        for record in records {
            let job = world.job(record.job);
            match record.ending {
                Ending::Completed => slice.completed += 1,
                Ending::Rejected => slice.rejected += 1,
                _ => slice.failed += 1,
            }
            if job.submit() < world.warm_up() {
                continue;
            }
            slice.cost += record.cost;
            if record.ending == Ending::Completed {
                let (wait, runtime) = (record.wait(job), record.runtime());
                let bounded = runtime.as_secs_f64().max(SLOWDOWN_BOUND_S);
                slice.slowdown += ((wait + runtime).as_secs_f64() / bounded).max(1.0);
                micros += u128::from(wait.as_micros());
                waits.push(wait);
            }
        }
        slice.measured = waits.len() as u64;
        if !waits.is_empty() {
            slice.wait_s = micros as f64 / 1e6 / waits.len() as f64;
            slice.slowdown /= waits.len() as f64;
            slice.percentiles_s = percentiles(&mut waits).map(Span::as_secs_f64);
        }
        slice
    }

    pub(crate) fn undone(&self) -> u64 {
        self.rejected + self.failed
    }

    /// `None` for a measure that only a whole run has.
    pub(crate) fn measure(&self, measure: Measure) -> Option<f64> {
        let [p50, p95, p99, max] = self.percentiles_s;
        Some(match measure {
            Measure::Wait => self.wait_s,
            Measure::P50 => p50,
            Measure::P95 => p95,
            Measure::P99 => p99,
            Measure::MaxWait => max,
            Measure::Slowdown => self.slowdown,
            Measure::Cost => Measure::rounded_cost(self.cost),
            _ => return None,
        })
    }
}
