//! A finished comparison.

use std::collections::BTreeSet;

use gridweave_core::Metrics;
use serde::Serialize;
use serde_json::{Map, Value};

use super::standings::Standings;
use crate::runs::grid::design::{Design, Place};
use crate::runs::grid::finished::{Failure, GridRuns, Provenance};
use crate::runs::run::{Attempt, Run};
use crate::scenario::RunResults;

/// What a comparison found. It displays as the command's table, and serializes as `results.json`.
#[derive(Debug, Clone)]
pub struct Results {
    pub(crate) design: Design,
    pub(crate) provenance: Provenance,
    /// In the order of their numbers.
    attempts: Vec<Attempt>,
    standings: Vec<Standings>,
    /// Empty unless its scenario was fitted.
    pub(crate) ranges: Vec<ChangeRange>,
}

/// By what share one row changes the mean wait of the scenario as it is, with its sites alone.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct ChangeRange {
    /// The index of its ranking.
    #[serde(skip)]
    pub(crate) setting: usize,
    pub(crate) name: String,
    pub(super) load_factor: f64,
    pub(super) swept: Map<String, Value>,
    pub(crate) as_hold: f64,
    pub(crate) as_queueing: f64,
    /// From the one to the other, with a margin on each side.
    pub(crate) range: [f64; 2],
}

impl Results {
    /// The grid has every run of its design.
    pub(crate) fn new(GridRuns { provenance, design, runs }: GridRuns) -> Self {
        let attempts = runs.into_values().collect();
        let mut results =
            Self { design, provenance, attempts, standings: Vec::new(), ranges: Vec::new() };
        let standings = (0..results.design.loads.len()).map(|setting| {
            Standings::new(&results.design, setting, |entry| results.runs_of(setting, entry))
        });
        results.standings = standings.collect();
        results
    }

    /// The ranking at each load factor and each value of the scenario's swept keys. Without such a
    /// sweep there is one.
    pub fn standings(&self) -> &[Standings] {
        &self.standings
    }

    /// Every run of a combination that finished, by ranking, then seed, then combination.
    pub fn runs(&self) -> impl Iterator<Item = &Metrics> {
        self.placed_runs(|entry| self.design.combinations().contains(&entry))
            .map(|(_, run)| &run.metrics)
    }

    /// Every run that did not finish.
    pub fn failures(&self) -> Vec<Failure> {
        let attempts = self.attempts.iter().enumerate();
        attempts
            .filter_map(|(number, attempt)| Failure::of(&self.design, number, attempt))
            .collect()
    }

    /// The finished runs of the `wanted` entries, each with its place.
    pub(crate) fn placed_runs(
        &self,
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = (Place, &RunResults)> {
        let attempts = self.attempts.iter().enumerate();
        let attempts = attempts.filter(move |&(number, _)| wanted(self.design.place(number).entry));
        attempts.filter_map(|(number, attempt)| {
            Some((self.design.place(number), &attempt.as_ref().ok()?.results))
        })
    }

    /// An entry's run at each seed, unless one failed.
    pub(crate) fn runs_of(&self, setting: usize, entry: usize) -> Option<Vec<&Run>> {
        (0..self.design.seeds.len()).map(|seed| self.run(Place { setting, seed, entry })).collect()
    }

    pub(crate) fn run(&self, place: Place) -> Option<&Run> {
        self.attempts[self.design.number(place)].as_ref().ok()
    }

    /// What the engine and the policies warned of, each once.
    pub(crate) fn warnings(&self) -> BTreeSet<&str> {
        self.attempts.iter().flatten().flat_map(|run| &run.warnings).map(String::as_str).collect()
    }
}
