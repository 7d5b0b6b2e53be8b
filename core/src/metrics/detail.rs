//! The distributions behind a report's charts.

use serde::{Deserialize, Serialize};

use crate::model::{SiteId, Span, Time};

/// The most bins that a load curve has. It has at least half as many, unless the run is short.
const LOAD_BINS: usize = 128;

/// Bins of the wait histogram for each factor of ten.
const BINS_PER_DECADE: f64 = 4.0;

/// What a run keeps for charts when [`Options::detail`](crate::Options::detail) is set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Detail {
    /// The measured jobs by wait: up to 1 s, then four bins to each factor of ten.
    pub waits: Vec<WaitBin>,
    /// The whole federation's load over time.
    pub load: LoadCurve,
    /// Who lent to whom, in order of lender and borrower. Pairs that lent nothing are left out.
    pub loans: Vec<Loan>,
}

/// The jobs whose wait is above the previous bin's bound and at most this one's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WaitBin {
    /// The bound, in seconds.
    pub up_to_s: f64,
    /// How many jobs.
    pub jobs: u64,
}

/// Means over equal steps of time.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoadCurve {
    /// When the first step begins.
    pub start_s: f64,
    /// How long each step lasts.
    pub step_s: f64,
    /// The cores that ran jobs.
    pub busy_cores: Vec<f64>,
    /// The jobs that had been submitted and were not running.
    pub waiting_jobs: Vec<f64>,
}

/// What one site's jobs used at another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loan {
    /// The site that ran them.
    pub lender: SiteId,
    /// Their home.
    pub borrower: SiteId,
    /// The core-seconds.
    pub core_s: f64,
}

pub(super) fn histogram(zeros: u64, waits: &[Span]) -> Vec<WaitBin> {
    let bin =
        |index: usize| WaitBin { up_to_s: libm::exp10(index as f64 / BINS_PER_DECADE), jobs: 0 };
    let mut bins = vec![WaitBin { jobs: zeros, ..bin(0) }];
    for wait in waits.iter().map(|wait| wait.as_secs_f64()) {
        while bins[bins.len() - 1].up_to_s < wait {
            bins.push(bin(bins.len()));
        }
        let index = bins.partition_point(|bin| bin.up_to_s < wait);
        bins[index].jobs += 1;
    }
    bins
}

/// Integrates the load over a run of unknown length, doubling its step as the run goes on.
#[derive(Debug)]
pub(super) struct LoadMeter {
    start: Time,
    until: Time,
    step: Span,
    /// Core-seconds and job-seconds in each step.
    areas: Vec<[f64; 2]>,
}

impl LoadMeter {
    pub(super) fn new(start: Time) -> Self {
        Self { start, until: start, step: Span::from_secs(1), areas: Vec::new() }
    }

    /// Records that the load stood at these levels from the last call until `now`.
    pub(super) fn advance(&mut self, now: Time, levels: [f64; 2]) {
        while now - self.start > self.step * LOAD_BINS as u64 {
            let sum = |pair: &[[f64; 2]]| [0, 1].map(|i| pair.iter().map(|area| area[i]).sum());
            self.areas = self.areas.chunks(2).map(sum).collect();
            self.step = self.step * 2;
        }
        while self.until < now {
            if self.until >= self.start + self.step * self.areas.len() as u64 {
                self.areas.push([0.0; 2]);
            }
            let last = self.areas.len() - 1;
            let end = now.min(self.start + self.step * (last as u64 + 1));
            for (area, level) in self.areas[last].iter_mut().zip(levels) {
                *area += level * (end - self.until).as_secs_f64();
            }
            self.until = end;
        }
    }

    pub(super) fn into_curve(self) -> LoadCurve {
        let step_s = self.step.as_secs_f64();
        // Four digits after the point are more than a chart shows, and keep files small.
        let means =
            |i: usize| self.areas.iter().map(|a| (a[i] / step_s * 1e4).round() / 1e4).collect();
        LoadCurve {
            start_s: self.start.as_secs_f64(),
            step_s,
            busy_cores: means(0),
            waiting_jobs: means(1),
        }
    }
}
