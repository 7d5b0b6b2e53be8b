//! Which runs a comparison is made of: every entry, in every setting and at every seed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::runs::omniscient;
use crate::runs::run::Attempt;
use crate::runs::shard::Shard;
use crate::scenario::measure::Measure;

/// A comparison before it has run. Shards of one comparison have equal designs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    /// Of the scenario's sites, jobs, network and faults.
    pub(crate) fingerprint: String,
    pub(crate) sites: usize,
    /// The load factor of each setting.
    pub(crate) loads: Vec<f64>,
    /// The scenario of each setting, or none if no key is swept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) variants: Vec<Variant>,
    /// How many there are, or 0 if the jobs are not split.
    #[serde(default)]
    pub(crate) periods: u32,
    pub(crate) seeds: Vec<u64>,
    /// Whether it compares ways to run one machine, and so has nothing to say of sharing.
    #[serde(default)]
    pub(crate) is_one_machine: bool,
    /// Whether each log is a setting of its own.
    #[serde(default)]
    pub(crate) each_trace: bool,
    /// The references, then the combinations.
    pub(crate) entries: Vec<Entry>,
    /// Whether there are terms of sharing, and so a third reference.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_terms: bool,
    pub(crate) rank_by: Measure,
    /// The name of the metric that policies report, if that is what ranks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) metric: Option<String>,
    /// The entry that differences are taken from.
    pub(crate) baseline: usize,
    /// In a shard, a digest of the policies' versions and files.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) policies_digest: String,
}

/// The scenario with some of its keys swept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variant {
    /// Their values, by their paths.
    pub(crate) swept: Map<String, Value>,
    pub(crate) sites: usize,
    pub(crate) fingerprint: String,
}

/// One row of the ranking: a combination of policies with its parameters, or a reference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The policies' names, as in `least-wait + directory`, or the reference's.
    pub(crate) family: String,
    /// The scheduler, the discovery policy and the mutex policy.
    pub(crate) policies: [String; 3],
    /// Its queue and the policies of that queue, by their keys, where they are not the sites' own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) of_queue: BTreeMap<String, String>,
    /// The values that sweeps gave it, by `policy.key`.
    pub(crate) swept: Map<String, Value>,
    /// How many sites it has, if it has a scenario of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sites: Option<usize>,
    /// What is simulated, with all parameters. Entries with equal recipes have equal results.
    pub(crate) recipe: String,
}

/// Where a run stands in a design, as three indices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) setting: usize,
    pub(crate) seed: usize,
    pub(crate) entry: usize,
}

impl Entry {
    /// Each site runs only its own jobs.
    pub(crate) const ALONE: usize = 0;

    /// The names of the entries that come before the combinations.
    pub(super) fn references(is_one_machine: bool, has_terms: bool) -> &'static [&'static str] {
        match (is_one_machine, has_terms) {
            (true, _) => &["alone"],
            (false, false) => &["alone", "pooled"],
            (false, true) => &["alone", "pooled", omniscient::NAME],
        }
    }

    /// Unique in its design: `least-wait + random-k (k=4)`.
    pub(crate) fn name(&self) -> String {
        self.name_without("")
    }

    /// The name that it shares with the entries that differ from it only in that swept parameter.
    pub(crate) fn name_without(&self, parameter: &str) -> String {
        let swept = self.swept.iter().filter(|(name, _)| *name != parameter);
        let settings: Vec<_> = swept.map(|(name, value)| setting(name, value)).collect();
        match settings.join(", ") {
            settings if settings.is_empty() => self.family.clone(),
            settings => format!("{} ({settings})", self.family),
        }
    }

    /// Whether it has all that `text` names: policies and settings, joined by `+` or commas.
    pub(super) fn matches(&self, text: &str) -> bool {
        let has = |word: &str| {
            self.policies.iter().any(|name| name == word)
                || self
                    .of_queue
                    .iter()
                    .any(|(key, name)| name == word || format!("{key}={name}") == word)
                || self.swept.iter().any(|(name, value)| setting(name, value) == word)
        };
        let mut words = text.split(['+', ',', '/', '(', ')', ' ']).filter(|word| !word.is_empty());
        words.clone().next().is_some() && words.all(has)
    }
}

fn setting(name: &str, value: &Value) -> String {
    assignment(name.split_once('.').map_or(name, |(_, key)| key), value)
}

fn assignment(key: &str, value: &Value) -> String {
    match value {
        Value::String(text) => format!("{key}={text}"),
        value => format!("{key}={value}"),
    }
}

/// `queue=fcfs, network.latency=1s`.
pub(crate) fn spell(swept: &Map<String, Value>) -> String {
    swept.iter().map(|(key, value)| assignment(key, value)).collect::<Vec<_>>().join(", ")
}

impl Design {
    /// The most runs that a comparison may have.
    pub(super) const MAX_RUNS: usize = 1_000_000;

    /// The key under which a setting has the name of its log.
    pub(crate) const TRACE: &str = "trace";

    pub(crate) fn references(&self) -> &'static [&'static str] {
        Entry::references(self.is_one_machine, self.has_terms)
    }

    /// The entry in which all cores are in one machine, unless they are so in every entry.
    pub(crate) fn pooled(&self) -> Option<usize> {
        self.references().iter().position(|&name| name == "pooled")
    }

    /// The entry in which every site sees every queue at no cost, if there are terms of sharing.
    pub(crate) fn omniscient(&self) -> Option<usize> {
        self.references().iter().position(|&name| name == omniscient::NAME)
    }

    /// The entries that are no references.
    pub(crate) fn combinations(&self) -> Range<usize> {
        self.references().len()..self.entries.len()
    }

    pub(crate) fn run_count(&self) -> usize {
        self.loads.len().saturating_mul(self.seeds.len()).saturating_mul(self.entries.len())
    }

    /// The names of the swept parameters.
    pub(crate) fn swept(&self) -> Vec<&str> {
        let names = self.entries.iter().flat_map(|entry| entry.swept.keys().map(String::as_str));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The values of the scenario's swept keys in one setting.
    pub(crate) fn swept_keys(&self, setting: usize) -> Map<String, Value> {
        self.variants.get(setting).map(|variant| variant.swept.clone()).unwrap_or_default()
    }

    /// Each once, in the order in which they were asked for.
    pub(crate) fn load_factors(&self) -> &[f64] {
        let again = self.loads.iter().skip(1).position(|&load| load == self.loads[0]);
        &self.loads[..again.map_or(self.loads.len(), |index| index + 1)]
    }

    /// Runs that share a world have neighboring numbers, so few worlds are in memory at once.
    pub(crate) fn number(&self, Place { setting, seed, entry }: Place) -> usize {
        (setting * self.seeds.len() + seed) * self.entries.len() + entry
    }

    pub(crate) fn place(&self, number: usize) -> Place {
        let (world, entry) = (number / self.entries.len(), number % self.entries.len());
        Place { setting: world / self.seeds.len(), seed: world % self.seeds.len(), entry }
    }

    /// The numbers of a shard's runs, rising. Runs of one recipe in one world stay together.
    pub(super) fn runs_of(&self, shard: Shard) -> impl Iterator<Item = usize> {
        let mut recipes = BTreeMap::new();
        let mut pieces = Vec::new();
        for entry in &self.entries {
            let next = recipes.len();
            pieces.push(*recipes.entry(&entry.recipe).or_insert(next));
        }
        let distinct = recipes.len();
        (0..self.run_count()).filter(move |number| {
            shard.has(number / pieces.len() * distinct + pieces[number % pieces.len()])
        })
    }

    /// Whether a design that was read from a file can be indexed.
    pub(super) fn is_consistent(&self) -> bool {
        self.entries.len() > self.combinations().start.max(self.baseline)
            && [0, self.loads.len()].contains(&self.variants.len())
            && (1..=Self::MAX_RUNS).contains(&self.run_count())
    }

    /// Whether a run that was read from a file has the shape that its number calls for.
    pub(super) fn admits(&self, number: usize, attempt: &Attempt) -> bool {
        let place = self.place(number);
        let sites = self.variants.get(place.setting).map_or(self.sites, |variant| variant.sites);
        let sites = self.entries[place.entry].sites.unwrap_or(sites);
        let sites = if Some(place.entry) == self.pooled() { 1 } else { sites };
        attempt.as_ref().map_or(true, |run| {
            run.results.metrics.seed == self.seeds[place.seed]
                && run.results.metrics.sites.len() == sites
        })
    }
}
