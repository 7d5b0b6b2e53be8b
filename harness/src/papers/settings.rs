//! What every paper's experiments are told, and running them over seeds.

use crate::Error;
use crate::runs::pool::Pool;

pub(crate) struct Settings {
    /// How many seeds to average over, in place of each experiment's own number.
    pub(crate) seeds: Option<u64>,
    /// The first seed.
    pub(crate) seed: u64,
    /// Whether to run small versions of the experiments.
    pub(crate) quick: bool,
    pub(crate) pool: Pool,
}

impl Settings {
    /// The seeds to run: as many as the user asked for, or else `full`, or `quick` in quick mode.
    pub(super) fn seeds(&self, full: u64, quick: u64) -> Vec<u64> {
        let count = self.seeds.unwrap_or(self.pick(full, quick));
        (0..count).map(|index| self.seed.wrapping_add(index)).collect()
    }

    /// `full`, or `quick` in quick mode.
    pub(super) fn pick<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }

    /// Runs every case with every seed in parallel. The result has a list for each case, by seed.
    pub(super) fn replicate<T: Sync, R: Send>(
        &self,
        label: &str,
        cases: &[T],
        seeds: &[u64],
        work: impl Fn(&T, u64) -> Result<R, Error> + Sync,
    ) -> Result<Vec<Vec<R>>, Error> {
        let runs: Vec<_> =
            cases.iter().flat_map(|case| seeds.iter().map(move |&seed| (case, seed))).collect();
        let mut results = self.pool.map(label, &runs, |&(case, seed)| work(case, seed)).into_iter();
        cases.iter().map(|_| results.by_ref().take(seeds.len()).collect()).collect()
    }
}
