//! The world that a study rests on: the sites as they are given, or as they are fitted to their logs.

use std::sync::atomic::AtomicBool;

use gridweave_core::Role;

use super::calibration::{Calibration, Judgment};
use super::validation::{Validation, require_recorded_waits};
use super::verdict::Trust;
use crate::Error;
use crate::deploy::System;
use crate::runs::evaluate::Evaluator;
use crate::scenario::Scenario;
use crate::scenario::spec::{CompareTable, Spec};

/// A model that explains all but this share of the recorded wait, and is close to it, needs no fit.
const UNEXPLAINED: f64 = 0.05;

pub(crate) struct Model {
    /// It has a table for every site, and its jobs stay the same under any patch.
    pub(crate) scenario: Scenario,
    /// Of the sites as they are studied, if the logs record waits.
    pub(crate) validation: Option<Validation>,
    /// The error of the fit on jobs that it did not see, if the sites were fitted.
    pub(crate) held_out: Option<Judgment>,
    /// The sites' batch system, if the logs show it or the user names it.
    pub(crate) known_system: Option<System>,
    /// What was said as the input was read.
    pub(crate) remarks: Vec<String>,
}

impl Model {
    /// The sites as they are given, not yet held against their logs.
    pub(crate) fn as_given(asked: &Scenario, system: Option<System>) -> Result<Self, Error> {
        Ok(Self {
            scenario: settled(&asked.with_all_sites()?)?,
            validation: None,
            held_out: None,
            known_system: system.or(System::of(asked)),
            remarks: asked.reading_caveats().collect(),
        })
    }

    /// Holds the sites against the recorded waits, and fits them if it `may_fit` and they are off.
    pub(crate) fn validated(
        self,
        (asked, may_fit): (&Scenario, bool),
        evaluator: &Evaluator<'_>,
        cancel: Option<&AtomicBool>,
    ) -> Result<Self, Error> {
        if require_recorded_waits(&self.scenario).is_err() {
            return Ok(self);
        }
        let validation = Validation::new(&self.scenario, cancel)?;
        let is_off = validation.verdict.trust != Trust::Good
            || validation.all.unexplained_share.is_some_and(|share| share > UNEXPLAINED);
        let has_groups = asked.spec().site.iter().any(|table| table.count.is_some());
        if !may_fit || !is_off || has_groups {
            return Ok(Self { validation: Some(validation), ..self });
        }
        let fit = Calibration::new(asked, evaluator)?;
        let scenario = settled(&fit.scenario)?;
        let validation = Some(Validation::new(&scenario, cancel)?);
        Ok(Self { scenario, validation, held_out: Some(fit.held_out), ..self })
    }

    pub(crate) fn system(&self) -> System {
        self.known_system.unwrap_or_default()
    }

    /// Each site by itself, with no terms of sharing.
    pub(super) fn today(&self) -> Result<Scenario, Error> {
        self.scenario.patched(|spec| {
            keep_apart(spec);
            spec.policies.remove(&Role::Filter);
            spec.sharing = None;
            spec.site.iter_mut().for_each(|table| table.sharing = None);
        })
    }
}

/// Takes out whatever would send a job away from home.
pub(super) fn keep_apart(spec: &mut Spec) {
    let tables = spec.site.iter_mut().map(|table| &mut table.policies);
    for policies in tables.chain([&mut spec.policies]) {
        policies.retain(|role, _| ![Role::Scheduler, Role::Discovery].contains(role));
    }
}

fn settled(scenario: &Scenario) -> Result<Scenario, Error> {
    scenario.drawn_as(scenario)?.patched(|spec| {
        let CompareTable { seeds, periods, .. } = spec.compare.take().unwrap_or_default();
        let is_set = seeds.is_some() || periods.is_some();
        spec.compare = is_set.then(|| CompareTable { seeds, periods, ..CompareTable::default() });
    })
}
