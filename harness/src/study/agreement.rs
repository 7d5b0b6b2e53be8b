//! Simulated waits beside recorded ones.

use serde::Serialize;

use crate::output::{Cell, duration};
use crate::stats::rank_correlation;

/// The recorded and the simulated wait of one job, in seconds.
pub(super) type Pair = (f64, f64);

/// How far the simulated waits of some jobs agree with their recorded ones.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Figures {
    pub(crate) jobs: u64,
    pub(crate) recorded_wait_s: Option<f64>,
    pub(crate) simulated_wait_s: Option<f64>,
    /// The mean absolute error of a job's wait, over the mean recorded wait.
    pub(crate) job_error: Option<f64>,
    /// Spearman's.
    pub(crate) rank_correlation: Option<f64>,
}

impl Figures {
    pub(super) fn of(pairs: impl IntoIterator<Item = Pair>) -> Self {
        let (recorded, simulated): (Vec<f64>, Vec<f64>) = pairs.into_iter().unzip();
        let mean = |waits: &[f64]| {
            (!waits.is_empty()).then(|| waits.iter().sum::<f64>() / waits.len() as f64)
        };
        let error_s = recorded.iter().zip(&simulated).map(|(a, b)| (a - b).abs()).sum::<f64>();
        let total_s = recorded.iter().sum::<f64>();
        Self {
            jobs: recorded.len() as u64,
            recorded_wait_s: mean(&recorded),
            simulated_wait_s: mean(&simulated),
            job_error: (total_s > 0.0).then(|| error_s / total_s),
            rank_correlation: rank_correlation(&recorded, &simulated),
        }
    }

    /// The recorded and the simulated mean wait; 0 if there are no jobs.
    pub(super) fn means_s(self) -> [f64; 2] {
        [self.recorded_wait_s, self.simulated_wait_s].map(|wait_s| wait_s.unwrap_or(0.0))
    }

    /// The simulated mean wait over the recorded one, if any job waited.
    pub(crate) fn ratio(self) -> Option<f64> {
        let [recorded, simulated] = self.means_s();
        (recorded > 0.0 && simulated > 0.0).then(|| simulated / recorded)
    }

    /// By how many times the two mean waits differ, either way. A second is added to each, so that neither
    /// is zero.
    pub(crate) fn factor(self) -> f64 {
        let [recorded, simulated] = self.means_s().map(|wait_s| wait_s + 1.0);
        f64::max(recorded / simulated, simulated / recorded)
    }

    /// `3.9 h against a recorded 8.1 h, which is 2.09 times too short`.
    pub(crate) fn in_words(self) -> String {
        let [recorded, simulated] = self.means_s();
        let both = format!("{} against a recorded {}", duration(simulated), duration(recorded));
        let way = if simulated < recorded { "short" } else { "long" };
        match self.factor() {
            ..1.02 => both,
            factor => format!("{both}, which is {} times too {way}", Cell::fixed(factor, 2)),
        }
    }
}
