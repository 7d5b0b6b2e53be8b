//! Fitting each site's rules to the schedule that its log recorded.
//!
//! The schedule suggests rules, replays choose among them, and what waiting remains is called unexplained.
//! A first fit sees only the earlier jobs, and its error on the later ones is the error that is reported.
//! A second one goes on from it with all jobs, and gives the model.

mod eras;
mod limits;
mod machine;
mod model;
mod pools;
mod replays;
mod search;
mod standstills;
mod unexplained;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use self::model::Fit;
use self::replays::{Replays, Waits, pairs};
use self::search::{Search, Stage};
use super::agreement::{Figures, Pair};
use super::recorded::{History, Record};
use crate::Error;
use crate::runs::evaluate::Evaluator;
use crate::scenario::Scenario;
use crate::scenario::spec::SiteTable;

/// The share of each site's jobs that the first fit sees.
const SEEN: f64 = 0.75;

#[derive(Serialize)]
pub(crate) struct Calibration {
    pub(crate) sites: Vec<FittedSite>,
    /// All sites together.
    pub(crate) held_out: Judgment,
    /// The share of the fitted model's wait that none of its rules makes.
    pub(crate) unexplained_share: f64,
    /// The scenario with the fitted sites.
    #[serde(skip)]
    pub(crate) scenario: Scenario,
}

#[derive(Serialize)]
pub(crate) struct FittedSite {
    pub(crate) name: String,
    /// The keys that were set.
    pub(crate) fitted: Map<String, Value>,
    /// For each of them, what the log shows of it.
    pub(crate) evidence: BTreeMap<String, String>,
    pub(crate) unexplained_share: f64,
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

impl Calibration {
    pub(crate) fn new(scenario: &Scenario, evaluator: &Evaluator<'_>) -> Result<Self, Error> {
        let (record, unfitted) = (Record::new(scenario)?, scenario.with_all_sites()?);
        if unfitted.spec().site.iter().any(|table| table.count.is_some()) {
            return Err(Error::input(
                "each site is fitted by itself, so give it a [[site]] of its own, with no `count`",
            ));
        }
        let histories = record.histories();
        let early =
            Vec::from_iter(histories.iter().map(|own| {
                History::new(own.jobs[..(SEEN * own.jobs.len() as f64) as usize].to_vec())
            }));
        let given =
            unfitted.patched(|spec| spec.site.iter_mut().for_each(SiteTable::clear_delays))?;
        let mut fitter = Fitter::new(scenario, &given, evaluator, &histories)?;
        let blind = fitter.fit(&early, false)?;
        let fits = fitter.fit(&histories, true)?;

        let tables =
            blind.into_iter().zip(&fits).zip(&unfitted.spec().site).map(|((blind, fit), given)| {
                let mut rules = fit.table.clone();
                rules.clear_delays();
                vec![given.clone(), blind.table, fit.table.clone(), rules]
            });
        let waits = fitter.whole.waits("judging the fit", &Vec::from_iter(tables))?;
        let judge = |sites: &[Vec<Waits>], model: usize, seen: &[History<'_>]| {
            let figures = |model: usize| {
                let unseen = sites.iter().enumerate().map(|(site, own)| {
                    let seen = seen.get(site).map_or(0, |history| history.jobs.len());
                    &own[model][own[model].partition_point(|job| job.0 < seen)..]
                });
                Figures::of(unseen.flat_map(pairs))
            };
            Judgment { fitted: figures(model), unfitted: figures(0) }
        };
        let unexplained_share = |sites: &[Vec<Waits>]| {
            let total_s = |model: usize| {
                sites.iter().flat_map(|own| pairs(&own[model])).map(|own: Pair| own.1).sum::<f64>()
            };
            (1.0 - total_s(3) / total_s(2)).max(0.0)
        };
        let site = |(site, Fit { table, keys }): (usize, &Fit)| FittedSite {
            name: table.name.to_string(),
            evidence: keys.keys().map(|key| (key.clone(), table.comments[key].clone())).collect(),
            fitted: keys.clone(),
            unexplained_share: unexplained_share(&waits[site..=site]),
            held_out: judge(&waits[site..=site], 1, &early[site..=site]),
            in_sample: judge(&waits[site..=site], 2, &[]),
        };
        Ok(Self {
            sites: fits.iter().enumerate().map(site).collect(),
            held_out: judge(&waits, 1, &early),
            unexplained_share: unexplained_share(&waits),
            scenario: given
                .patched(|spec| spec.site = fits.into_iter().map(|fit| fit.table).collect())?,
        })
    }
}

struct Fitter<'a> {
    given: &'a Scenario,
    searches: Vec<Search>,
    whole: Replays<'a>,
    sample: Option<Replays<'a>>,
}

impl<'a> Fitter<'a> {
    /// `given` is the scenario that was `asked` for, with a table for each site and no delays.
    fn new(
        asked: &Scenario,
        given: &'a Scenario,
        evaluator: &'a Evaluator<'a>,
        histories: &[History<'_>],
    ) -> Result<Self, Error> {
        let sites = given.sites().iter().enumerate();
        let searches = sites
            .map(|(index, site)| Search::new(given, index, asked.is_sized_by_jobs(&site.name)));
        let whole = Replays::of_all(given, evaluator, histories)?;
        Ok(Self { given, searches: searches.collect(), sample: whole.sampled(histories), whole })
    }

    /// The first fit takes two rounds, since each rule is chosen under the others. The last takes one more.
    fn fit(&mut self, histories: &[History<'_>], is_last: bool) -> Result<Vec<Fit>, Error> {
        let Self { given, searches, whole, sample } = self;
        for (index, (search, history)) in searches.iter_mut().zip(histories).enumerate() {
            search.read(given, index, history);
        }
        for stage in Stage::ROUND.repeat(if is_last { 1 } else { 2 }) {
            search::run(stage, searches, given, histories, sample.as_mut().unwrap_or(whole))?;
        }
        let mut fits = Vec::from_iter(
            searches.iter().enumerate().map(|(index, own)| own.model.write(given, index)),
        );
        let tries = if sample.is_some() { 3 } else { 7 };
        unexplained::add(&mut fits, histories, whole, tries)?;
        Ok(fits)
    }
}
