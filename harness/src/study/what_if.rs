//! The leading options and policies in worlds that are less kind.

use std::cmp::Reverse;

use gridweave_core::{Bytes, Network, Site, Span, Terms};
use serde::Serialize;

use super::choosing::WIDEST_TIE;
use super::judging::{Verdict, Weighed, Yardstick};
use super::options::{Kind, share};
use super::replays::{self, Replays};
use super::research::Research;
use super::sample::{Periods, Sample};
use crate::Error;
use crate::input::OneOrMore;
use crate::output::{self, Cell};
use crate::scenario::Scenario;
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
    pub(crate) title: &'static str,
    /// A clause that can follow "if".
    pub(crate) name: String,
    /// What the question's quantity is multiplied by.
    pub(crate) factor: f64,
    pub(crate) alone_wait_s: f64,
    /// The choice first.
    pub(crate) options: Vec<Contender>,
    pub(crate) best_option: String,
    pub(crate) changes_choice: bool,
    /// The best policies for sharing, the recommendation first.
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

    fn title(self) -> &'static str {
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

/// `options` begin with the choice and include today. `studied` has the terms that the steps are named by.
pub(super) fn ask(
    studied: &Scenario,
    (options, research): (&[&Weighed], &Research),
    replays: &Replays<'_>,
    yardstick: &Yardstick,
) -> Result<Vec<WhatIf>, Error> {
    let runners = Vec::from_iter(options.iter().copied().chain(&research.leaders));
    let questions =
        if share::is_possible(studied) { &Question::ALL[..] } else { &[Question::Load] };
    let mut steps = Vec::new();
    for &question in questions {
        for &factor in question.factors() {
            // Only the load matters to an option that does not share.
            let patch = |own: &&Weighed| {
                let is_touched =
                    own.option.kind == Kind::Share && question != Question::Load && factor != 1.0;
                is_touched.then(|| question.patch(factor, &own.option.scenario)).transpose()
            };
            let patched = runners.iter().map(patch).collect::<Result<Vec<_>, _>>()?;
            let name = question.clause(factor, studied, &question.patch(factor, studied)?);
            steps.push((question, factor, name, patched));
        }
    }
    let mut batch = Vec::new();
    for (question, factor, _, patched) in &steps {
        let load = if *question == Question::Load { *factor } else { 1.0 };
        batch.extend(runners.iter().zip(patched).map(|(own, patched)| {
            let asked = match own.option.kind {
                Kind::Today => replays.ask_alone(&own.option.name, replays.today),
                _ => own.option.ask(replays),
            };
            replays::Question {
                scenario: patched.as_ref().unwrap_or(asked.scenario),
                load,
                ..asked
            }
        }));
    }
    let samples = replays.samples("asking what if", &batch)?;
    let answer = |((question, factor, name, _), samples): (_, &[Option<Sample>])| {
        let each =
            runners.iter().zip(samples).filter_map(|(&own, sample)| Some((own, sample.as_ref()?)));
        let (of_options, of_policies): (Vec<_>, Vec<_>) =
            each.partition(|(own, _)| options.iter().any(|option| std::ptr::eq(*option, *own)));
        let today = of_options.iter().find(|(own, _)| own.option.kind == Kind::Today);
        let alone_wait_s = today.map_or(0.0, |(_, sample)| sample.waits_s()[0]);
        let (best_option, changes_choice) = best_option(&of_options, options[0], yardstick);
        let [options, contenders] = [of_options, of_policies]
            .map(|all| Vec::from_iter(all.into_iter().map(Contender::new)));
        let recommended = research.best().map(|best| &*best.option.name);
        let (best, changes_recommendation) = best_policy(&contenders, recommended, alone_wait_s);
        WhatIf {
            question,
            title: Question::title(question),
            name,
            factor,
            alone_wait_s,
            options,
            best_option,
            changes_choice,
            contenders,
            best,
            changes_recommendation,
        }
    };
    Ok(steps.into_iter().zip(samples.chunks(runners.len())).map(answer).collect())
}

impl Contender {
    fn new((own, sample): (&Weighed, &Sample)) -> Self {
        Self {
            name: own.option.name.clone(),
            wait_s: sample.waits_s()[1],
            drops_jobs: sample.drops_jobs(),
        }
    }
}

/// The choice, unless another option has a clearly better score, and whether one has. An option that did not win in
/// the study's own world for want of a clear gain does not win here for one either.
fn best_option(
    all: &[(&Weighed, &Sample)],
    choice: &Weighed,
    yardstick: &Yardstick,
) -> (String, bool) {
    let can_win = |(own, sample): &&(&Weighed, &Sample)| {
        let is_doubtful =
            [Verdict::Unclear, Verdict::Fragile, Verdict::Shifts].contains(&own.verdict);
        own.option.kind == Kind::Today
            || own.option.obstacles.is_empty()
                && !is_doubtful
                && !sample.drops_jobs()
                && yardstick.matters(sample.over(sample.all_sites(), Periods::All))
    };
    let scored = all.iter().filter(can_win).map(|&(own, sample)| {
        let edge = if std::ptr::eq(own, choice) { WIDEST_TIE } else { 0.0 };
        (yardstick.score(sample, &own.bill, |_| true) - edge, own)
    });
    let best = scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(choice, |(_, own)| own);
    (best.option.name.clone(), !std::ptr::eq(best, choice))
}

/// The policy that waits least, and whether the recommendation waits too much longer.
fn best_policy(all: &[Contender], recommended: Option<&str>, alone_wait_s: f64) -> (String, bool) {
    let sound = all.iter().filter(|own| !own.drops_jobs).map(|own| (&*own.name, own.wait_s));
    let mut sound = [("local", alone_wait_s)].into_iter().chain(sound);
    let best = sound.clone().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    let stands = sound.any(|(name, wait_s)| {
        name == recommended.unwrap_or("local") && wait_s <= TOLERANCE * best.1
    });
    (best.0.into(), !stands)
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
