//! A finished comparison.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gridweave_core::Metrics;
use serde::Serialize;

use super::answer::plural;
use super::design::{Design, Entry, Place};
use super::measure::Measure;
use super::plan::Provenance;
use super::run::{Attempt, Run};
use super::standings::Standings;
use crate::output::printable;
use crate::scenario::Results as RunResults;

/// What a comparison found. It displays as the command's table, and serializes as `results.json`.
#[derive(Debug, Clone)]
pub struct Results {
    pub(crate) design: Design,
    pub(crate) provenance: Provenance,
    /// In the order of their numbers.
    attempts: Vec<Attempt>,
    standings: Vec<Standings>,
}

/// A run that broke a rule of the engine, panicked or took too long.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The name that its row would have had.
    pub name: String,
    /// Its seed.
    pub seed: u64,
    /// Its load factor.
    pub load_factor: f64,
    /// What went wrong.
    pub error: String,
}

impl Failure {
    pub(super) fn of(design: &Design, number: usize, attempt: &Attempt) -> Option<Self> {
        let (place, error) = (design.place(number), attempt.as_ref().err()?.clone());
        let (seed, load_factor) = (design.seeds[place.seed], design.loads[place.load]);
        Some(Self { name: design.entries[place.entry].name(), seed, load_factor, error })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, seed, load_factor, error } = self;
        write!(formatter, "{name}, seed {seed}, load factor {load_factor}: {error}")
    }
}

impl Results {
    /// `attempts` has every run of the design.
    pub(super) fn new(
        design: Design,
        provenance: Provenance,
        attempts: BTreeMap<usize, Attempt>,
    ) -> Self {
        let attempts = attempts.into_values().collect();
        let mut results = Self { design, provenance, attempts, standings: Vec::new() };
        let standings = results.design.loads.iter().enumerate().map(|(load, &factor)| {
            Standings::new(&results.design, factor, |entry| {
                let places =
                    (0..results.design.seeds.len()).map(|seed| Place { load, seed, entry });
                places.map(|place| Some(&results.run(place)?.results)).collect()
            })
        });
        results.standings = standings.collect();
        results
    }

    /// The ranking at each load factor. Without a sweep of the load there is one.
    pub fn standings(&self) -> &[Standings] {
        &self.standings
    }

    /// Every run of a combination that finished, by load factor, then seed, then combination.
    pub fn runs(&self) -> impl Iterator<Item = &Metrics> {
        self.runs_where(|entry| entry >= Entry::FIRST_COMBINATION).map(|run| &run.metrics)
    }

    /// Every run that did not finish.
    pub fn failures(&self) -> Vec<Failure> {
        let attempts = self.attempts.iter().enumerate();
        attempts
            .filter_map(|(number, attempt)| Failure::of(&self.design, number, attempt))
            .collect()
    }

    pub(super) fn runs_where(
        &self,
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = &RunResults> {
        let attempts = self.attempts.iter().enumerate();
        let attempts = attempts.filter(move |&(number, _)| wanted(self.design.place(number).entry));
        attempts.filter_map(|(_, attempt)| Some(&attempt.as_ref().ok()?.results))
    }

    pub(crate) fn run(&self, place: Place) -> Option<&Run> {
        self.attempts[self.design.number(place)].as_ref().ok()
    }

    /// What the engine and the policies warned of, each once.
    pub(super) fn warnings(&self) -> BTreeSet<&str> {
        self.attempts.iter().flatten().flat_map(|run| &run.warnings).map(String::as_str).collect()
    }

    /// What was compared, in a line: `default: 12 sites, 3,105 jobs, 17 combinations, 5 seeds`.
    pub(crate) fn scope(&self) -> String {
        let Design { sites, entries, seeds, .. } = &self.design;
        let mut counts = self.runs_where(|_| true).map(|run| run.metrics.jobs.submitted).peekable();
        let first = counts.peek().copied().unwrap_or(0);
        let about = if counts.all(|count| count == first) { "" } else { "about " };
        format!(
            "{}: {}, {about}{}, {}, {}",
            printable(&self.provenance.scenario),
            plural(*sites, "site"),
            plural(first as usize, "job"),
            plural(entries.len() - Entry::FIRST_COMBINATION, "combination"),
            plural(seeds.len(), "seed"),
        )
    }

    /// The text for a terminal. The winner's sites are listed if `sites` is set or they are few.
    pub(super) fn screen(&self, sites: bool) -> String {
        const COLUMNS: [Measure; 6] = {
            use Measure::*;
            [Wait, P99, Cost, Fairness, Messages, Undone]
        };
        const ROOM: usize = 20;
        let mut parts = vec![self.scope()];
        for standings in &self.standings {
            if self.standings.len() > 1 {
                parts.push(format!("At a load factor of {}:", standings.load_factor()));
            }
            parts.push(standings.table(&COLUMNS).to_string());
            let sentences = std::iter::once(standings.answer()).chain(standings.remarks());
            parts.push(sentences.collect::<Vec<_>>().join("\n"));
            if let Some(best) = standings.ranking().first().filter(|best| !best.sites.is_empty()) {
                let lines = self.standings.len() * (standings.ranking().len() + best.sites.len());
                if sites || best.sites.len() > 1 && lines <= ROOM {
                    parts.push(format!("Each site under {}:\n{}", best.name(), best.site_table()));
                }
            }
        }
        parts.extend(self.standings.first().map(Standings::legend));
        parts.join("\n\n")
    }
}

impl fmt::Display for Results {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.screen(false))
    }
}
