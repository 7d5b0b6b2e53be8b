//! Fitting each site's rules to the waits that its log recorded.
//!
//! Sites that go alone do not affect each other, so one run tries a model at every site. A site's jobs
//! are split into folds in order of time. One search sees only the earlier folds, and its model's error on
//! the later ones is the error that is reported. A second search sees them all, and gives the model.

mod model;
mod outages;
mod search;

use gridweave_core::{Policies, Span, Time};
use serde::Serialize;
use serde_json::{Map, Value, json};

use self::model::{Knob, Model};
use self::outages::{Outage, Recorded};
use self::search::Tried;
use super::validation::{Figures, require_recorded_waits};
use crate::Error;
use crate::runs::agreement::Agreement;
use crate::runs::breakdown::Extras;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::going_alone;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;

const FOLDS: usize = 8;

/// How many of them the first search sees.
const EARLY_FOLDS: usize = 6;

/// A site with fewer recorded waits is left as it is.
const FEWEST_JOBS: usize = 5 * FOLDS;

/// Outages are forecast this far ahead.
const HORIZON: Span = Span::from_hours(24 * 365 * 10);

#[derive(Serialize)]
pub(crate) struct Calibration {
    pub(crate) sites: Vec<FittedSite>,
    /// All sites together.
    pub(crate) held_out: Judgment,
    /// The scenario with the fitted sites.
    #[serde(skip)]
    pub(crate) scenario: Scenario,
}

#[derive(Serialize)]
pub(crate) struct FittedSite {
    pub(crate) name: String,
    /// The keys that were set.
    pub(crate) fitted: Map<String, Value>,
    /// On the latest jobs, with a model that was fitted without them.
    pub(crate) held_out: Judgment,
    /// On all jobs, with the model that was fitted to them.
    pub(crate) in_sample: Judgment,
}

/// A fitted model, and the site as it was given, on the same jobs.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Judgment {
    #[serde(flatten)]
    pub(crate) fitted: Figures,
    pub(crate) unfitted: Figures,
}

impl Judgment {
    fn new<'a>(pairs: impl Iterator<Item = (&'a [Agreement], &'a [Agreement])> + Clone) -> Self {
        let fitted: Agreement = pairs.clone().flat_map(|pair| pair.0).copied().sum();
        let unfitted: Agreement = pairs.flat_map(|pair| pair.1).copied().sum();
        Self { fitted: fitted.into(), unfitted: unfitted.into() }
    }
}

/// What a site's log shows besides waits.
struct History {
    /// The submit times of its jobs that have recorded waits.
    submits: Vec<Time>,
    outages: Vec<Outage>,
}

struct Fitter<'a> {
    given: Scenario,
    alone: Policies,
    histories: Vec<History>,
    evaluator: &'a Evaluator<'a>,
}

impl Calibration {
    pub(crate) fn new(scenario: &Scenario, evaluator: &Evaluator<'_>) -> Result<Self, Error> {
        require_recorded_waits(scenario)?;
        let given = scenario.spelled_out()?;
        let tables = given.keys()?["site"].as_array().cloned().unwrap_or_default();
        if tables.iter().any(|table| !table["count"].is_null()) {
            return Err(Error::input(
                "each site is fitted by itself, so give it a [[site]] of its own, with no `count`",
            ));
        }
        let fitter =
            Fitter { alone: going_alone(&given)?, histories: histories(&given)?, given, evaluator };
        let knobs = Vec::from_iter(
            tables.iter().zip(&fitter.histories).map(|(table, history)| knobs(table, history)),
        );
        let mut tried = Tried::new();
        fitter.replay(&[vec![Some(Model::default()); tables.len()]], FOLDS, &mut tried)?;
        let mut replay = |batch: &[_], tried: &mut Tried| fitter.replay(batch, FOLDS, tried);
        let early = search::choose(&knobs, EARLY_FOLDS, &mut tried, &mut replay)?;
        let models = search::choose(&knobs, FOLDS, &mut tried, &mut replay)?;
        let mut blind = Tried::new();
        fitter.replay(&[early.iter().copied().map(Some).collect()], EARLY_FOLDS, &mut blind)?;

        let unfitted = |site: usize| &tried[&(site, Model::default())][..];
        let later = |site: usize| {
            (&blind[&(site, early[site])][EARLY_FOLDS..], &unfitted(site)[EARLY_FOLDS..])
        };
        let site = |(site, &model): (usize, &Model)| FittedSite {
            name: fitter.given.sites()[site].name.clone(),
            fitted: fitter.keys(site, model, FOLDS),
            held_out: Judgment::new([later(site)].into_iter()),
            in_sample: Judgment::new([(&tried[&(site, model)][..], unfitted(site))].into_iter()),
        };
        Ok(Self {
            sites: models.iter().enumerate().map(site).collect(),
            held_out: Judgment::new((0..models.len()).map(later)),
            scenario: fitter.scenario(&Vec::from_iter(models.iter().copied().map(Some)), FOLDS)?,
        })
    }
}

/// What a site's own table or its cluster's files say is not fitted.
fn knobs(table: &Value, history: &History) -> Vec<Knob> {
    let is_open = |knob: &Knob| {
        let is_known = |key| !table[key].is_null() || !table["cluster"].is_null();
        match knob {
            Knob::Outages => !is_known("outage") && !history.outages.is_empty(),
            Knob::UserCores | Knob::UserJobs => table["per_user"].is_null(),
            Knob::Capacity => true,
            Knob::Order => !is_known("priority"),
            Knob::Backfill => !is_known("queue") && !is_known("passes"),
        }
    };
    Knob::ALL.into_iter().filter(|_| history.submits.len() >= FEWEST_JOBS).filter(is_open).collect()
}

fn histories(scenario: &Scenario) -> Result<Vec<History>, Error> {
    let (world, waits) = (scenario.world(scenario.seed())?, scenario.recorded_waits_by_position());
    let mut sites = vec![Vec::new(); world.sites().len()];
    for job in world.jobs() {
        let Some(&Some(wait)) = waits.get(world.position(job.id())) else { continue };
        let (submit, start) = (job.submit(), job.submit() + wait);
        let end = start + world.runtime(job.id());
        sites[job.home().index()].push(Recorded {
            submit,
            start,
            end,
            cores: job.cores(),
            user: job.user(),
        });
    }
    let history = |(jobs, site): (Vec<Recorded>, &gridweave_core::Site)| History {
        submits: jobs.iter().map(|job| job.submit).collect(),
        outages: outages::find(&jobs, site.cores),
    };
    Ok(sites.into_iter().zip(world.sites()).map(history).collect())
}

impl Fitter<'_> {
    /// Only the outages of the first `folds` folds are known.
    fn replay(
        &self,
        batch: &[Vec<Option<Model>>],
        folds: usize,
        tried: &mut Tried,
    ) -> Result<(), Error> {
        let scenarios = batch
            .iter()
            .map(|models| self.scenario(models, folds))
            .collect::<Result<Vec<_>, _>>()?;
        let extras = Extras { folds: FOLDS as u32, ..Extras::default() };
        let trials = Vec::from_iter(
            scenarios.iter().map(|scenario| Trial { extras, ..Trial::new(scenario, &self.alone) }),
        );
        let label = format!("fitting, {} models tried", tried.len());
        for (models, run) in batch.iter().zip(self.evaluator.runs(&label, &trials)?) {
            let sites =
                run.breakdown.iter().flat_map(|breakdown| &breakdown.folds).zip(models).enumerate();
            tried.extend(
                sites.filter_map(|(site, (folds, model))| Some(((site, (*model)?), folds.clone()))),
            );
        }
        Ok(())
    }

    fn scenario(&self, models: &[Option<Model>], folds: usize) -> Result<Scenario, Error> {
        self.given.variant(|keys, _| {
            for (site, model) in models.iter().enumerate() {
                for (key, value) in self.keys(site, model.unwrap_or_default(), folds) {
                    keys["site"][site][key] = value;
                }
            }
        })
    }

    fn keys(&self, site: usize, model: Model, folds: usize) -> Map<String, Value> {
        let mut keys = model.keys(&self.given.sites()[site]);
        if model.rung(Knob::Outages).is_some() {
            keys.insert("outage".into(), self.calendar(site, folds).into());
        }
        keys
    }

    /// The outages that began within the first `folds` folds, and after them one that recurs.
    fn calendar(&self, site: usize, folds: usize) -> Vec<Value> {
        let History { submits, outages } = &self.histories[site];
        let (first, last) = (submits[0], submits[submits.len() * folds / FOLDS - 1]);
        let known = &outages[..outages.partition_point(|outage| outage.at <= last)];
        let table = |at: Time, duration: Span| json!({ "at": self.given.spell_time(site, at), "duration": duration, "drains": true });
        let to_come = outages::forecast(known, last - first).map(|(duration, every)| {
            let mut table = table(last + every / 2, duration);
            table["every"] = json!(every);
            table["times"] = (HORIZON.as_micros() / every.as_micros()).clamp(1, 1000).into();
            table
        });
        known.iter().map(|outage| table(outage.at, outage.duration)).chain(to_come).collect()
    }
}
