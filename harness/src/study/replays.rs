//! Running options beside today, on the same jobs and seeds.

use std::cell::RefCell;

use gridweave_core::Policies;

use super::sample::Sample;
use crate::Error;
use crate::runs::breakdown::Extras;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::finished::Failure;
use crate::runs::memo::Memo;
use crate::runs::run::{Attempt, Run};
use crate::runs::trial::{Today, Trial};
use crate::scenario::Scenario;

/// However few seeds are asked for, an option that may win is tried on so many: of a log, and of a generator.
const FEWEST_SEEDS: [usize; 2] = [3, 5];

/// Makes a study's runs, and none twice.
pub(super) struct Replays<'a> {
    memo: Memo<'a>,
    pub(super) today: &'a Scenario,
    policies: Policies,
    periods: u32,
    /// How many seeds the study's figures are means of.
    pub(super) asked_seeds: usize,
    /// How many test whether a gain is real.
    pub(super) most_seeds: usize,
    failures: RefCell<Vec<Failure>>,
}

/// One option in one world.
#[derive(Clone, Copy)]
pub(super) struct Question<'s> {
    pub(super) name: &'s str,
    pub(super) scenario: &'s Scenario,
    pub(super) policies: &'s Policies,
    /// Today in that world.
    pub(super) today: &'s Scenario,
    /// What the scenario's load factor is multiplied by.
    pub(super) load: f64,
    pub(super) seeds: usize,
}

/// A run for each seed, and what else decided them.
type TodaysRuns = (Vec<Run>, Option<String>);

impl<'a> Replays<'a> {
    pub(super) fn new(
        today: &'a Scenario,
        (asked_seeds, periods): (usize, u32),
        evaluator: &'a Evaluator<'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            memo: Memo::new(evaluator),
            today,
            policies: today.own_policies()?,
            periods,
            asked_seeds,
            most_seeds: asked_seeds.max(FEWEST_SEEDS[usize::from(today.is_generated())]),
            failures: RefCell::default(),
        })
    }

    /// An option in the study's own world, at the seeds that were asked for.
    pub(super) fn ask<'s>(
        &'s self,
        name: &'s str,
        scenario: &'s Scenario,
        policies: &'s Policies,
    ) -> Question<'s> {
        Question { name, scenario, policies, today: self.today, load: 1.0, seeds: self.asked_seeds }
    }

    /// The same for a scenario in which no job leaves home.
    pub(super) fn ask_alone<'s>(&'s self, name: &'s str, scenario: &'s Scenario) -> Question<'s> {
        self.ask(name, scenario, &self.policies)
    }

    /// Today beside itself, with the causes of its waits.
    pub(super) fn today(&self) -> Result<Sample, Error> {
        let (runs, _) =
            self.todays("replaying today", &[self.ask_alone("", self.today)])?.remove(0);
        Ok(Sample { today: runs.clone(), runs })
    }

    /// A sample for each question, unless a run of its option failed.
    pub(super) fn samples(
        &self,
        label: &str,
        questions: &[Question<'_>],
    ) -> Result<Vec<Option<Sample>>, Error> {
        let todays = self.todays(label, questions)?;
        let is_today = |question: &Question<'_>| {
            std::ptr::eq(question.scenario, question.today)
                && std::ptr::eq(question.policies, &self.policies)
        };
        let mut batch = Vec::new();
        for (question, (runs, inputs)) in
            questions.iter().zip(&todays).filter(|own| !is_today(own.0))
        {
            batch.extend(runs.iter().enumerate().map(|(step, run)| {
                let today =
                    run.waits.as_ref().map(|waits| Today { waits, inputs: inputs.as_deref() });
                Trial {
                    today,
                    ..self.trial(question.scenario, question.policies, question.load, step)
                }
            }));
        }
        let mut attempts = batch.iter().zip(self.memo.attempts(label, &batch)?);
        let mut samples = Vec::new();
        for (question, (today, _)) in questions.iter().zip(&todays) {
            let own = attempts.by_ref().take(if is_today(question) { 0 } else { question.seeds });
            let runs = Vec::from_iter(
                own.map(|(trial, attempt)| self.noted(question.name, trial, attempt)),
            );
            let runs =
                if is_today(question) { Some(today.clone()) } else { runs.into_iter().collect() };
            samples.push(runs.map(|runs| Sample { runs, today: today.clone() }));
        }
        Ok(samples)
    }

    /// The runs that did not finish, each once.
    pub(super) fn failures(&self) -> Vec<Failure> {
        self.failures.borrow().clone()
    }

    fn noted(&self, name: &str, trial: &Trial<'_>, attempt: Attempt) -> Option<Run> {
        let note = |error: &dyn ToString| {
            let Trial { seed, load_factor, .. } = *trial;
            let failure =
                Failure { name: name.into(), seed, load_factor, error: error.to_string() };
            let mut failures = self.failures.borrow_mut();
            if !failures.contains(&failure) {
                failures.push(failure);
            }
        };
        attempt.inspect_err(|error| note(error)).ok()
    }

    fn todays(&self, label: &str, questions: &[Question<'_>]) -> Result<Vec<TodaysRuns>, Error> {
        let mut batch = Vec::new();
        for question in questions {
            // A world that is today's under another name then shares today's runs.
            let causes =
                question.load == 1.0 && question.today.fingerprint() == self.today.fingerprint();
            batch.extend((0..question.seeds).map(|step| {
                let trial = self.trial(question.today, &self.policies, question.load, step);
                Trial { extras: Extras { causes, ..trial.extras }, ..trial }
            }));
        }
        let mut attempts = batch.iter().zip(self.memo.attempts(label, &batch)?).peekable();
        let failure =
            |error| Error::failure(format!("the sites cannot be replayed alone: {error}"));
        let runs = |question: &Question<'_>| {
            let inputs = attempts.peek().and_then(|(trial, _)| trial.inputs_but_seed());
            let runs = attempts.by_ref().take(question.seeds).map(|(_, run)| run.map_err(failure));
            Ok((runs.collect::<Result<_, _>>()?, inputs))
        };
        questions.iter().map(runs).collect()
    }

    fn trial<'s>(
        &self,
        scenario: &'s Scenario,
        policies: &'s Policies,
        load: f64,
        step: usize,
    ) -> Trial<'s> {
        Trial {
            seed: self.today.seed().wrapping_add(step as u64),
            load_factor: scenario.load_factor() * load,
            extras: Extras { paired: self.periods, ..Extras::default() },
            ..Trial::new(scenario, policies)
        }
    }
}
