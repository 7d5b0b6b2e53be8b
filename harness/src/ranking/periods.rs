//! Rankings within spans of the log, and what they say of other weeks of work.

use serde::Serialize;

use crate::runs::breakdown::{Period, Slice};
use crate::runs::run::Run;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// How a row fared in one period, on the jobs that their home could run. Figures are means over the
/// seeds.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct InPeriod {
    /// Those of the first seed.
    pub(crate) from_s: f64,
    pub(crate) until_s: f64,
    pub(crate) jobs: f64,
    undone: f64,
    /// `None` if no job was completed.
    pub(crate) wait_s: Option<f64>,
    /// Of the measure that ranks the periods.
    pub(crate) value: Option<f64>,
    /// As a share of the baseline's value.
    pub(crate) change: Option<f64>,
    rank: Option<usize>,
}

/// A row against the baseline, with each period as one sample.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct OverPeriods {
    /// The periods in which the baseline completed jobs.
    pub(crate) counted: usize,
    /// Those in which it ranks first, ties included.
    pub(crate) won: usize,
    /// Those in which it does better than the baseline, and leaves no more jobs undone than going
    /// alone.
    pub(crate) better: usize,
    pub(crate) difference: Estimate,
    pub(crate) change: Option<Change>,
}

/// A difference as a share of the baseline's figure.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Change {
    pub(crate) mean: f64,
    /// The ends of its 95% interval. One period gives none.
    pub(crate) interval: Option<[f64; 2]>,
    /// The lowest and the highest change in any one period.
    pub(crate) range: [f64; 2],
}

/// What periods are ranked by: `measure`, or the mean wait if only a whole run has that.
pub(crate) fn measure_for(measure: Measure) -> Measure {
    Slice::default().measure(measure).map_or(Measure::Wait, |_| measure)
}

/// `runs` has one for each seed.
pub(super) fn split(runs: &[&Run], measure: Measure) -> Vec<InPeriod> {
    let seeds: Vec<&[Period]> =
        runs.iter().filter_map(|run| Some(&run.breakdown.as_ref()?.periods[..])).collect();
    let period = |(index, first): (usize, &Period)| {
        let slices = || seeds.iter().filter_map(move |periods| Some(&periods.get(index)?.jobs));
        let mean = |measure| {
            let values = slices().filter(|s| s.measured > 0).filter_map(|s| s.measure(measure));
            Some(Estimate::of(values).mean).filter(|mean| !mean.is_nan())
        };
        InPeriod {
            from_s: first.from_s,
            until_s: first.until_s,
            jobs: Estimate::of(slices().map(|s| (s.completed + s.undone()) as f64)).mean,
            undone: Estimate::of(slices().map(|s| s.undone() as f64)).mean,
            wait_s: mean(Measure::Wait),
            value: mean(measure_for(measure)),
            change: None,
            rank: None,
        }
    };
    seeds.first().into_iter().copied().flatten().enumerate().map(period).collect()
}

impl InPeriod {
    fn drops_more_than(&self, alone: Option<&Self>) -> bool {
        alone.is_some_and(|alone| self.undone > alone.undone + 1e-9)
    }
}

/// Ranks the rows, which are given by their periods, within each. One that leaves more of its jobs undone than going alone
/// stands below the others, and below going alone.
pub(super) fn rank(rows: &mut [&mut [InPeriod]], alone: &[InPeriod]) {
    for index in 0..rows.first().map_or(0, |row| row.len()) {
        let key = |row: &&mut [InPeriod]| {
            let period = row.get(index)?;
            Some((period.drops_more_than(alone.get(index)), period.value?))
        };
        let keys: Vec<_> = rows.iter().map(key).collect();
        let mut sorted: Vec<_> = keys.iter().flatten().collect();
        sorted.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (row, key) in rows.iter_mut().zip(&keys) {
            let Some(key) = key else { continue };
            let ahead = sorted.partition_point(|&other| other < key);
            row[index].rank = Some(1 + ahead + usize::from(sorted[0].0));
        }
    }
}

/// Holds a row's periods against the baseline's.
pub(super) fn compare(
    row: &mut [InPeriod],
    baseline: &[InPeriod],
    alone: &[InPeriod],
    measure: Measure,
) -> OverPeriods {
    let (mut pairs, mut better) = (Vec::new(), 0);
    for (index, (period, base)) in row.iter_mut().zip(baseline).enumerate() {
        let Some((own, other)) = period.value.zip(base.value) else { continue };
        period.change = (other > 0.0).then(|| own / other - 1.0);
        better += usize::from(own < other && !period.drops_more_than(alone.get(index)));
        pairs.push((base.jobs, own, other));
    }
    // A mean over jobs weighs each period by its jobs, so the interval is about the whole log's mean.
    let is_mean = matches!(measure_for(measure), Measure::Wait | Measure::Slowdown);
    let usual_jobs = Estimate::of(pairs.iter().map(|&(jobs, ..)| jobs)).mean;
    let weighed = pairs.iter().map(|&(jobs, own, other)| {
        let weight = if is_mean { jobs / usual_jobs } else { 1.0 };
        (weight * own, weight * other)
    });
    let (own, other): (Vec<_>, Vec<_>) = weighed.unzip();
    let changes = || row.iter().filter_map(|period| period.change);
    let range = changes().reduce(f64::min).zip(changes().reduce(f64::max));
    OverPeriods {
        counted: baseline.iter().filter(|period| period.value.is_some()).count(),
        won: row.iter().filter(|period| period.rank == Some(1)).count(),
        better,
        change: range.map(|range| Change::new(Estimate::ratio(&own, &other), range.into())),
        difference: Estimate::paired(own, other),
    }
}

impl Change {
    /// The interval is taken about the ratio's logarithm, so that no cut passes 100%.
    fn new(ratio: Estimate, range: [f64; 2]) -> Self {
        let ends = |margin: f64| {
            let spread = if ratio.mean > 0.0 { libm::exp(margin / ratio.mean) } else { 1.0 };
            [ratio.mean / spread - 1.0, ratio.mean * spread - 1.0]
        };
        let interval = ratio.margin.map(ends).filter(|[_, high]| high.is_finite());
        Self { mean: ratio.mean - 1.0, interval, range }
    }
}
