//! The leading policies in worlds that are less kind.

use std::cmp::Reverse;

use gridweave_core::{Bytes, Network, Policies, Site, Span, Terms};
use serde::Serialize;

use crate::Error;
use crate::input::OneOrMore;
use crate::output::{self, Cell};
use crate::runs::evaluate::Evaluator;
use crate::runs::run::Run;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::scenario::measure::Measure;
use crate::scenario::spec::{Bandwidth, SharingTable, Spec, site_ranges};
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

    /// The scenario after this has turned out `factor` times as it is. The load is left to each trial.
    fn patch(self, factor: f64, scenario: &Scenario) -> Result<Scenario, Error> {
        scenario.patched(|spec| match self {
            Self::Movable => scale_term(spec, |terms| &mut terms.movable, factor, 1.0),
            Self::Cap => scale_term(spec, |terms| &mut terms.lend_at_most, factor, 1.0),
            Self::Slowdown => scale_term(spec, |terms| &mut terms.remote_slowdown, factor, 1000.0),
            Self::Links => slow_down(spec, factor),
            Self::Leaver if factor == 0.0 => take_out_largest(spec, scenario.sites()),
            Self::Leaver | Self::Load => {}
        })
    }

    /// What holds in the `patched` copy of `scenario`, as a clause that can follow "if".
    fn clause(self, factor: f64, scenario: &Scenario, patched: &Scenario) -> String {
        let mean = |term: fn(&Terms) -> f64| {
            Estimate::of(patched.sites().iter().map(|site| term(&site.sharing))).mean
        };
        let percent = |share: f64| Cell::fixed(100.0 * share, usize::from(share < 0.1));
        match self {
            Self::Load if factor == 1.0 => "the work stays as it is".into(),
            Self::Load => format!("there is {}% more work", percent(factor - 1.0 + 1e-9)),
            Self::Movable => format!("{}% of jobs may move", percent(mean(|own| own.movable))),
            Self::Cap => {
                format!("guests may hold {}% of a site", percent(mean(|own| own.lend_at_most)))
            }
            Self::Slowdown => {
                format!("jobs run {:.2} times as long away", mean(|own| own.remote_slowdown))
            }
            Self::Links => {
                let Network { latency, bandwidth, .. } = patched.network();
                let rate = bandwidth.map_or(String::new(), |rate| format!(" and carry {rate}/s"));
                format!("links take {}{rate}", output::duration(latency.as_secs_f64()))
            }
            Self::Leaver => match largest_member(scenario.sites()).filter(|_| factor == 0.0) {
                Some(largest) => format!("site {} leaves", scenario.sites()[largest].name),
                None => "every member stays".into(),
            },
        }
    }
}

/// Scales a term whose default is 1, for all sites and for each that has its own.
fn scale_term(
    spec: &mut Spec,
    term: fn(&mut SharingTable) -> &mut Option<f64>,
    factor: f64,
    most: f64,
) {
    let common = term(spec.sharing.get_or_insert_default()).get_or_insert(1.0);
    let own = spec.site.iter_mut().filter_map(|site| term(site.sharing.as_mut()?).as_mut());
    own.chain([common]).for_each(|value| *value = (*value * factor).min(most));
}

fn slow_down(spec: &mut Spec, factor: f64) {
    let network = spec.network.get_or_insert_default();
    network.latency.get_or_insert(Network::default().latency);
    let links = network.link.iter_mut().map(|link| (&mut link.latency, &mut link.bandwidth));
    for (latency, bandwidth) in links.chain([(&mut network.latency, &mut network.bandwidth)]) {
        *latency = latency.map(|span| span.mul_f64(factor).min(Span::from_hours(24)));
        *bandwidth =
            bandwidth.map(|Bandwidth(rate)| Bandwidth(Bytes((rate.0 / factor as u64).max(1))));
    }
}

fn largest_member(sites: &[Site]) -> Option<usize> {
    (0..sites.len()).filter(|&id| sites[id].member).min_by_key(|&id| Reverse(sites[id].cores))
}

/// Every site must have a table.
fn take_out_largest(spec: &mut Spec, sites: &[Site]) {
    let Some(largest) = largest_member(sites) else { return };
    let mut ranges = site_ranges(&spec.site).map(|(.., ids)| ids).enumerate();
    let Some((index, ids)) = ranges.find(|(_, ids)| ids.contains(&largest)) else { return };
    drop(ranges);
    let (table, members) =
        (&mut spec.site[index], Vec::from_iter(ids.map(|id| sites[id].member && id != largest)));
    if !members.contains(&true) {
        (table.joins, table.leaves) = (None, None);
    }
    table.member = OneOrMore::new(members);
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
            let patched = question.patch(factor, scenario)?;
            steps.push((question, factor, question.clause(factor, scenario, &patched), patched));
        }
    }
    let mut batch = Vec::new();
    for (question, factor, _, patched) in &steps {
        let is_load = *question == Question::Load;
        let load_factor = scenario.load_factor() * if is_load { *factor } else { 1.0 };
        // Trials of one scenario are run once, and only the load matters to sites that go alone.
        let shared = if is_load || *factor == 1.0 { scenario } else { patched };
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
    let mean = |runs: &[Run], measure: Measure| {
        Estimate::of(runs.iter().map(|run| measure.of(&run.results.metrics, None))).mean
    };
    let mut answers = Vec::new();
    let of_steps = runs.chunks(seeds.len() * (1 + contenders.len()));
    for ((question, factor, name, _), runs) in steps.into_iter().zip(of_steps) {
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
        answers.push(WhatIf {
            question,
            name,
            factor,
            alone_wait_s,
            best: best.0.to_owned(),
            contenders,
            changes_recommendation: !stands,
        });
    }
    Ok(answers)
}

#[cfg(test)]
mod tests {
    use gridweave_core::{SiteId, Time};

    use super::*;

    #[test]
    fn each_step_is_a_scenario_that_can_be_written_out() {
        let text = "workload = [{ generator = 'poisson' }]\nsharing.movable = 0.5\n\
            network.link = [{ between = ['a', 'g'], latency = '1s', bandwidth = '100B/s' }]\n\
            site = [{ name = 'a', cores = 2, sharing.movable = 0.25 }, \
            { name = 'g', count = 2, cores = [4, 8], joins = 60 }]";
        let scenario = Scenario::parse(text).unwrap();
        let world = |question: Question, factor| {
            let text = question.patch(factor, &scenario).unwrap().spec().to_toml(None).unwrap();
            Scenario::parse(&text).unwrap().world(1).unwrap()
        };
        let pinned = world(Question::Movable, 0.5);
        assert!(pinned.sites().iter().map(|site| site.sharing.movable).eq([0.125, 0.25, 0.25]));

        let left = world(Question::Leaver, 0.0);
        let members = left.sites().iter().map(|site| (site.member, site.joins));
        assert!(members.eq([(true, None), (true, Some(Time::from_secs(60))), (false, None)]));

        let mut slower = Network::with_latency(Span::from_millis(200));
        for other in [1, 2].map(SiteId::new) {
            slower.set_link(SiteId::new(0), other, Span::from_secs(10));
            slower.set_bandwidth(SiteId::new(0), other, Bytes(10));
        }
        assert_eq!(world(Question::Links, 10.0).network(), &slower);
    }
}
