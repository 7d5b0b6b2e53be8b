//! The ranking in one setting, beside its references.

use serde_json::{Map, Value};

use super::row::Row;
use super::{order, periods, verdict};
use crate::runs::grid::design::{Design, Entry};
use crate::runs::run::Run;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The ranking at one load factor and one value of each swept key of the scenario. An entry that failed in any seed is left out.
#[derive(Debug, Clone)]
pub struct Standings {
    load_factor: f64,
    pub(crate) swept: Map<String, Value>,
    pub(crate) measure: Measure,
    pub(crate) seeds: usize,
    /// Whether the rows are ways to run one machine.
    pub(crate) is_one_machine: bool,
    ranking: Vec<Row>,
    alone: Option<Row>,
    pooled: Option<Row>,
    omniscient: Option<Row>,
    /// The mean wait that the logs recorded, in seconds.
    pub(crate) recorded_wait: Option<f64>,
    /// An entry's index.
    baseline: usize,
}

impl Standings {
    /// `runs` gives an entry's runs, one for each seed, unless one failed.
    pub(super) fn new<'a>(
        design: &Design,
        setting: usize,
        runs: impl Fn(usize) -> Option<Vec<&'a Run>>,
    ) -> Self {
        let (measure, runs_alone) = (design.rank_by, runs(Entry::ALONE));
        let row = |entry: usize| {
            let runs = runs(entry)?;
            let alone = runs_alone.as_deref().filter(|_| design.combinations().contains(&entry));
            let mut row = Row::new(
                entry,
                design.entries[entry].name(),
                &runs,
                alone,
                design.metric.as_deref(),
            );
            row.periods = periods::split(&runs, measure);
            if let Some(alone) = alone {
                row.sites = verdict::verdicts(alone, &runs, row.drops_jobs);
            }
            Some(row)
        };
        let (alone, pooled) = (row(Entry::ALONE), design.pooled().and_then(row));
        let rows = design.combinations().filter_map(row).collect();
        let recorded =
            runs_alone.as_ref().and_then(|runs| runs[0].results.recorded_wait_s.as_ref());
        let mut standings = Self {
            load_factor: design.loads[setting],
            swept: design.swept_keys(setting),
            measure,
            seeds: design.seeds.len(),
            is_one_machine: design.is_one_machine,
            ranking: order::rank(rows, measure, alone.as_ref()),
            alone,
            pooled,
            omniscient: design.omniscient().and_then(row),
            recorded_wait: recorded.map(|waits| waits.mean),
            baseline: design.baseline,
        };
        standings.judge_periods();
        standings
    }

    fn judge_periods(&mut self) {
        let [baseline, alone] = [self.baseline(), self.alone()]
            .map(|row| row.map(|row| row.periods.clone()).unwrap_or_default());
        let mut ranked = Vec::from_iter(self.ranking.iter_mut().map(|row| &mut row.periods[..]));
        periods::rank(&mut ranked, &alone);
        let references = [&mut self.pooled, &mut self.omniscient, &mut self.alone];
        for row in references.into_iter().flatten().chain(&mut self.ranking) {
            row.over_periods = (!row.periods.is_empty())
                .then(|| periods::compare(&mut row.periods, &baseline, &alone, self.measure));
        }
    }

    /// The values of the scenario's swept keys, by their paths.
    pub fn swept(&self) -> &Map<String, Value> {
        &self.swept
    }

    /// How many times as fast as given the jobs arrive.
    pub fn load_factor(&self) -> f64 {
        self.load_factor
    }

    /// The combinations, best first.
    pub fn ranking(&self) -> &[Row] {
        &self.ranking
    }

    /// Each site running only its own jobs.
    pub fn alone(&self) -> Option<&Row> {
        self.alone.as_ref()
    }

    /// All cores in one machine. A comparison on one machine has none.
    pub fn pooled(&self) -> Option<&Row> {
        self.pooled.as_ref()
    }

    /// Every site seeing every queue at no cost, under the terms of sharing. None if there are no terms.
    pub fn omniscient(&self) -> Option<&Row> {
        self.omniscient.as_ref()
    }

    /// The share of pooling's cut in mean wait that a row wins, if pooling makes a clear cut.
    pub fn share_of_pooling(&self, row: &Row) -> Option<f64> {
        self.share_of(self.pooled()?, row)
    }

    /// The same for the cut that the [`omniscient`](Self::omniscient) reference makes.
    pub fn share_of_omniscient(&self, row: &Row) -> Option<f64> {
        self.share_of(self.omniscient()?, row)
    }

    fn share_of(&self, reference: &Row, row: &Row) -> Option<f64> {
        let alone = self.alone()?;
        let cut = alone.difference(reference, Measure::Wait);
        (cut.low() > 0.0).then(|| alone.difference(row, Measure::Wait).mean / cut.mean)
    }

    /// The references, then the ranking.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.pooled.iter().chain(&self.omniscient).chain(&self.alone).chain(&self.ranking)
    }

    /// What people call a row. A machine has no others to be apart from.
    pub(crate) fn label<'r>(&self, row: &'r Row) -> &'r str {
        if self.is_one_machine && row.entry == Entry::ALONE { "as given" } else { row.name() }
    }

    /// How many jobs of the logs stand behind another only by the order of their rows.
    pub(crate) fn tied_jobs(&self) -> u64 {
        self.rows().next().map_or(0, |row| row.tied_jobs)
    }

    pub(crate) fn baseline(&self) -> Option<&Row> {
        self.rows().find(|row| row.entry == self.baseline)
    }

    /// The row's measure less the baseline's, paired by seed.
    pub(crate) fn difference(&self, row: &Row) -> Option<Estimate> {
        Some(row.difference(self.baseline()?, self.measure))
            .filter(|difference| !difference.mean.is_nan())
    }

    /// The same as a share of the baseline's mean, unless that is zero.
    pub(crate) fn relative_difference(&self, row: &Row) -> Option<Estimate> {
        row.relative_difference(self.baseline()?, self.measure)
    }
}
