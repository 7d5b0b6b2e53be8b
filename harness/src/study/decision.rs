//! The study, step by step: the model, today, the options, the choice, and what follows from it.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use gridweave_core::Role;

use super::choosing::{choose, least_score};
use super::evidence::{Evidence, Strength};
use super::judging::{Verdict, Weighed, Yardstick};
use super::model::Model;
use super::options::buy::Market;
use super::options::share::Agreement;
use super::options::{Candidate, Kind, cloud, own, reconfigure, share};
use super::replays::{Question, Replays};
use super::research::{self, Ranking, Research};
use super::sample::{Periods, Sample};
use super::weighing::{bill, doubt, weigh};
use super::what_if::{self, WhatIf};
use crate::Error;
use crate::deploy::System;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::Grid;
use crate::runs::grid::finished::Failure;
use crate::runs::grid::request::GridOptions;
use crate::runs::shard::Shard;
use crate::scenario::Scenario;
use crate::scenario::spec::TODAY;

const USUAL_PERIODS: u32 = 10;

/// A study that has been checked, and is ready to run.
pub(crate) struct Brief<'a> {
    asked: &'a Scenario,
    model: Model,
    grid: GridOptions,
    /// How many seeds were asked for, and how many periods.
    counts: (usize, u32),
    /// What repeats the study.
    command: String,
    /// About how many runs shards can share out.
    pub(crate) run_count: usize,
}

pub(crate) struct Study {
    pub(crate) model: Model,
    /// The model on the terms of the best way to share.
    pub(crate) studied: Agreement,
    pub(crate) evidence: Evidence,
    pub(crate) yardstick: Yardstick,
    /// Today is first.
    pub(crate) options: Vec<Weighed>,
    /// These four have places among the options.
    pub(crate) choice: usize,
    pub(crate) ties: Vec<usize>,
    pub(crate) best_share: Option<usize>,
    /// The choice, and then today and the best of each other kind.
    pub(crate) leading: Vec<usize>,
    pub(crate) research: Research,
    /// For each site, the cores with which going alone would wait no longer than the recommendation.
    pub(crate) equivalent_cores: Option<Vec<u32>>,
    pub(crate) what_if: Vec<WhatIf>,
    pub(crate) failures: Vec<Failure>,
}

impl Study {
    pub(crate) fn chosen(&self) -> &Weighed {
        &self.options[self.choice]
    }

    /// Today first, and then by kind.
    pub(crate) fn listed(&self) -> Vec<(usize, &Weighed)> {
        let mut options = Vec::from_iter(self.options.iter().enumerate());
        options.sort_by_key(|(_, own)| own.option.kind);
        options
    }
}

impl<'a> Brief<'a> {
    /// Finds the mistakes in the flags and in the user's own options, before anything runs.
    pub(crate) fn new(
        asked: &'a Scenario,
        system: Option<System>,
        mut grid: GridOptions,
        command: String,
    ) -> Result<Self, Error> {
        let model = Model::as_given(asked, system)?;
        let in_file = asked.spec().compare.as_ref().and_then(|table| table.periods);
        let periods = *grid.periods.get_or_insert(in_file.unwrap_or(USUAL_PERIODS));
        let comparison = research::grid(&model.scenario, grid.clone(), String::new())?;
        let counts = (comparison.seed_count(), periods);
        let run_count = comparison.run_count() + own::options(&model)?.len() + 8;
        Ok(Self { asked, model, grid, counts, command, run_count })
    }

    /// Holds the model against the logs, and fits it if it `may_fit` and needs that.
    pub(crate) fn validated(
        self,
        may_fit: bool,
        evaluator: &Evaluator<'_>,
        cancel: Option<&AtomicBool>,
    ) -> Result<Self, Error> {
        Ok(Self { model: self.model.validated((self.asked, may_fit), evaluator, cancel)?, ..self })
    }

    /// Makes one shard's part of the runs that depend on no others but today's and those of sharing. Returns how
    /// many those are, and which failed.
    pub(crate) fn run_shard(
        self,
        shard: Shard,
        evaluator: &Evaluator<'_>,
    ) -> Result<(usize, Vec<Failure>), Error> {
        let today = self.model.today()?;
        let replays = Replays::new(&today, self.counts, evaluator)?;
        let sample = replays.today()?;
        let yardstick = Yardstick::new(&today.world(today.seed())?, &sample);
        let probes = reconfigure::probes(&today, &sample, self.model.system())?;
        let mut options = Vec::from_iter(probes.into_iter().map(|probe| probe.option));
        options.extend(cloud::options(&self.model)?.into_iter().chain(own::options(&self.model)?));
        let purchases = Market::first_probes(&today, &sample)?;
        let questions = options.iter().map(|option| Question { seeds: 1, ..option.ask(&replays) });
        let questions =
            questions.chain(purchases.iter().map(|own| replays.ask_alone("more cores", own)));
        let own =
            Vec::from_iter(questions.enumerate().filter(|own| shard.has(own.0)).map(|own| own.1));
        replays.samples("weighing options", &own)?;
        let (_, _, studied) = self.ways_to_share(&replays, &yardstick)?;
        let part = research::grid(&studied.scenario, self.grid, self.command)?
            .run_shard(shard, evaluator)?;
        Ok((own.len() + part.runs.len(), [replays.failures(), part.failures()].concat()))
    }

    pub(crate) fn run(self, evaluator: &Evaluator<'_>) -> Result<Study, Error> {
        let (model, today) = (&self.model, self.model.today()?);
        let replays = Replays::new(&today, self.counts, evaluator)?;
        let (sample, world) = (replays.today()?, today.world(today.seed())?);
        let (evidence, yardstick) =
            (Evidence::new(self.asked, model, &world, &sample), Yardstick::new(&world, &sample));
        drop(world);

        let mut options = vec![unchanged(&sample, &replays, &yardstick)?];
        let (ways, best_share, studied) = self.ways_to_share(&replays, &yardstick)?;
        let best_share = best_share.map(|place| options.len() + place);
        options.extend(ways);
        let market = Market::survey(&sample, &replays)?;
        let mut others =
            reconfigure::options(reconfigure::probes(&today, &sample, model.system())?, &replays)?;
        others.extend(share::as_given(&studied, model.system())?);
        others.extend(
            market.options()?.into_iter().chain(cloud::options(model)?).chain(own::options(model)?),
        );
        options.extend(weigh(others, &replays, &yardstick)?);
        name_apart(&mut options);

        let is_rival =
            |&place: &usize| options[place].option.kind != Kind::Share || Some(place) == best_share;
        let rivals = Vec::from_iter((1..options.len()).filter(is_rival));
        let pick = match evidence.strength {
            Strength::None => None,
            _ => choose(&mut options, rivals.clone(), &replays, &yardstick)?,
        };
        let (choice, ties) = pick.map_or((0, Vec::new()), |pick| (pick.choice, pick.ties));
        let leading = leading(&mut options, (choice, &rivals), &replays, &yardstick)?;

        let ranking = Ranking::new(
            research::grid(&studied.scenario, self.grid.clone(), self.command.clone())?,
            evaluator,
        )?;
        let on_nearest_terms =
            best_share.filter(|_| !studied.differences.is_empty()).map(|place| {
                let mut grid = self.grid.clone();
                grid.policies
                    .by_role
                    .insert(Role::Scheduler, vec![model.system().scheduler().into()]);
                Ranking::new(
                    Grid::new(&options[place].option.scenario, &grid, String::new())?,
                    evaluator,
                )
            });
        let rankings = (ranking, on_nearest_terms.transpose()?);
        let research =
            Research::new(rankings, (&studied.scenario, model.system()), &replays, &yardstick)?;
        let equivalent_cores = match research.best() {
            Some(best) => market.equivalent(best.shown.waits_s()[1], &replays)?,
            None => Some(vec![0; today.site_count()]),
        };
        let contenders = Vec::from_iter(leading.iter().map(|&place| &options[place]));
        let what_if =
            what_if::ask(&studied.scenario, (&contenders, &research), &replays, &yardstick)?;
        let failures = [replays.failures(), research.ranking.results.failures()].concat();
        Ok(Study {
            model: self.model,
            studied,
            evidence,
            yardstick,
            options,
            choice,
            ties,
            best_share,
            leading,
            research,
            equivalent_cores,
            what_if,
            failures,
        })
    }

    /// The options that share, the place of the best, and the model on its terms.
    fn ways_to_share(
        &self,
        replays: &Replays<'_>,
        yardstick: &Yardstick,
    ) -> Result<(Vec<Weighed>, Option<usize>, Agreement), Error> {
        let (options, mut agreements): (Vec<_>, Vec<_>) =
            share::options(&self.model)?.into_iter().unzip();
        let steps = Vec::from_iter(options.iter().map(|option| option.steps));
        let mut ways = weigh(options, replays, yardstick)?;
        let all = Vec::from_iter(0..ways.len());
        let harms_no_site = |&place: &usize| {
            let sample = &ways[place].tested;
            !sample
                .all_sites()
                .any(|id| yardstick.harms(sample.over(id..id + 1, Periods::Choosing)))
        };
        let harmless = all.iter().copied().filter(harms_no_site).collect();
        let pick = match choose(&mut ways, harmless, replays, yardstick)? {
            None => choose(&mut ways, all.clone(), replays, yardstick)?,
            pick => pick,
        };
        let best = pick.map(|pick| pick.choice).or(least_score(&ways, &all, yardstick));
        let place =
            best.and_then(|best| steps.iter().position(|&own| own == ways[best].option.steps));
        let studied = match agreements.is_empty() {
            true => Agreement {
                scenario: self.model.scenario.patched(|_| {})?,
                is_assumed: false,
                differences: Vec::new(),
            },
            false => agreements.swap_remove(place.unwrap_or(0)),
        };
        Ok((ways, best, studied))
    }
}

fn unchanged(
    sample: &Sample,
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Weighed, Error> {
    let option = Candidate::new(
        Kind::Today,
        TODAY.into(),
        "Change nothing".into(),
        replays.today.patched(|_| {})?,
    )?;
    let bill = bill(&option, sample, replays, yardstick);
    let (tested, shown) = (sample.clone(), sample.clone());
    Ok(Weighed {
        option,
        tested,
        shown,
        ends: None,
        less_kind: None,
        bill,
        verdict: Verdict::Today,
    })
}

/// Numbers the names that stand twice. The user's own stay as they are.
fn name_apart(options: &mut [Weighed]) {
    let (own, ours): (Vec<_>, Vec<_>) =
        options.iter_mut().map(|own| &mut own.option).partition(|own| own.kind == Kind::Own);
    let mut taken = BTreeSet::from_iter(own.iter().map(|option| option.name.clone()));
    for option in ours {
        let numbered = (2..).map(|number| format!("{} ({number})", option.name));
        let mut names = [option.name.clone()].into_iter().chain(numbered);
        option.name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
}

/// The choice, today, and the best of each other kind. Each is tried under less kind values.
fn leading(
    options: &mut [Weighed],
    (choice, rivals): (usize, &[usize]),
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Vec<usize>, Error> {
    let mut leading = if choice == 0 { vec![0] } else { vec![choice, 0] };
    let kinds = BTreeSet::from_iter(rivals.iter().map(|&place| options[place].option.kind));
    for kind in
        kinds.into_iter().filter(|&kind| kind != options[choice].option.kind).collect::<Vec<_>>()
    {
        let mut own = Vec::from_iter(
            rivals.iter().copied().filter(|&place| options[place].option.kind == kind),
        );
        if own.iter().any(|&place| options[place].verdict == Verdict::Better) {
            own.retain(|&place| options[place].verdict == Verdict::Better);
        }
        if let Some(best) = least_score(options, &own, yardstick) {
            if options[best].verdict == Verdict::Better {
                doubt(&mut options[best], replays, yardstick)?;
            }
            leading.push(best);
        }
    }
    Ok(leading)
}
