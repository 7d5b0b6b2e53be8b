//! The study: the model that it rests on, the comparison, and what follows from the winner.

use std::sync::atomic::AtomicBool;

use gridweave_core::{Policies, Role, Span};

use super::calibration::{Calibration, Judgment};
use super::losers::Losers;
use super::validation::{FACTORS, Validation, require_recorded_waits};
use super::what_if::{self, WhatIf};
use super::worth;
use crate::Error;
use crate::ranking::results::Results;
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::Grid;
use crate::runs::grid::design::Entry;
use crate::runs::grid::finished::GridRuns;
use crate::runs::grid::request::GridOptions;
use crate::scenario::Scenario;
use crate::scenario::measure::Measure;
use crate::scenario::spec::{CompareTable, Patience, SharingTable};

const USUAL_PERIODS: u32 = 10;

/// How many of the best combinations are tried in the what-ifs, besides the best that can be deployed.
const LEADERS: usize = 3;

/// These swamp small sites, which takes long to simulate and wins nowhere.
const BLIND: [&str; 2] = ["random", "round-robin"];

/// The terms of sharing of a scenario that sets none.
fn assumed_terms() -> SharingTable {
    SharingTable {
        movable: Some(0.33),
        remote_slowdown: Some(1.1),
        lend_at_most: Some(0.25),
        reclaim_after: Some(Patience::After(Span::from_mins(30))),
        ..SharingTable::default()
    }
}

/// The world that is studied, and how it came about.
pub(crate) struct Model {
    pub(crate) scenario: Scenario,
    /// Whether its terms of sharing are the study's own.
    pub(crate) assumes_terms: bool,
    /// Of the sites as they are studied, if the logs record waits.
    pub(crate) validation: Option<Validation>,
    /// The error of a fit on jobs that it did not see, if one was made.
    pub(crate) held_out: Option<Judgment>,
    pub(crate) is_fitted: bool,
    /// What was said as the input was read.
    pub(crate) remarks: Vec<String>,
}

impl Model {
    /// Fits the sites if it `may_fit`, their waits are off, and the fit does better on jobs that it did
    /// not see.
    pub(crate) fn new(
        asked: &Scenario,
        may_fit: bool,
        evaluator: &Evaluator<'_>,
        cancel: Option<&AtomicBool>,
    ) -> Result<Self, Error> {
        if asked.site_count() < 2 {
            return Err(Error::input(format!(
                "{} has one site, and sharing takes two: pass a --trace for each, or --site-by partition",
                asked.name()
            )));
        }
        let validate = |scenario| {
            require_recorded_waits(scenario)
                .ok()
                .map(|()| Validation::new(scenario, cancel))
                .transpose()
        };
        let plain = asked.with_all_sites()?;
        let validation = validate(&plain)?;
        let is_off = validation.as_ref().is_some_and(|found| found.all.sums.factor() > FACTORS[0]);
        let has_groups = plain.spec().site.iter().any(|table| table.count.is_some());
        let fit = (may_fit && is_off && !has_groups)
            .then(|| Calibration::new(asked, evaluator))
            .transpose()?;
        let held_out = fit.as_ref().map(|fit| fit.held_out);
        let fit = fit.filter(|fit| fit.held_out.fitted.factor() < fit.held_out.unfitted.factor());
        let validation = fit.as_ref().map_or(Ok(validation), |fit| validate(&fit.scenario))?;
        let assumes_terms = !asked.has_terms();
        let scenario = fit.as_ref().map_or(&plain, |fit| &fit.scenario).patched(|spec| {
            if assumes_terms {
                spec.sharing = Some(assumed_terms());
            }
            let CompareTable { seeds, periods, .. } = spec.compare.take().unwrap_or_default();
            spec.compare = Some(CompareTable { seeds, periods, ..CompareTable::default() });
        })?;
        let remarks = asked.reading_caveats().collect();
        Ok(Self {
            scenario,
            assumes_terms,
            validation,
            held_out,
            is_fitted: fit.is_some(),
            remarks,
        })
    }

    /// The schedulers of `options`, or else all that look before they send, and those that can be deployed.
    pub(crate) fn grid(
        scenario: &Scenario,
        mut options: GridOptions,
        command: String,
    ) -> Result<Grid<'_>, Error> {
        let names = options.policies.by_role.entry(Role::Scheduler).or_default();
        let is_open = names.is_empty();
        let schedulers = scenario.catalog().of(Role::Scheduler);
        let added = schedulers.filter(|info| {
            info.deployment().is_some()
                || info.name == "local"
                || is_open && !BLIND.contains(&info.name)
        });
        names.extend(added.map(|info| info.name.to_owned()));
        options.periods = options
            .periods
            .or(scenario.spec().compare.as_ref().and_then(|table| table.periods))
            .or(Some(USUAL_PERIODS));
        Ok(Grid::new(scenario, &options, command)?.with_groups())
    }
}

pub(crate) struct Study {
    pub(crate) model: Model,
    pub(crate) results: Results,
    /// Each entry's policies.
    lineup: Vec<Policies>,
    pub(crate) equivalent_cores: Option<u32>,
    pub(crate) losers: Losers,
    pub(crate) what_if: Vec<WhatIf>,
}

impl Study {
    /// `runs` are those of the model's grid, and `lineup` is that grid's.
    pub(crate) fn new(
        model: Model,
        lineup: Vec<Policies>,
        runs: GridRuns,
        evaluator: &Evaluator<'_>,
    ) -> Result<Self, Error> {
        let results = Results::new(runs);
        let Some(alone) = results.runs_of(0, Entry::ALONE) else {
            let failures = Vec::from_iter(results.failures().iter().map(ToString::to_string));
            return Err(Error::failure(format!(
                "the sites cannot be replayed alone: {}",
                failures.join("; ")
            )));
        };
        let mut study = Self {
            model,
            results: results.clone(),
            lineup,
            equivalent_cores: Some(0),
            losers: Losers::default(),
            what_if: Vec::new(),
        };
        let (best, seeds) = (study.recommendation().clone(), &results.design.seeds[..]);
        study.losers =
            Losers::new(&best, &alone, &results.runs_of(0, best.entry).unwrap_or_default());
        let (scenario, going_alone) = (&study.model.scenario, &study.lineup[Entry::ALONE]);
        let target_s = best.mean(Measure::Wait);
        if target_s < study.alone().mean(Measure::Wait) {
            study.equivalent_cores =
                worth::equivalent_cores(scenario, going_alone, (seeds, target_s), evaluator)?;
        }
        let rivals = study
            .standings()
            .ranking()
            .iter()
            .filter(|row| !row.drops_jobs && !study.goes_alone(row));
        let mut contenders = Vec::new();
        for row in [&best].into_iter().chain(rivals.take(LEADERS)).chain(study.deployable()) {
            if contenders.iter().all(|&(name, _)| name != row.name()) {
                contenders.push((row.name(), study.policies(row)));
            }
        }
        let what_if = what_if::ask(scenario, (going_alone, &contenders), seeds, evaluator)?;
        Ok(Self { what_if, ..study })
    }

    pub(crate) fn standings(&self) -> &Standings {
        &self.results.standings()[0]
    }

    pub(crate) fn alone(&self) -> &Row {
        self.standings().alone().expect("a study has the sites alone")
    }

    /// The best combination that drops no jobs and beats going alone, or else going alone.
    pub(crate) fn recommendation(&self) -> &Row {
        let mut sound = self.standings().ranking().iter().filter(|row| !row.drops_jobs);
        let local = sound.clone().find(|row| self.goes_alone(row));
        sound
            .find(|row| row.excess(self.alone(), Measure::Wait).high() < 0.0)
            .or(local)
            .unwrap_or(self.alone())
    }

    /// The best combination whose scheduler a real system has.
    pub(crate) fn deployable(&self) -> Option<&Row> {
        self.standings().ranking().iter().find(|row| self.deployment(row).is_some())
    }

    pub(crate) fn deployment(&self, row: &Row) -> Option<&'static str> {
        self.policies(row).get(Role::Scheduler).info().deployment()
    }

    pub(crate) fn goes_alone(&self, row: &Row) -> bool {
        self.policies(row).get(Role::Scheduler).name() == "local"
    }

    pub(crate) fn policies(&self, row: &Row) -> &Policies {
        &self.lineup[row.entry]
    }
}
