//! Changing how the sites run their queues, which costs nothing.
//!
//! Sites that go alone do not touch each other, so one run tries a setting at every site. The option then has
//! it only where it helped.

use std::collections::BTreeMap;

use super::settings::{Family, Setting};
use super::{Candidate, Kind, at};
use crate::Error;
use crate::deploy::System;
use crate::output::in_a_row;
use crate::scenario::Scenario;
use crate::scenario::spec::site_ranges;
use crate::study::replays::{Question, Replays};
use crate::study::sample::{Periods, Sample, change_of};

/// A cause counts, and a setting helps, from this share of a site's wait on.
const LEAST_SHARE: f64 = 0.02;

/// Settings, each with the places of the tables that get it.
type Plan = Vec<(Setting, Vec<usize>)>;

/// A setting at every site where it could help.
pub(in crate::study) struct Probe {
    setting: Setting,
    tables: Vec<usize>,
    pub(in crate::study) option: Candidate,
}

/// `sample` is today's.
pub(in crate::study) fn probes(
    today: &Scenario,
    sample: &Sample,
    system: System,
) -> Result<Vec<Probe>, Error> {
    let by_site = sample.runs[0].causes.iter().flat_map(|causes| &causes.by.site);
    let causes = BTreeMap::from_iter(by_site.map(|site| (&site.name, site)));
    let mut probes = Vec::new();
    for (steps, setting) in Setting::all(system).into_iter().enumerate() {
        let mut tables = Vec::new();
        for (place, (table, _, ids)) in site_ranges(&today.spec().site).enumerate() {
            let sites = &today.sites()[ids];
            let is_cause = sites.iter().filter_map(|site| causes.get(&site.name)).any(|site| {
                let parts = setting
                    .family()
                    .causes()
                    .iter()
                    .filter_map(|own| site.wait_causes_s.explained.get(own));
                parts.sum::<f64>() > LEAST_SHARE * site.mean_wait_s
            });
            tables.extend(
                (is_cause && setting.apply(&mut table.clone(), &sites[0])).then_some(place),
            );
        }
        if !tables.is_empty() {
            let option = Candidate { steps, ..option(&vec![(setting, tables.clone())], today)? };
            if system.obstacles(today, &option.scenario).is_empty() {
                probes.push(Probe { setting, tables, option });
            }
        }
    }
    Ok(probes)
}

/// Each setting where it helps, and the best of each family together.
pub(in crate::study) fn options(
    probes: Vec<Probe>,
    replays: &Replays<'_>,
) -> Result<Vec<Candidate>, Error> {
    let questions = probes.iter().map(|probe| Question { seeds: 1, ..probe.option.ask(replays) });
    let samples = replays.samples("trying other settings", &Vec::from_iter(questions))?;
    let ranges = Vec::from_iter(site_ranges(&replays.today.spec().site).map(|(.., ids)| ids));
    let (mut options, mut best) = (Vec::new(), BTreeMap::<(Family, usize), (f64, Setting)>::new());
    for (Probe { setting, tables, option: everywhere }, sample) in probes.into_iter().zip(samples) {
        let Some(sample) = sample else { continue };
        let mut helped = Vec::new();
        for &table in &tables {
            let change = change_of(sample.over(ranges[table].clone(), Periods::Choosing));
            let so_far = best.get(&(setting.family(), table)).map_or(0.0, |own| own.0);
            helped.extend((change < -LEAST_SHARE).then_some(table));
            if change < so_far - LEAST_SHARE {
                best.insert((setting.family(), table), (change, setting));
            }
        }
        options.push(match helped.is_empty() || helped == tables {
            true => everywhere,
            false => Candidate {
                steps: everywhere.steps,
                ..option(&vec![(setting, helped)], replays.today)?
            },
        });
    }
    let mut plan = Plan::new();
    for ((_, table), (_, setting)) in best {
        match plan.iter_mut().find(|own| own.0 == setting) {
            Some((_, tables)) => tables.push(table),
            None => plan.push((setting, vec![table])),
        }
    }
    if plan.len() > 1 {
        options.push(Candidate { steps: usize::MAX, ..option(&plan, replays.today)? });
    }
    Ok(options)
}

fn option(plan: &Plan, today: &Scenario) -> Result<Candidate, Error> {
    let ranges = Vec::from_iter(site_ranges(&today.spec().site).map(|(.., ids)| ids));
    let scenario = today.patched(|spec| {
        for (setting, tables) in plan {
            for &table in tables {
                setting.apply(&mut spec.site[table], &today.sites()[ranges[table].start]);
            }
        }
    })?;
    let (mut actions, mut details) = (Vec::new(), Vec::new());
    for (setting, tables) in plan {
        let sites = tables.iter().flat_map(|&table| &today.sites()[ranges[table].clone()]);
        let [_, action, meaning] = setting.words();
        actions.push(action + &at(&Vec::from_iter(sites.map(|site| &*site.name)), today));
        details.extend(Some(meaning).filter(|own| !details.contains(own)));
    }
    let capital = |text: String| text[..1].to_uppercase() + &text[1..];
    let (name, action) = match &plan[..] {
        [(only, _)] => (only.words()[0].clone(), in_a_row(&actions)),
        [_, _] => ("settings together".into(), in_a_row(&actions)),
        _ => {
            details.insert(0, capital(in_a_row(&actions)) + ".");
            ("settings together".into(), format!("change {} settings of the queues", plan.len()))
        }
    };
    Ok(Candidate { details, ..Candidate::new(Kind::Reconfigure, name, capital(action), scenario)? })
}
