//! The ranking at one load factor, between its two references.

use super::row::Row;
use super::{order, verdict};
use crate::runs::grid::design::{Design, Entry};
use crate::scenario::RunResults;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The ranking at one load factor. An entry that failed in any seed is left out.
#[derive(Debug, Clone)]
pub struct Standings {
    load_factor: f64,
    pub(crate) measure: Measure,
    pub(crate) seeds: usize,
    ranking: Vec<Row>,
    alone: Option<Row>,
    pooled: Option<Row>,
    /// The mean wait that the logs recorded, in seconds.
    pub(crate) recorded_wait: Option<f64>,
    /// An entry's index.
    baseline: usize,
}

impl Standings {
    /// `runs` gives an entry's runs, one for each seed, unless one failed.
    pub(super) fn new<'a>(
        design: &Design,
        load_factor: f64,
        runs: impl Fn(usize) -> Option<Vec<&'a RunResults>>,
    ) -> Self {
        let runs_alone = runs(Entry::ALONE);
        let row = |entry: usize| {
            let runs = runs(entry)?;
            let mut row = Row::new(entry, design.entries[entry].name(), &runs);
            if let (Some(alone), Entry::FIRST_COMBINATION..) = (&runs_alone, entry) {
                row.sites = verdict::verdicts(alone, &runs);
            }
            Some(row)
        };
        let (alone, pooled) = (row(Entry::ALONE), row(Entry::POOLED));
        let rows = (Entry::FIRST_COMBINATION..design.entries.len()).filter_map(row).collect();
        Self {
            load_factor,
            measure: design.rank_by,
            seeds: design.seeds.len(),
            ranking: order::rank(rows, design.rank_by, alone.as_ref()),
            alone,
            pooled,
            recorded_wait: runs_alone.and_then(|runs| Some(runs[0].recorded_wait_s.as_ref()?.mean)),
            baseline: design.baseline,
        }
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

    /// All cores in one machine.
    pub fn pooled(&self) -> Option<&Row> {
        self.pooled.as_ref()
    }

    /// The share of pooling's cut in mean wait that a row wins, if pooling makes a clear cut.
    pub fn share_of_pooling(&self, row: &Row) -> Option<f64> {
        let (alone, pooled) = (self.alone()?, self.pooled()?);
        let cut = alone.difference(pooled, Measure::Wait);
        (cut.low() > 0.0).then(|| alone.difference(row, Measure::Wait).mean / cut.mean)
    }

    /// The references, then the ranking.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.pooled.iter().chain(&self.alone).chain(&self.ranking)
    }

    pub(crate) fn baseline(&self) -> Option<&Row> {
        self.rows().find(|row| row.entry == self.baseline)
    }

    /// The row's measure less the baseline's, paired by seed.
    pub(crate) fn difference(&self, row: &Row) -> Option<Estimate> {
        Some(row.difference(self.baseline()?, self.measure))
    }

    /// The same as a share of the baseline's mean, unless that is zero.
    pub(crate) fn relative_difference(&self, row: &Row) -> Option<Estimate> {
        row.relative_difference(self.baseline()?, self.measure)
    }
}
