//! A comparison that has been checked and is ready to run.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use gridweave_core::{Policy, Role, RunError};
use serde::{Deserialize, Serialize};

use super::answer::plural;
use super::design::{Design, Entry};
use super::lineup::{self, Contender};
use super::request::{Choices, Request};
use super::runner::Runner;
use super::shard::{Shard, ShardFile};
use super::store::Store;
use super::sweep::Subject;
use super::{FORMAT, Failure, Results, presentation};
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::output::{self, OutputFile};
use crate::scenario::Scenario;

/// What a reader of the report needs to repeat it. Results do not depend on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) version: String,
    /// The scenario's name and text.
    pub(crate) scenario: String,
    pub(crate) text: String,
    pub(crate) command: String,
}

pub(crate) struct Plan<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) design: Design,
    /// One for each of the design's entries.
    pub(super) contenders: Vec<Contender>,
    pub(super) timeout: Duration,
    provenance: Provenance,
}

impl<'a> Plan<'a> {
    /// `command` is what repeats the comparison.
    pub(crate) fn new(
        scenario: &'a Scenario,
        flags: &Choices,
        command: String,
    ) -> Result<Self, Error> {
        let request = Request::new(scenario, flags)?;
        let contenders = lineup::lineup(scenario, &request)?;
        let entries = lineup::entries(&contenders, scenario.has_locks());
        let loads = loads(scenario, &request)?;
        let seeds = request.seeds.value.get();
        let runs = (loads.len() * entries.len()).saturating_mul(seeds as usize);
        if runs > Design::MAX_RUNS {
            return Err(Error::input(format!(
                "the policies, sweeps and seeds make {} runs, and the limit is 1,000,000",
                output::count(runs as u64)
            )));
        }
        if scenario.seed().checked_add(u64::from(seeds) - 1).is_none() {
            return Err(Error::input(format!(
                "{seeds} seeds from {} go past the last seed",
                scenario.seed()
            )));
        }
        let design = Design {
            fingerprint: scenario.fingerprint(),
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
    pub(crate) fn run(self, threads: NonZeroUsize, saved: Option<&Path>) -> Result<Results, Error> {
        let store = saved.map(Store::open).transpose()?;
        let runs = Runner::new(&self, store.as_ref()).run(Shard::WHOLE, threads)?;
        Ok(Results::new(self.design, self.provenance, runs))
    }

    /// Runs one shard and writes its file into `out`. Then it fails if any run did.
    pub(crate) fn run_shard(
        self,
        shard: Shard,
        threads: NonZeroUsize,
        saved: &Path,
        out: &Path,
    ) -> Result<(), Error> {
        output::create_folder(out)?;
        let file = OutputFile::new(out.join(shard.file_name()), self.scenario.inputs())?;
        let store = Store::open(saved)?;
        let runs = Runner::new(&self, Some(&store)).run(shard, threads)?;
        let Self { design, provenance, .. } = self;
        let failures = runs.iter().filter_map(|(&number, run)| Failure::of(&design, number, run));
        let verdict = presentation::check(&failures.collect::<Vec<_>>());
        let (program, count) = (store.program().into(), plural(runs.len(), "run"));
        ShardFile { format: FORMAT, shard, program, provenance, design, runs }.write(&file)?;
        output::note(format!("shard {shard}, with {count}, is {}", file.path().display()));
        verdict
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
