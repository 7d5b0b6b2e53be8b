//! The runs of a grid, once they have been made.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::design::{Design, spell};
use crate::runs::run::Attempt;

/// All the runs of a comparison, or those of one shard.
#[derive(Debug, Clone)]
pub(crate) struct GridRuns {
    pub(crate) provenance: Provenance,
    pub(crate) design: Design,
    /// By their numbers in the design.
    pub(crate) runs: BTreeMap<usize, Attempt>,
}

/// What a reader of the report needs to repeat it. Results do not depend on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) version: String,
    /// The scenario's name and text.
    pub(crate) scenario: String,
    pub(crate) text: String,
    pub(crate) command: String,
    /// What the scenario takes for granted.
    #[serde(default)]
    pub(crate) caveats: Vec<String>,
    /// What each policy does, by its name.
    #[serde(default)]
    pub(crate) summaries: BTreeMap<String, String>,
}

/// A run that broke a rule of the engine, panicked or took too long.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The name that its row would have had, and the values of the scenario's swept keys.
    pub name: String,
    /// Its seed.
    pub seed: u64,
    /// Its load factor.
    pub load_factor: f64,
    /// What went wrong.
    pub error: String,
}

impl Failure {
    pub(crate) fn of(design: &Design, number: usize, attempt: &Attempt) -> Option<Self> {
        let (place, error) = (design.place(number), attempt.as_ref().err()?.to_string());
        let (seed, load_factor) = (design.seeds[place.seed], design.loads[place.setting]);
        let mut name = design.entries[place.entry].name();
        if let Some(variant) = design.variants.get(place.setting) {
            name = format!("{name} with {}", spell(&variant.swept));
        }
        Some(Self { name, seed, load_factor, error })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, seed, load_factor, error } = self;
        write!(formatter, "{name}, seed {seed}, load factor {load_factor}: {error}")
    }
}

impl GridRuns {
    pub(crate) fn failures(&self) -> Vec<Failure> {
        let runs = self.runs.iter();
        runs.filter_map(|(&number, attempt)| Failure::of(&self.design, number, attempt)).collect()
    }
}
