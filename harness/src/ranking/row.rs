//! What one entry achieved over the seeds.

use super::verdict::SiteVerdict;
use crate::scenario::RunResults;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// A combination of policies, or a reference, with its measures over all seeds.
#[derive(Debug, Clone)]
pub struct Row {
    /// Its index in the design.
    pub(crate) entry: usize,
    pub(super) name: String,
    pub(crate) rank: Option<usize>,
    /// Whether another row has the same rank.
    pub(crate) tied: bool,
    /// Whether it stands below others for the jobs that it leaves undone.
    pub(crate) demoted: bool,
    pub(crate) pareto: bool,
    /// For each measure, a value for each seed.
    samples: [Vec<f64>; Measure::ALL.len()],
    estimates: [Estimate; Measure::ALL.len()],
    rejected: u64,
    /// Empty for the pooled machine, and if the sites could not be run alone.
    pub(crate) sites: Vec<SiteVerdict>,
}

impl Row {
    /// `runs` has one for each seed.
    pub(super) fn new(entry: usize, name: String, runs: &[&RunResults]) -> Self {
        let samples = Measure::ALL.map(|m| runs.iter().map(|run| m.of(&run.metrics)).collect());
        let rejected = runs.iter().map(|run| run.metrics.jobs.rejected).sum();
        Self::from_samples(entry, name, samples, rejected)
    }

    pub(super) fn from_samples(
        entry: usize,
        name: String,
        samples: [Vec<f64>; Measure::ALL.len()],
        rejected: u64,
    ) -> Self {
        let estimates = samples.each_ref().map(|samples| Estimate::of(samples.iter().copied()));
        let (rank, tied, demoted, pareto, sites) = (None, false, false, false, Vec::new());
        Self { entry, name, rank, tied, demoted, pareto, samples, estimates, rejected, sites }
    }

    /// Its policies and swept values, as in `least-wait + random-k (k=4)`; or `alone` or `pooled`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// From 1. Rows that tie have the same rank, and a reference has none.
    pub fn rank(&self) -> Option<usize> {
        self.rank
    }

    /// Whether it is on the Pareto front of wait, cost, fairness and messages.
    pub fn is_on_front(&self) -> bool {
        self.pareto
    }

    /// The mean over the seeds.
    pub fn mean(&self, measure: Measure) -> f64 {
        self.estimate(measure).mean
    }

    /// Half the width of the mean's 95% confidence interval. One seed gives none.
    pub fn margin(&self, measure: Measure) -> Option<f64> {
        self.estimate(measure).margin
    }

    pub(crate) fn estimate(&self, measure: Measure) -> Estimate {
        self.estimates[measure as usize]
    }

    /// This row's measure less the other's, seed by seed.
    pub(super) fn difference(&self, other: &Self, measure: Measure) -> Estimate {
        let [own, other] = [self, other].map(|row| row.samples[measure as usize].iter().copied());
        Estimate::paired(own, other)
    }

    /// The same as a share of the other's mean, unless that is zero.
    pub(super) fn relative_difference(&self, other: &Self, measure: Measure) -> Option<Estimate> {
        let ratio =
            Estimate::ratio(&self.samples[measure as usize], &other.samples[measure as usize]);
        ratio.mean.is_finite().then_some(Estimate { mean: ratio.mean - 1.0, ..ratio })
    }

    /// Whether the seeds cannot tell the two apart.
    pub(super) fn ties(&self, other: &Self, measure: Measure) -> bool {
        self.difference(other, measure).contains(0.0)
    }

    /// The mean, turned so that less is better.
    pub(crate) fn badness(&self, measure: Measure) -> f64 {
        if measure.more_is_better() { -self.mean(measure) } else { self.mean(measure) }
    }

    /// Jobs that were rejected, in all seeds together.
    pub(super) fn rejected(&self) -> u64 {
        self.rejected
    }
}
