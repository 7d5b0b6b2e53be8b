//! The runs of a comparison: every combination of policies in every setting and at every seed.

pub(crate) mod design;
pub(crate) mod finished;
pub(crate) mod jobs_out;
mod lineup;
mod naming;
pub(crate) mod request;
mod scenarios;
mod settings;
pub(crate) mod shards;
pub(crate) mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gridweave_core::{Policies, Policy, RunError, Span};

use self::design::{Design, Entry, Place};
use self::finished::{GridRuns, Provenance};
use self::jobs_out::JobsOut;
use self::lineup::Contender;
pub(crate) use self::lineup::going_alone;
use self::request::{GridOptions, MOST, Request, sweep_of};
use self::settings::{NamedLog, Setting};
use super::breakdown::Extras;
use super::cache::policies_digest;
use super::evaluate::Evaluator;
use super::shard::Shard;
use super::trial::Trial;
use crate::input::{did_you_mean, quoted};
use crate::scenario::Scenario;
use crate::{Error, output};

/// A comparison that has been checked and is ready to run.
pub(crate) struct Grid<'a> {
    scenario: &'a Scenario,
    /// Those that are each ranked on by themselves.
    logs: Vec<NamedLog>,
    design: Design,
    /// One for each of the design's entries.
    contenders: Vec<Contender>,
    /// One for each of the design's load factors.
    settings: Vec<Setting>,
    extras: Extras,
    jobs_out: Option<JobsOut>,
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
        Self::among(scenario, &[], options, command)
    }

    /// With `others`, the rows are the scenarios, each under its own policies.
    pub(crate) fn among(
        scenario: &'a Scenario,
        others: &[Scenario],
        options: &GridOptions,
        command: String,
    ) -> Result<Self, Error> {
        let mut request = Request::new(scenario, options)?;
        let rivals = scenarios::contenders(scenario, others, options, &mut request)?;
        let logs = if options.each_trace { scenario.each_log()? } else { Vec::new() };
        let logs = Vec::from_iter(logs.into_iter().map(|(name, log)| (name, Arc::new(log))));
        let has_one_site = replayed(scenario, &logs).all(|own| own.site_count() == 1)
            && sweep_of(&request.sweeps, "count").is_none();
        let mut combinations = match others {
            [] => lineup::combinations(scenario, &request, has_one_site)?,
            _ => lineup::Combinations { all: rivals, is_one_machine: true, has_terms: false },
        };
        let seeds = request.seeds.value.get();
        // They are counted before they are made, since a short command line can ask for billions.
        let runs = lineup::count(&combinations, &request)
            .saturating_mul(settings::count(&request))
            .saturating_mul(logs.len().max(1))
            .saturating_mul(seeds as usize);
        if runs > Design::MAX_RUNS {
            let more = if runs == usize::MAX { "over " } else { "" };
            return Err(Error::input(format!(
                "the policies, sweeps and seeds make {more}{} runs, and the limit is 1,000,000",
                output::count(runs as u64)
            )));
        }
        if scenario.seed().checked_add(u64::from(seeds) - 1).is_none() {
            return Err(Error::input(format!(
                "{seeds} seeds from {} go past the last seed",
                scenario.seed()
            )));
        }
        let mut queues = Vec::from_iter(combinations.all.iter().filter_map(|own| own.queue));
        queues.dedup();
        let settings = settings::swept(scenario, &logs, &queues, &request)?;
        combinations.is_one_machine &= !others.is_empty()
            || settings.iter().all(|setting| setting.scenario(scenario, None).site_count() == 1);
        let (is_one_machine, has_terms) = (combinations.is_one_machine, combinations.has_terms);
        let mut contenders = lineup::lineup(scenario, &request, combinations)?;
        if !others.is_empty() {
            contenders[Entry::ALONE].policies = scenario.own_policies()?;
        }
        let mut design = Design {
            fingerprint: scenario.fingerprint().into(),
            sites: scenario.site_count(),
            loads: settings.iter().map(|setting| setting.load_factor).collect(),
            variants: settings.iter().filter_map(Setting::variant).collect(),
            periods: request.periods,
            seeds: (0..seeds).map(|step| scenario.seed() + u64::from(step)).collect(),
            rank_by: request.rank_by,
            metric: options
                .metric
                .as_deref()
                .map(|name| name.strip_prefix(MOST).unwrap_or(name).into()),
            is_one_machine,
            has_terms,
            each_trace: options.each_trace,
            entries: naming::entries(scenario, &contenders, is_one_machine, has_terms),
            baseline: Entry::ALONE,
            policies_digest: String::new(),
        };
        if !others.is_empty() {
            scenarios::name_entries(&mut design.entries, scenario, &contenders);
        }
        design.baseline = baseline(scenario, &request, &design)?;
        let caveats = replayed(scenario, &logs).flat_map(|own| match others {
            [] => own.caveats(has_terms),
            // Each scenario has its own terms and filters.
            _ => own.reading_caveats().collect(),
        });
        let mut caveats = Vec::from_iter(caveats);
        let mut seen = BTreeSet::new();
        caveats.retain(|caveat| seen.insert(caveat.clone()));
        check_parameters(scenario, &settings[0], &contenders)?;
        let provenance = Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            scenario: scenario.name().into(),
            text: scenario.text().into(),
            command,
            caveats,
            summaries: (contenders.iter().flat_map(|contender| contender.policies.all()))
                .map(|policy| (policy.name().into(), policy.info().summary.clone()))
                .collect(),
        };
        let (extras, timeout) =
            (Extras { periods: request.periods, ..Extras::default() }, request.timeout);
        Ok(Self {
            scenario,
            logs,
            design,
            contenders,
            settings,
            extras,
            jobs_out: None,
            timeout,
            provenance,
        })
    }

    /// The logs that are each ranked on by themselves.
    pub(crate) fn logs(&self) -> impl Iterator<Item = &Scenario> {
        self.logs.iter().map(|(_, log)| &**log)
    }

    /// Each entry's policies.
    pub(crate) fn lineup(&self) -> Vec<Policies> {
        self.contenders.iter().map(|contender| contender.policies.clone()).collect()
    }

    pub(crate) fn seed_count(&self) -> usize {
        self.design.seeds.len()
    }

    /// Also keeps the jobs of each first seed's run, `from` so long after its first submission.
    pub(crate) fn with_timeline(self, from: Span) -> Self {
        Self { extras: Extras { timeline: Some(from), ..self.extras }, ..self }
    }

    /// Also writes the jobs of each run.
    pub(crate) fn writing_jobs(self, jobs_out: JobsOut, every_attempt: bool) -> Self {
        let extras = Extras { jobs_file: true, every_attempt, ..self.extras };
        Self { extras, jobs_out: Some(jobs_out), ..self }
    }

    /// A warning if the swept keys have several values, and all give the same worlds.
    pub(crate) fn idle_sweep(&self) -> Option<String> {
        let (first, rest) = self.design.variants.split_first()?;
        let is_idle = rest.iter().any(|other| other.swept != first.swept)
            && rest.iter().all(|other| other.fingerprint == first.fingerprint);
        let keys: Vec<_> = first.swept.keys().map(|key| quoted(key)).collect();
        is_idle.then(|| {
            format!(
                "sweeping {} changes nothing: a flag or each site's own value may override it",
                keys.join(" and ")
            )
        })
    }

    pub(crate) fn run_count(&self) -> usize {
        self.design.run_count()
    }

    pub(crate) fn run(self, evaluator: &Evaluator<'_>) -> Result<GridRuns, Error> {
        self.run_shard(Shard::WHOLE, evaluator)
    }

    /// Runs one shard's part of it, with the comparison's own time limit.
    pub(crate) fn run_shard(
        mut self,
        shard: Shard,
        evaluator: &Evaluator<'_>,
    ) -> Result<GridRuns, Error> {
        let evaluator = Evaluator { timeout: self.timeout, ..*evaluator };
        if shard != Shard::WHOLE {
            let policies = self.contenders.iter().flat_map(|contender| contender.policies.all());
            let own = self.scenario.sites_own_policies()?;
            self.design.policies_digest = policies_digest(policies.chain(&own)).unwrap_or_default();
        }
        let numbers: Vec<_> = self.design.runs_of(shard).collect();
        let batch: Vec<_> = numbers.iter().map(|&n| self.trial(self.design.place(n))).collect();
        let (mut runs, mut kept, mut written) = (BTreeMap::new(), BTreeSet::new(), Ok(()));
        evaluator.evaluate("comparing", &batch, |index, mut attempt| {
            let jobs = attempt.as_mut().ok().and_then(|run| run.jobs_file.take());
            if let (Some((out, jobs)), Ok(())) = (self.jobs_out.as_ref().zip(jobs), &written) {
                written = out.keep(&self.design, numbers[index], &jobs);
                kept.insert(numbers[index]);
            }
            runs.insert(numbers[index], attempt);
        })?;
        written?;
        self.jobs_out.iter().try_for_each(|out| out.finish(&self.design, &kept))?;
        Ok(GridRuns { provenance: self.provenance, design: self.design, runs })
    }

    /// The report's charts show the first seed.
    fn trial(&self, Place { setting, seed, entry }: Place) -> Trial<'_> {
        let (common, own) = (
            self.settings[setting].scenario(self.scenario, self.contenders[entry].queue),
            self.contenders[entry].scenario.as_deref(),
        );
        Trial {
            scenario: own.unwrap_or(common),
            judged_in: own.map(|_| common),
            today: None,
            load_factor: self.settings[setting].load_factor,
            seed: self.design.seeds[seed],
            policies: &self.contenders[entry].policies,
            pooled: Some(entry) == self.design.pooled(),
            detail: seed == 0,
            extras: self.extras,
        }
    }
}

/// Each of the `logs`, or else the scenario whole.
fn replayed<'s>(
    scenario: &'s Scenario,
    logs: &'s [NamedLog],
) -> impl Iterator<Item = &'s Scenario> {
    logs.iter().map(|(_, log)| &**log).chain(logs.is_empty().then_some(scenario))
}

/// Tries the user's parameters on the first world, so that one that does not suit it stops the
/// comparison before it starts.
fn check_parameters(
    scenario: &Scenario,
    setting: &Setting,
    contenders: &[Contender],
) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    let mut is_new = |policy: &Policy| {
        policy.changed_parameters().next().is_some() && seen.insert(format!("{policy:?}"))
    };
    let mut changed: Vec<_> = contenders.iter().map(|contender| &contender.policies).collect();
    changed.retain(|policies| policies.all().iter().filter(|policy| is_new(policy)).count() > 0);
    if changed.is_empty() {
        return Ok(());
    }
    let world = setting.scenario(scenario, None).world_at(scenario.seed(), setting.load_factor)?;
    for policies in changed {
        if let Err(error @ RunError::Policy(_)) = policies.check(&world) {
            return Err(scenario.run_error(error));
        }
    }
    Ok(())
}

/// The entry of that name, or else the first combination that fits it.
fn baseline(scenario: &Scenario, request: &Request, design: &Design) -> Result<usize, Error> {
    let (name, entries) = (&request.baseline.value, &design.entries);
    let fitting = || design.combinations().find(|&entry| entries[entry].matches(name));
    let found = entries.iter().position(|entry| entry.name() == *name).or_else(fitting);
    found.or((name == "local").then_some(Entry::ALONE)).ok_or_else(|| {
        let advice = did_you_mean(name, entries.iter().map(Entry::name));
        request.baseline.error(scenario, format!("{} is not compared here: {advice}", quoted(name)))
    })
}
