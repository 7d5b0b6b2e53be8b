//! Fitting each site's rules to the waits that its log recorded.
//!
//! Sites that go alone do not affect each other, so one run tries a model at every site. A site's jobs
//! are split into folds in order of time. One search sees only the earlier folds, and its model's error on
//! the later ones is the error that is reported. A second search sees them all, and gives the model.

mod evidence;
mod model;
mod outages;
mod search;

use std::num::NonZeroU32;

use gridweave_core::{Policies, Role, Site, Span, Time};
use serde::Serialize;
use serde_json::{Map, Value};

use self::evidence::Evidence;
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
use crate::scenario::spec::{Hold, OutageTable, SiteTable};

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
    /// Its jobs that have recorded waits.
    jobs: Vec<Recorded>,
    outages: Vec<Outage>,
    /// The share of those jobs that waited for more than a tenth of the mean.
    waiting_share: f64,
}

/// A site's model, and the wait of a job that this leaves unexplained, in seconds.
type Fit = (Model, f64);

struct Fitter<'a> {
    unfitted: Scenario,
    alone: Policies,
    histories: Vec<History>,
    evaluator: &'a Evaluator<'a>,
}

impl Calibration {
    pub(crate) fn new(scenario: &Scenario, evaluator: &Evaluator<'_>) -> Result<Self, Error> {
        require_recorded_waits(scenario)?;
        let unfitted = scenario.with_all_sites()?;
        if unfitted.spec().site.iter().any(|table| table.count.is_some()) {
            return Err(Error::input(
                "each site is fitted by itself, so give it a [[site]] of its own, with no `count`",
            ));
        }
        let fitter = Fitter {
            alone: going_alone(&unfitted)?,
            histories: histories(&unfitted)?,
            unfitted,
            evaluator,
        };
        let tables = &fitter.unfitted.spec().site;

        let mut tried = Tried::new();
        let mut replay = |batch: &[Vec<Option<Model>>], tried: &mut Tried| {
            let plain = |models: &Vec<Option<Model>>| {
                Vec::from_iter(models.iter().map(|model| (model.unwrap_or_default(), 0.0)))
            };
            let label = format!("fitting, {} models tried", tried.len());
            let results = fitter.replay(&label, &Vec::from_iter(batch.iter().map(plain)), FOLDS)?;
            for (models, sites) in batch.iter().zip(results) {
                let sites = sites.into_iter().zip(models).enumerate();
                tried.extend(
                    sites.filter_map(|(site, (folds, model))| Some(((site, (*model)?), folds))),
                );
            }
            Ok(())
        };
        replay(&[vec![Some(Model::default()); tables.len()]], &mut tried)?;
        let mut fit = |folds: usize| -> Result<_, Error> {
            let sites = || fitter.histories.iter().zip(fitter.unfitted.sites());
            let evidence = Vec::from_iter(sites().map(|(history, site)| {
                Evidence::new(&history.jobs[..history.jobs.len() * folds / FOLDS], site.cores)
            }));
            let knobs = Vec::from_iter(sites().zip(tables).zip(&evidence).map(
                |(((history, site), table), evidence)| {
                    knobs(table, history)
                        .map(|knob| (knob, knob.rungs(evidence, site.cores)))
                        .collect()
                },
            ));
            let models =
                search::choose(&knobs, folds, &mut tried, &mut replay)?.into_iter().enumerate();
            let fits = Vec::from_iter(models.map(|(site, model)| {
                let unexplained_s = search::unexplained_s(&tried[&(site, model)][..folds]);
                (model, unexplained_s.min(evidence[site].ordinary_wait_s))
            }));
            Ok((
                fitter.replay("judging the fit", std::slice::from_ref(&fits), folds)?.remove(0),
                fits,
            ))
        };
        let ((blind, _), (seeing, fits)) = (fit(EARLY_FOLDS)?, fit(FOLDS)?);

        let unfitted = |site: usize| &tried[&(site, Model::default())][..];
        let later = |site: usize| (&blind[site][EARLY_FOLDS..], &unfitted(site)[EARLY_FOLDS..]);
        let site = |(site, &fit): (usize, &Fit)| FittedSite {
            name: fitter.unfitted.sites()[site].name.clone(),
            fitted: fitter.write(site, fit, FOLDS, &mut tables[site].clone()),
            held_out: Judgment::new([later(site)].into_iter()),
            in_sample: Judgment::new([(&seeing[site][..], unfitted(site))].into_iter()),
        };
        Ok(Self {
            sites: fits.iter().enumerate().map(site).collect(),
            held_out: Judgment::new((0..fits.len()).map(later)),
            scenario: fitter.scenario(&fits, FOLDS)?,
        })
    }
}

/// What a site's own table or its cluster's files say is not fitted.
fn knobs(table: &SiteTable, history: &History) -> impl Iterator<Item = Knob> {
    let has_folder = table.cluster.is_some();
    let is_open = move |knob: &Knob| match knob {
        Knob::Outages => !has_folder && table.outage.is_none() && !history.outages.is_empty(),
        Knob::UserCores | Knob::UserJobs => table.per_user.is_none(),
        Knob::Capacity => true,
        Knob::Order => !has_folder && !table.policies.contains_key(&Role::Priority),
        Knob::Backfill => !has_folder && table.queue.is_none() && table.passes.is_none(),
    };
    Knob::ALL.into_iter().filter(|_| history.jobs.len() >= FEWEST_JOBS).filter(is_open)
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
    let history = |(jobs, site): (Vec<Recorded>, &Site)| {
        let waits = jobs.iter().map(|job| (job.start - job.submit).as_secs_f64());
        let (count, total_s) = (jobs.len().max(1) as f64, waits.clone().sum::<f64>());
        History {
            outages: outages::find(&jobs, site.cores),
            waiting_share: waits.filter(|&wait_s| wait_s > 0.1 * total_s / count).count() as f64
                / count,
            jobs,
        }
    };
    Ok(sites.into_iter().zip(world.sites()).map(history).collect())
}

impl Fitter<'_> {
    /// For each list of fits, each site's folds. Only the outages of the first `folds` folds are known.
    fn replay(
        &self,
        label: &str,
        batch: &[Vec<Fit>],
        folds: usize,
    ) -> Result<Vec<Vec<Vec<Agreement>>>, Error> {
        let scenarios =
            batch.iter().map(|fits| self.scenario(fits, folds)).collect::<Result<Vec<_>, _>>()?;
        let extras = Extras { folds: FOLDS as u32, ..Extras::default() };
        let trials = Vec::from_iter(
            scenarios.iter().map(|scenario| Trial { extras, ..Trial::new(scenario, &self.alone) }),
        );
        let runs = self.evaluator.runs(label, &trials)?;
        Ok(runs
            .iter()
            .map(|run| run.breakdown.iter().flat_map(|parts| parts.folds.clone()).collect())
            .collect())
    }

    fn scenario(&self, fits: &[Fit], folds: usize) -> Result<Scenario, Error> {
        self.unfitted.patched(|spec| {
            for (site, (table, &fit)) in spec.site.iter_mut().zip(fits).enumerate() {
                self.write(site, fit, folds, table);
            }
        })
    }

    /// Gives a site's table a fit. Returns the keys that it set.
    fn write(
        &self,
        site: usize,
        (model, unexplained_s): Fit,
        folds: usize,
        table: &mut SiteTable,
    ) -> Map<String, Value> {
        let (mut keys, history) =
            (model.write(&self.unfitted.sites()[site], table), &self.histories[site]);
        if model.rung(Knob::Outages).is_some() {
            let outages = Some(self.calendar(site, folds));
            keys.extend(table.change_because("found in the log", |table| table.outage = outages));
        }
        if unexplained_s >= 1.0 && history.jobs.len() >= FEWEST_JOBS && table.hold.is_none() {
            let share = (100.0 * history.waiting_share).round().max(1.0) / 100.0;
            let hold =
                Hold { share, duration: Span::from_secs((unexplained_s / share).round() as u64) };
            keys.extend(
                table.change_because("nothing else explains it", |table| table.hold = Some(hold)),
            );
        }
        keys
    }

    /// The outages that began within the first `folds` folds, and after them one that recurs.
    fn calendar(&self, site: usize, folds: usize) -> Vec<OutageTable> {
        let History { jobs, outages, .. } = &self.histories[site];
        let (first, last) = (jobs[0].submit, jobs[jobs.len() * folds / FOLDS - 1].submit);
        let known = &outages[..outages.partition_point(|outage| outage.at <= last)];
        let table = |at: Time, duration: Span| OutageTable {
            drains: true,
            at: Some(self.unfitted.spell_time(site, at)),
            duration: Some(duration),
            ..OutageTable::default()
        };
        let to_come = outages::forecast(known, last - first).map(|(duration, every)| OutageTable {
            every: Some(every),
            times: NonZeroU32::new((HORIZON.as_micros() / every.as_micros()).clamp(1, 1000) as u32),
            ..table(last + every / 2, duration)
        });
        known.iter().map(|outage| table(outage.at, outage.duration)).chain(to_come).collect()
    }
}
