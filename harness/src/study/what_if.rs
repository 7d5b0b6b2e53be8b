//! The leading policies in worlds that are less kind.

use std::cmp::Reverse;

use gridweave_core::{Bytes, Network, Policies, Site, Span};
use serde::Serialize;

use crate::Error;
use crate::output::{self, Cell};
use crate::runs::evaluate::Evaluator;
use crate::runs::run::Run;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The recommendation stands while it waits at most this many times as long as the best.
const TOLERANCE: f64 = 1.02;

/// One thing that may turn out worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    Load,
    Movable,
    Cap,
    Links,
    Slowdown,
    Leaver,
}

/// One step of a question. The first of each is the study's own world.
#[derive(Debug, Serialize)]
pub(crate) struct WhatIf {
    pub(crate) question: Question,
    pub(crate) name: String,
    /// What the question's quantity is multiplied by.
    pub(crate) factor: f64,
    pub(crate) alone_wait_s: f64,
    /// The recommendation first.
    pub(crate) contenders: Vec<Contender>,
    pub(crate) best: String,
    pub(crate) changes_recommendation: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Contender {
    pub(crate) name: String,
    pub(crate) wait_s: f64,
    /// Whether it leaves more jobs undone than going alone.
    pub(crate) drops_jobs: bool,
}

impl Question {
    pub(crate) const ALL: [Self; 6] =
        [Self::Load, Self::Movable, Self::Cap, Self::Links, Self::Slowdown, Self::Leaver];

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Load => "More work",
            Self::Movable => "Fewer jobs can move",
            Self::Cap => "A tighter cap on guests",
            Self::Links => "Slower links",
            Self::Slowdown => "Jobs run slower away from home",
            Self::Leaver => "The largest site leaves",
        }
    }

    fn factors(self) -> &'static [f64] {
        match self {
            Self::Load => &[1.0, 1.1, 1.25],
            Self::Movable | Self::Cap => &[1.0, 0.6, 0.3, 0.1],
            Self::Links => &[1.0, 10.0, 100.0],
            Self::Slowdown => &[1.0, 1.2, 1.5],
            Self::Leaver => &[1.0, 0.0],
        }
    }

    /// Changes the world, and says what holds then, as a clause that can follow "if".
    fn apply(self, factor: f64, sites: &mut [Site], network: &mut Network) -> String {
        let mut scale = |term: fn(&mut Site) -> &mut f64, most: f64| {
            sites.iter_mut().map(term).for_each(|value| *value = (*value * factor).min(most));
            Estimate::of(sites.iter_mut().map(|site| *term(site))).mean
        };
        let percent = |share: f64| Cell::fixed(100.0 * share, usize::from(share < 0.1));
        match self {
            Self::Load if factor == 1.0 => "the work stays as it is".into(),
            Self::Load => format!("there is {}% more work", percent(factor - 1.0 + 1e-9)),
            Self::Movable => format!(
                "{}% of jobs may move",
                percent(scale(|site| &mut site.sharing.movable, 1.0))
            ),
            Self::Cap => format!(
                "guests may hold {}% of a site",
                percent(scale(|site| &mut site.sharing.lend_at_most, 1.0))
            ),
            Self::Slowdown => format!(
                "jobs run {:.2} times as long away",
                scale(|site| &mut site.sharing.remote_slowdown, 1000.0)
            ),
            Self::Links => slow_down(network, factor),
            Self::Leaver => {
                let members = sites.iter_mut().filter(|site| site.member);
                let Some(largest) =
                    members.min_by_key(|site| Reverse(site.cores)).filter(|_| factor == 0.0)
                else {
                    return "every member stays".into();
                };
                (largest.member, largest.joins, largest.leaves) = (false, None, None);
                format!("site {} leaves", largest.name)
            }
        }
    }
}

fn slow_down(network: &mut Network, factor: f64) -> String {
    let slower = |latency: Span| latency.mul_f64(factor).min(Span::from_hours(24));
    let narrower = |rate: Bytes| Bytes((rate.0 / factor as u64).max(1));
    let old = network.clone();
    (network.latency, network.bandwidth) = (slower(old.latency), old.bandwidth.map(narrower));
    old.links().for_each(|(a, b, latency)| network.set_link(a, b, slower(latency)));
    old.bandwidths().for_each(|(a, b, rate)| network.set_bandwidth(a, b, narrower(rate)));
    let rate = network.bandwidth.map_or(String::new(), |rate| format!(" and carry {rate}/s"));
    format!("links take {}{rate}", output::duration(network.latency.as_secs_f64()))
}

/// `contenders` begin with the recommendation.
pub(super) fn ask(
    scenario: &Scenario,
    (alone, contenders): (&Policies, &[(&str, &Policies)]),
    seeds: &[u64],
    evaluator: &Evaluator<'_>,
) -> Result<Vec<WhatIf>, Error> {
    let mut steps = Vec::new();
    for question in Question::ALL {
        for &factor in question.factors() {
            let mut name = String::new();
            let altered =
                scenario.altered(|sites, network| name = question.apply(factor, sites, network))?;
            steps.push((question, factor, name, altered));
        }
    }
    let mut batch = Vec::new();
    for (question, factor, _, altered) in &steps {
        let is_load = *question == Question::Load;
        let load_factor = scenario.load_factor() * if is_load { *factor } else { 1.0 };
        // Trials of one scenario are run once, and only the load matters to sites that go alone.
        let shared = if is_load || *factor == 1.0 { scenario } else { altered };
        let runners = [(scenario, alone)]
            .into_iter()
            .chain(contenders.iter().map(|&(_, policies)| (shared, policies)));
        for (scenario, policies) in runners {
            batch.extend(seeds.iter().map(|&seed| Trial {
                seed,
                load_factor,
                ..Trial::new(scenario, policies)
            }));
        }
    }
    let runs = evaluator.runs("asking what if", &batch)?;
    let step =
        |((question, factor, name, _), runs): (&(Question, f64, String, Scenario), &[Run])| {
            let mean = |runs: &[Run], measure: Measure| {
                Estimate::of(runs.iter().map(|run| measure.of(&run.results.metrics, None))).mean
            };
            let (alone, others) = runs.split_at(seeds.len());
            let contender = |(&(name, _), runs): (&(&str, &Policies), &[Run])| Contender {
                name: name.into(),
                wait_s: mean(runs, Measure::Wait),
                drops_jobs: mean(runs, Measure::Undone) > mean(alone, Measure::Undone) + 1e-9,
            };
            let contenders =
                Vec::from_iter(contenders.iter().zip(others.chunks(seeds.len())).map(contender));
            let alone_wait_s = mean(alone, Measure::Wait);
            let sound =
                contenders.iter().filter(|own| !own.drops_jobs).map(|own| (&*own.name, own.wait_s));
            let best = sound
                .fold(("local", alone_wait_s), |best, own| if own.1 < best.1 { own } else { best });
            let stands = !contenders[0].drops_jobs && contenders[0].wait_s <= TOLERANCE * best.1;
            let best = best.0.to_owned();
            WhatIf {
                question: *question,
                name: name.clone(),
                factor: *factor,
                alone_wait_s,
                contenders,
                best,
                changes_recommendation: !stands,
            }
        };
    Ok(steps.iter().zip(runs.chunks(seeds.len() * (1 + contenders.len()))).map(step).collect())
}
