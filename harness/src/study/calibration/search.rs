//! Choosing each site's model: one knob at a time, for as long as that clearly helps.

use std::collections::BTreeMap;

use super::model::{Knob, Model};
use crate::Error;
use crate::runs::agreement::Agreement;
use crate::stats::mean_of_middle_half;

/// At most this many changes are made to a site's model.
const ROUNDS: usize = 3;

/// A change must lower the loss by this much, and each knob that is set costs as much again.
const PENALTY: f64 = 0.04;

/// A ladder is left once waits are this share of the recorded ones.
const ENOUGH: f64 = 0.8;

/// What each model has given at each site, fold by fold.
pub(super) type Tried = BTreeMap<(usize, Model), Vec<Agreement>>;

/// Replays each list of models, which has one for each site or none for a site that does not matter.
pub(super) type Replay<'a> = dyn FnMut(&[Vec<Option<Model>>], &mut Tried) -> Result<(), Error> + 'a;

/// The model of each site, judged on its first `folds` folds. `knobs` are those that each site may set,
/// each with its number of rungs.
pub(super) fn choose(
    knobs: &[Vec<(Knob, usize)>],
    folds: usize,
    tried: &mut Tried,
    replay: &mut Replay<'_>,
) -> Result<Vec<Model>, Error> {
    let mut models = vec![Model::default(); knobs.len()];
    let mut open = knobs.to_vec();
    for _ in 0..ROUNDS {
        let candidates = climb(&models, open.clone(), folds, tried, replay)?;
        for (site, candidates) in candidates.into_iter().enumerate() {
            let result = |model: Model| &tried[&(site, model)][..folds];
            let score = |model: Model| loss(result(model)) + PENALTY * model.complexity() as f64;
            let own = models[site];
            let helpful = candidates.into_iter().filter(|&model| {
                score(model) + PENALTY < score(own)
                    && holds_without_any_fold(result(model), result(own))
            });
            match helpful.min_by(|&a, &b| score(a).total_cmp(&score(b))) {
                Some(best) => models[site] = best,
                None => open[site].clear(),
            }
        }
    }
    Ok(models)
}

/// Tries each knob's rungs on top of `models`, and gives each site's candidates.
fn climb(
    models: &[Model],
    mut open: Vec<Vec<(Knob, usize)>>,
    folds: usize,
    tried: &mut Tried,
    replay: &mut Replay<'_>,
) -> Result<Vec<Vec<Model>>, Error> {
    let mut candidates = vec![Vec::new(); models.len()];
    for rung in 0.. {
        open.iter_mut().for_each(|knobs| knobs.retain(|&(_, rungs)| rung < rungs));
        if open.iter().all(Vec::is_empty) {
            break;
        }
        let untried = |knob: Knob, site: usize| {
            Some(models[site].with(knob, rung)).filter(|&model| {
                open[site].iter().any(|own| own.0 == knob) && !tried.contains_key(&(site, model))
            })
        };
        let mut batch = Vec::from_iter(
            Knob::ALL.map(|knob| Vec::from_iter((0..models.len()).map(|site| untried(knob, site)))),
        );
        batch.retain(|models| models.iter().any(Option::is_some));
        replay(&batch, tried)?;
        for (site, knobs) in open.iter_mut().enumerate() {
            knobs.retain(|&(knob, _)| {
                let model = models[site].with(knob, rung);
                candidates[site].push(model);
                let all: Agreement = tried[&(site, model)][..folds].iter().copied().sum();
                !knob.is_ladder() || all.ratio() < ENOUGH
            });
        }
    }
    Ok(candidates)
}

/// Cross-validation: the one must beat the other whichever fold is left out, so that no single stretch
/// of time decides.
fn holds_without_any_fold(model: &[Agreement], rival: &[Agreement]) -> bool {
    (0..model.len()).all(|left_out| {
        let rest = |folds: &[Agreement]| [&folds[..left_out], &folds[left_out + 1..]].concat();
        loss(&rest(model)) < loss(&rest(rival))
    })
}

/// The wait of a job that a model leaves unexplained: the mean over the middle half of the folds, so that
/// one bad month is not taken for the rule.
pub(super) fn unexplained_s(folds: &[Agreement]) -> f64 {
    let gap = |fold: &Agreement| (fold.recorded_s - fold.simulated_s) / fold.jobs.max(1) as f64;
    mean_of_middle_half(folds.iter().map(gap).collect()).max(0.0)
}

/// How far single jobs' waits are off, and how far the folds' are once the unexplained wait is added.
///
/// A knob that only makes waits longer gains nothing here: it must make the right jobs wait, at the right
/// times. One that does not would overshoot as soon as the load rose.
fn loss(folds: &[Agreement]) -> f64 {
    let (all, rest_s) = (folds.iter().copied().sum::<Agreement>(), unexplained_s(folds));
    // A fold in which hardly any job waited says little.
    let floor_s = 0.1 * all.recorded_s / folds.len() as f64 + 1.0;
    let off = |fold: &Agreement| {
        libm::log(
            (fold.simulated_s + rest_s * fold.jobs as f64 + floor_s) / (fold.recorded_s + floor_s),
        )
        .abs()
    };
    folds.iter().map(off).sum::<f64>() / folds.len() as f64 + all.error_s / (all.recorded_s + 1.0)
}
