//! What one entry achieved over the seeds.

use serde::Serialize;

use super::periods::{InPeriod, OverPeriods};
use super::verdict::SiteVerdict;
use crate::runs::run::{Draws, Run};
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// For each measure, a value for each seed.
type Samples = [Vec<f64>; Measure::COUNT];

/// A combination of policies, or a reference, with its measures over all seeds.
#[derive(Debug, Clone, Default)]
pub struct Row {
    /// Its index in the design.
    pub(crate) entry: usize,
    pub(super) name: String,
    pub(crate) rank: Option<usize>,
    /// Whether another row has the same rank.
    pub(crate) tied: bool,
    /// Whether it stands below others for the jobs that it leaves undone.
    pub(crate) demoted: bool,
    /// Whether it leaves more jobs undone than going alone, or rejects more that their home could run.
    pub(crate) drops_jobs: bool,
    pub(crate) pareto: bool,
    /// Whether it is on the front of [`Measure::FRONT`].
    pub(crate) front: bool,
    pub(crate) draws: Draws,
    pub(super) tied_jobs: u64,
    samples: Samples,
    /// The same over the jobs that their home could run, which are those that going alone runs.
    home_samples: Samples,
    estimates: [Estimate; Measure::COUNT],
    /// Jobs that were rejected, in all seeds together.
    pub(super) rejected: u64,
    pub(crate) extra: ExtraJobs,
    /// Empty for the pooled machine, and if the sites could not be run alone.
    pub(crate) sites: Vec<SiteVerdict>,
    pub(crate) periods: Vec<InPeriod>,
    pub(crate) over_periods: Option<OverPeriods>,
}

/// The jobs that a row completes though their home could not run them, as means over the seeds.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct ExtraJobs {
    pub(crate) completed: f64,
    pub(crate) wait_s: Option<f64>,
}

/// Of the jobs that their home could run, those left undone and those rejected, in all seeds.
fn lost_at_home(runs: &[&Run]) -> [u64; 2] {
    let lost = |run: &&Run| match (&run.breakdown, &run.results.metrics.jobs) {
        (Some(breakdown), _) => [breakdown.home.undone(), breakdown.home.rejected],
        (None, jobs) => [jobs.rejected + jobs.failed, jobs.rejected],
    };
    runs.iter().map(lost).fold([0; 2], |all, one| [all[0] + one[0], all[1] + one[1]])
}

impl Row {
    /// `runs` has one for each seed, and so has `alone`.
    pub(super) fn new(
        entry: usize,
        name: String,
        runs: &[&Run],
        alone: Option<&[&Run]>,
        metric: Option<&str>,
    ) -> Self {
        let whole = |measure: Measure, seed: usize| {
            measure.of(&runs[seed].results.metrics, alone.map(|runs| &runs[seed].results.metrics))
        };
        let at_home = |measure, seed: usize| {
            let breakdown = runs[seed].breakdown.as_ref().filter(|b| b.extra.completed > 0);
            breakdown.and_then(|b| b.home.measure(measure)).unwrap_or_else(|| whole(measure, seed))
        };
        let samples = |of: &dyn Fn(Measure, usize) -> f64| {
            let reported =
                |seed: usize| runs[seed].results.metrics.policy_metrics.get(metric?).copied();
            let sample = |index: usize, seed| match Measure::ALL.get(index) {
                Some(&measure) => of(measure, seed),
                None => reported(seed).unwrap_or(f64::NAN),
            };
            std::array::from_fn(|index| (0..runs.len()).map(|seed| sample(index, seed)).collect())
        };
        let extra = || runs.iter().filter_map(|run| Some(&run.breakdown.as_ref()?.extra));
        let extra_wait = Estimate::of(extra().filter(|e| e.measured > 0).map(|e| e.wait_s)).mean;
        let (lost, allowed) = (lost_at_home(runs), alone.map(lost_at_home));
        let rejected = runs.iter().map(|run| run.results.metrics.jobs.rejected).sum();
        Self {
            drops_jobs: allowed.is_some_and(|most| lost[0] > most[0] || lost[1] > most[1]),
            draws: runs.iter().map(|run| run.draws).max().unwrap_or_default(),
            tied_jobs: runs[0].results.tied_jobs,
            home_samples: samples(&at_home),
            extra: ExtraJobs {
                completed: extra().map(|e| e.completed).sum::<u64>() as f64 / runs.len() as f64,
                wait_s: Some(extra_wait).filter(|wait| !wait.is_nan()),
            },
            ..Self::from_samples(entry, name, samples(&whole), rejected)
        }
    }

    pub(super) fn from_samples(
        entry: usize,
        name: String,
        samples: Samples,
        rejected: u64,
    ) -> Self {
        Self {
            entry,
            name,
            estimates: samples.each_ref().map(|samples| Estimate::of(samples.iter().copied())),
            home_samples: samples.clone(),
            samples,
            rejected,
            ..Self::default()
        }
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
        Self::unless_by_ties(self.estimates[measure as usize], [self])
    }

    /// The seeds of a log with ties agree only because they all break those one way, so their interval of
    /// zero would be false.
    fn unless_by_ties<const N: usize>(estimate: Estimate, rows: [&Self; N]) -> Estimate {
        let is_one_order = rows.iter().all(|row| row.draws == Draws::Nothing && row.tied_jobs > 0);
        Estimate { margin: estimate.margin.filter(|_| !is_one_order), ..estimate }
    }

    /// The measure over the jobs that their home could run.
    pub(crate) fn at_home(&self, measure: Measure) -> Estimate {
        Self::unless_by_ties(
            Estimate::of(self.home_samples[measure as usize].iter().copied()),
            [self],
        )
    }

    /// How much worse this row is than the other on the jobs that both ran, seed by seed.
    pub(crate) fn excess(&self, other: &Self, measure: Measure) -> Estimate {
        let difference = match self.extra.completed == other.extra.completed {
            true => self.difference(other, measure),
            false => {
                let samples = [self, other].map(|row| &row.home_samples[measure as usize]);
                Estimate::paired(samples[0].iter().copied(), samples[1].iter().copied())
            }
        };
        difference.scaled(if measure.more_is_better() { -1.0 } else { 1.0 })
    }

    /// This row's measure less the other's, seed by seed.
    pub(super) fn difference(&self, other: &Self, measure: Measure) -> Estimate {
        let [own, theirs] = [self, other].map(|row| row.samples[measure as usize].iter().copied());
        Self::unless_by_ties(Estimate::paired(own, theirs), [self, other])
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

    /// The mean, turned so that less is better. A row that does not report the metric is the worst.
    pub(crate) fn badness(&self, measure: Measure) -> f64 {
        match self.mean(measure) {
            mean if mean.is_nan() => f64::INFINITY,
            mean if measure.more_is_better() => -mean,
            mean => mean,
        }
    }
}
