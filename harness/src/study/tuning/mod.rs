//! Searching a policy's parameters on the earlier periods of a log, and judging them on the later ones.

mod range;

use gridweave_core::{Policies, Policy, PolicyInfo, Role};
use serde::Serialize;
use serde_json::{Map, Value};

pub(crate) use self::range::Vary;
use self::range::halton;
use crate::Error;
use crate::runs::breakdown::{Extras, Period, Slice};
use crate::runs::evaluate::Evaluator;
use crate::runs::run::Run;
use crate::runs::shard::Shard;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The second stage searches a box of this width about the best point of the first.
const NEAR: f64 = 0.3;

/// A search that is ready to run.
pub(crate) struct Search<'a> {
    pub(crate) scenario: &'a Scenario,
    /// What the search must beat.
    pub(crate) start: Policies,
    pub(crate) varied: &'a [Vary],
    pub(crate) trials: u32,
    pub(crate) periods: u32,
    pub(crate) seeds: Vec<u64>,
    pub(crate) measure: Measure,
}

#[derive(Serialize)]
pub(crate) struct Tuning {
    pub(crate) policies: Policies,
    pub(crate) rank_by: Measure,
    /// The best value of each varied parameter.
    pub(crate) best: Map<String, Value>,
    pub(crate) tuned_on: Judgment,
    pub(crate) held_out: Judgment,
    /// The starting point first.
    pub(crate) trials: Vec<Tried>,
}

/// The best parameters beside the starting ones, in some periods. Means weigh each period by its jobs.
#[derive(Serialize)]
pub(crate) struct Judgment {
    /// Their numbers, from 1.
    pub(crate) periods: Vec<usize>,
    pub(crate) wait_s: f64,
    pub(crate) value: f64,
    pub(crate) start_value: f64,
    /// The first less the second, with each period as one sample.
    pub(crate) difference: Estimate,
    pub(crate) better_in: usize,
    pub(crate) undone: u64,
    pub(crate) start_undone: u64,
}

#[derive(Serialize)]
pub(crate) struct Tried {
    pub(crate) parameters: Map<String, Value>,
    /// On the periods that are tuned on.
    pub(crate) value: f64,
    pub(crate) undone: u64,
}

struct Candidate {
    point: Vec<f64>,
    parameters: Map<String, Value>,
    policies: Policies,
}

/// The policies that are asked for, with any that a varied parameter belongs to and that they lack.
pub(crate) fn starting_point(
    scenario: &Scenario,
    mut asked: [Option<String>; 3],
    varied: &[Vary],
) -> Result<Policies, Error> {
    let is_varied =
        |info: &&PolicyInfo| varied.iter().any(|vary| vary.parameter.owner == info.name);
    let owners = scenario.catalog().iter().filter(is_varied);
    for (role, name) in Role::MESSAGING.into_iter().zip(&mut asked) {
        let owner = owners.clone().find(|info| info.role == role);
        *name = name.take().or(owner.map(|info| info.name.into()));
    }
    let needs_asker =
        owners.clone().any(|info| matches!(info.role, Role::Discovery | Role::Filter));
    let usual =
        Some("least-wait").filter(|_| needs_asker && scenario.named(Role::Scheduler).is_none());
    let mut policies = scenario.policies(
        asked[0].as_deref().or(usual),
        asked[1].as_deref(),
        asked[2].as_deref(),
    )?;
    for info in owners.filter(|info| !Role::MESSAGING.contains(&info.role)) {
        if policies.called(info.name).is_none() {
            let added = scenario.policy(info.role, info.name)?;
            policies.set_all([policies.of(info.role), &[added]].concat());
        }
    }
    Ok(policies)
}

impl Search<'_> {
    /// Makes one shard's part of the first stage, for a later [`run`](Self::run) to find among the saved runs.
    pub(crate) fn run_shard(
        &self,
        shard: Shard,
        evaluator: &Evaluator<'_>,
    ) -> Result<usize, Error> {
        let candidates = self.first_stage()?;
        let own = self
            .batch(&candidates)
            .into_iter()
            .enumerate()
            .filter(|&(number, _)| shard.has(number));
        Ok(evaluator.runs("tuning", &Vec::from_iter(own.map(|(_, trial)| trial)))?.len())
    }

    pub(crate) fn run(&self, evaluator: &Evaluator<'_>) -> Result<Tuning, Error> {
        let mut candidates = self.first_stage()?;
        let mut runs = evaluator.runs("tuning", &self.batch(&candidates))?;
        let (tried, center) = (candidates.len(), candidates[self.best(&runs)].point.clone());
        if !center.is_empty() {
            let near =
                |(share, center): (f64, &f64)| (center + NEAR * (share - 0.5)).clamp(0.0, 1.0);
            self.extend(&mut candidates, self.trials, |point| {
                point.into_iter().zip(&center).map(near).collect()
            })?;
        } else {
            self.extend(&mut candidates, self.trials, |point| point)?;
        }
        runs.extend(evaluator.runs("refining", &self.batch(&candidates[tried..]))?);
        let (best, each) = (self.best(&runs), Vec::from_iter(runs.chunks(self.seeds.len())));
        let (early, late) = (0..self.early(), self.early()..self.periods as usize);
        let tried = |(candidate, runs): (&Candidate, &&[Run])| {
            let Judgment { value, undone, .. } = self.judge(runs, each[0], early.clone());
            Tried { parameters: candidate.parameters.clone(), value, undone }
        };
        Ok(Tuning {
            policies: candidates[best].policies.clone(),
            rank_by: self.measure,
            best: candidates[best].parameters.clone(),
            tuned_on: self.judge(each[best], each[0], early.clone()),
            held_out: self.judge(each[best], each[0], late),
            trials: candidates.iter().zip(&each).map(tried).collect(),
        })
    }

    /// How many periods are tuned on.
    fn early(&self) -> usize {
        self.periods.div_ceil(2) as usize
    }

    /// The policy that has a varied parameter, with its place among `policies`.
    fn owner<'p>(policies: &'p Policies, vary: &Vary) -> Result<(usize, &'p Policy), Error> {
        vary.parameter
            .find(policies)
            .ok_or_else(|| vary.error(vary.parameter.why_unused(policies.all())))
    }

    /// How many runs there are for shards to make.
    pub(crate) fn first_runs(&self) -> Result<usize, Error> {
        Ok(self.first_stage()?.len() * self.seeds.len())
    }

    /// The starting point, and two thirds of the trials spread over the whole box.
    fn first_stage(&self) -> Result<Vec<Candidate>, Error> {
        let own = |vary: &Vary| {
            let value = Self::owner(&self.start, vary)?.1.parameters().get(&vary.parameter.key);
            Ok((vary.parameter.to_string(), value.cloned().unwrap_or_default()))
        };
        let parameters = self.varied.iter().map(own).collect::<Result<Map<_, _>, Error>>()?;
        if parameters.len() < self.varied.len() {
            return Err(Error::input("--vary names one parameter twice"));
        }
        let mut candidates =
            vec![Candidate { point: Vec::new(), parameters, policies: self.start.clone() }];
        self.extend(&mut candidates, (2 * self.trials).div_ceil(3), |point| point)?;
        Ok(candidates)
    }

    /// Adds new candidates until there are `count` besides the first, or no new ones turn up.
    fn extend(
        &self,
        candidates: &mut Vec<Candidate>,
        count: u32,
        place: impl Fn(Vec<f64>) -> Vec<f64>,
    ) -> Result<(), Error> {
        for number in 1..=8 * count {
            if candidates.len() > count as usize {
                break;
            }
            let point = place(halton(number, self.varied.len()));
            let (mut policies, mut parameters) = (self.start.clone(), Map::new());
            for (vary, &share) in self.varied.iter().zip(&point) {
                let ((place, policy), key) = (Self::owner(&policies, vary)?, &vary.parameter.key);
                let kind = &policy.info().schema["properties"][key]["type"];
                let is_whole = kind == "integer"
                    || kind[0] == "integer"
                    || kind.is_null() && policy.parameters()[key].is_i64();
                let value = vary.at(share, is_whole);
                let changed =
                    vary.parameter.set(policy, &value).map_err(|cause| vary.error(cause))?;
                policies.replace(place, changed);
                parameters.insert(vary.parameter.to_string(), value);
            }
            if candidates.iter().all(|known| known.policies != policies) {
                candidates.push(Candidate { point, parameters, policies });
            }
        }
        Ok(())
    }

    fn batch<'c>(&'c self, candidates: &'c [Candidate]) -> Vec<Trial<'c>> {
        let extras = Extras { periods: self.periods, ..Extras::default() };
        let trials = |candidate: &'c Candidate| {
            self.seeds.iter().map(move |&seed| Trial {
                seed,
                extras,
                ..Trial::new(self.scenario, &candidate.policies)
            })
        };
        candidates.iter().flat_map(trials).collect()
    }

    /// The best of those that leave no more jobs undone than the first.
    fn best(&self, runs: &[Run]) -> usize {
        let start = &runs[..self.seeds.len()];
        let judged = runs
            .chunks(self.seeds.len())
            .map(|own| self.judge(own, start, 0..self.early()))
            .enumerate();
        let sound = judged.filter(|(_, own)| own.undone <= own.start_undone);
        sound.min_by(|a, b| a.1.value.total_cmp(&b.1.value)).map_or(0, |(index, _)| index)
    }

    fn judge(&self, own: &[Run], start: &[Run], periods: std::ops::Range<usize>) -> Judgment {
        fn slices(runs: &[Run], period: usize) -> impl Iterator<Item = &Slice> + Clone {
            runs.iter().filter_map(move |run| {
                run.breakdown.as_ref()?.periods.get(period).map(|Period { jobs, .. }| jobs)
            })
        }
        let jobs = |period| slices(start, period).map(|slice| slice.measured as f64).sum::<f64>();
        let counted = Vec::from_iter(periods.clone().filter(|&period| jobs(period) > 0.0));
        let usual_jobs = Estimate::of(counted.iter().map(|&period| jobs(period))).mean;
        let weighed = |runs: &[Run], measure| {
            let value = |&period: &usize| {
                let values = slices(runs, period).filter_map(|slice| slice.measure(measure));
                Estimate::of(values).mean * jobs(period) / usual_jobs
            };
            Vec::from_iter(counted.iter().map(value))
        };
        let undone =
            |runs| periods.clone().flat_map(|period| slices(runs, period)).map(Slice::undone).sum();
        let (values, start_values) = (weighed(own, self.measure), weighed(start, self.measure));
        Judgment {
            periods: counted.iter().map(|period| period + 1).collect(),
            wait_s: Estimate::of(weighed(own, Measure::Wait)).mean,
            value: Estimate::of(values.iter().copied()).mean,
            start_value: Estimate::of(start_values.iter().copied()).mean,
            better_in: values.iter().zip(&start_values).filter(|(own, start)| own < start).count(),
            difference: Estimate::paired(values, start_values),
            undone: undone(own),
            start_undone: undone(start),
        }
    }
}
