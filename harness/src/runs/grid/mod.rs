//! The runs of a comparison: every combination of policies at every load factor and seed.

pub(crate) mod design;
pub(crate) mod finished;
mod lineup;
pub(crate) mod request;
pub(crate) mod shards;
pub(crate) mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gridweave_core::{Policy, Role, RunError, Span};

use self::design::{Design, Entry, Place};
use self::finished::{GridRuns, Provenance};
use self::lineup::Contender;
use self::request::{GridOptions, Request};
use self::sweep::Subject;
use super::cache::Cache;
use super::evaluate::Evaluator;
use super::pool::Pool;
use super::shard::Shard;
use super::trial::Trial;
use crate::input::{did_you_mean, quoted};
use crate::scenario::Scenario;
use crate::{Error, output};

/// A comparison that has been checked and is ready to run.
pub(crate) struct Grid<'a> {
    scenario: &'a Scenario,
    design: Design,
    /// One for each of the design's entries.
    contenders: Vec<Contender>,
    timeout: Span,
    provenance: Provenance,
}

impl<'a> Grid<'a> {
    /// `command` is what repeats the comparison.
    pub(crate) fn new(
        scenario: &'a Scenario,
        options: &GridOptions,
        command: String,
    ) -> Result<Self, Error> {
        let request = Request::new(scenario, options)?;
        let combinations = lineup::combinations(scenario, &request)?;
        let loads = loads(scenario, &request)?;
        let seeds = request.seeds.value.get();
        // They are counted before they are made, since a short command line can ask for billions.
        let runs = lineup::count(&combinations, &request)
            .saturating_mul(loads.len())
            .saturating_mul(seeds as usize);
        if runs > Design::MAX_RUNS {
            let more = if runs == usize::MAX { "over " } else { "" };
            return Err(Error::input(format!(
                "the policies, sweeps and seeds make {more}{} runs, and the limit is 1,000,000",
                output::count(runs as u64)
            )));
        }
        let contenders = lineup::lineup(scenario, &request, combinations)?;
        let entries = lineup::entries(scenario, &contenders);
        if scenario.seed().checked_add(u64::from(seeds) - 1).is_none() {
            return Err(Error::input(format!(
                "{seeds} seeds from {} go past the last seed",
                scenario.seed()
            )));
        }
        let design = Design {
            fingerprint: scenario.fingerprint().into(),
            sites: scenario.site_count(),
            loads,
            seeds: (0..seeds).map(|step| scenario.seed() + u64::from(step)).collect(),
            rank_by: request.rank_by,
            baseline: baseline(scenario, &request, &entries)?,
            entries,
        };
        check_parameters(scenario, &design, &contenders)?;
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            scenario: scenario.name().into(),
            text: scenario.text().into(),
            command,
        };
        Ok(Self { scenario, design, contenders, timeout: request.timeout, provenance })
    }

    pub(crate) fn run_count(&self) -> usize {
        self.design.run_count()
    }

    /// Runs it all. With a folder, it saves each run there and repeats none that is there.
    pub(crate) fn run(self, pool: &Pool, saved: Option<&Path>) -> Result<GridRuns, Error> {
        self.run_shard(Shard::WHOLE, pool, saved)
    }

    /// Runs one shard's part of it.
    pub(crate) fn run_shard(
        self,
        shard: Shard,
        pool: &Pool,
        saved: Option<&Path>,
    ) -> Result<GridRuns, Error> {
        let cache = saved.map(Cache::open).transpose()?;
        let evaluator = Evaluator { pool, cache: cache.as_ref(), timeout: self.timeout };
        let numbers: Vec<_> = self.design.runs_of(shard).collect();
        let batch: Vec<_> = numbers.iter().map(|&n| self.trial(self.design.place(n))).collect();
        let mut runs = BTreeMap::new();
        evaluator.evaluate("comparing", &batch, |index, attempt| {
            runs.insert(numbers[index], attempt);
        })?;
        Ok(GridRuns { provenance: self.provenance, design: self.design, runs })
    }

    /// The report's charts show the first seed.
    fn trial(&self, Place { load, seed, entry }: Place) -> Trial<'_> {
        Trial {
            scenario: self.scenario,
            load_factor: self.design.loads[load],
            seed: self.design.seeds[seed],
            policies: &self.contenders[entry].policies,
            pooled: entry == Entry::POOLED,
            detail: seed == 0,
        }
    }
}

/// Tries the user's parameters on the first world, so that one that does not suit it stops the
/// comparison before it starts.
fn check_parameters(
    scenario: &Scenario,
    design: &Design,
    contenders: &[Contender],
) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    let mut is_new = |policy: &Policy| {
        policy.changed_parameters().next().is_some() && seen.insert(format!("{policy:?}"))
    };
    let mut changed: Vec<_> = contenders.iter().map(|contender| &contender.policies).collect();
    changed.retain(|policies| Role::ALL.map(|role| is_new(policies.get(role))).contains(&true));
    if changed.is_empty() {
        return Ok(());
    }
    let world = scenario.world_at(design.seeds[0], design.loads[0])?;
    for policies in changed {
        if let Err(error @ RunError::Policy(_)) = policies.check(&world) {
            return Err(scenario.run_error(error));
        }
    }
    Ok(())
}

fn loads(scenario: &Scenario, request: &Request) -> Result<Vec<f64>, Error> {
    let mut sweeps = request.sweeps.iter().filter(|sweep| sweep.value.subject == Subject::Load);
    match (sweeps.next(), sweeps.next()) {
        (None, _) => Ok(vec![scenario.load_factor()]),
        (Some(sweep), None) => Ok(sweep.value.values.iter().filter_map(|v| v.as_f64()).collect()),
        (_, Some(second)) => Err(second.error(scenario, "`load` is swept twice")),
    }
}

/// The reference of that name, or else the first combination that fits it.
fn baseline(scenario: &Scenario, request: &Request, entries: &[Entry]) -> Result<usize, Error> {
    let name = &request.baseline.value;
    let found = entries.iter().enumerate().position(|(index, entry)| {
        entry.name() == *name || index >= Entry::FIRST_COMBINATION && entry.matches(name)
    });
    found.or((name == "local").then_some(Entry::ALONE)).ok_or_else(|| {
        let advice = did_you_mean(name, entries.iter().map(Entry::name));
        request.baseline.error(scenario, format!("{} is not compared here: {advice}", quoted(name)))
    })
}
