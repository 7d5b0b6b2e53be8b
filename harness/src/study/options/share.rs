//! Sharing work, by what the sites' own batch system can do.

use gridweave_core::{GuestPriority, Role, Site};

use super::{Candidate, Kind};
use crate::Error;
use crate::deploy::System;
use crate::input::OneOrMore;
use crate::output::Cell;
use crate::scenario::Scenario;
use crate::scenario::spec::{Partial, PolicyKey, SharingTable};
use crate::study::model::{Model, keep_apart};

/// The scenario on one set of terms.
pub(crate) struct Agreement {
    /// With the terms as they were given, and the assumed ones for the keys that were not.
    pub(crate) scenario: Scenario,
    /// Whether any site has a term that was assumed.
    pub(crate) is_assumed: bool,
    /// What the batch system has in place of the terms that it cannot express, a sentence each.
    pub(crate) differences: Vec<String>,
}

/// Whether two sites or more own their machines and may share them.
pub(in crate::study) fn is_possible(scenario: &Scenario) -> bool {
    scenario.sites().iter().filter(|site| site.member && site.elastic.is_none()).count() > 1
}

/// An option for each set of assumed terms that the given ones leave a difference to, the most cautious first.
pub(in crate::study) fn options(model: &Model) -> Result<Vec<(Candidate, Agreement)>, Error> {
    let (given, system) = (&model.scenario, model.system());
    let mut options = Vec::<(Candidate, Agreement)>::new();
    for (steps, (_, assumed)) in
        system.assumed_terms().into_iter().enumerate().filter(|_| is_possible(given))
    {
        let own = Partial::between(
            &SharingTable::default(),
            &given.spec().sharing.clone().unwrap_or_default(),
        );
        let terms = own.over(&assumed).map_err(Error::failure)?;
        let scenario = given.patched(|spec| {
            spec.sharing = Some(terms);
            for table in spec.site.iter_mut().filter(|table| table.elastic.is_some()) {
                (table.member, table.joins, table.leaves) =
                    (Some(OneOrMore::one(false)), None, None);
            }
        })?;
        let nearest = system.nearest(&scenario.patched(keep_apart)?)?;
        if options
            .iter()
            .all(|(other, _)| other.scenario.fingerprint() != nearest.scenario.fingerprint())
        {
            let mut sites = scenario.sites().iter().zip(given.sites());
            let is_assumed =
                sites.any(|(own, had)| (&own.sharing, rank(own)) != (&had.sharing, rank(had)));
            let terms = nearest.differences.is_empty().then_some(&scenario);
            let mut option = Candidate { steps, ..option(nearest.scenario, terms, system)? };
            option.details.extend(nearest.differences.iter().cloned());
            options.push((
                option,
                Agreement { scenario, is_assumed, differences: nearest.differences },
            ));
        }
    }
    Ok(options)
}

/// The system's scheduler on the terms as they were given, if it cannot express them.
pub(in crate::study) fn as_given(
    agreement: &Agreement,
    system: System,
) -> Result<Option<Candidate>, Error> {
    if agreement.differences.is_empty() {
        return Ok(None);
    }
    let scenario = agreement.scenario.patched(|spec| {
        keep_apart(spec);
        spec.policies.insert(Role::Scheduler, PolicyKey::Name(system.scheduler().into()));
    })?;
    let (name, obstacles) = ("share on the terms as given".into(), agreement.differences.clone());
    Ok(Some(Candidate { name, obstacles, ..option(scenario, None, system)? }))
}

fn rank(site: &Site) -> GuestPriority {
    site.cluster.as_ref().map(|cluster| cluster.guest_priority).unwrap_or_default()
}

/// A scheduler may keep a term by itself, so the `terms` to tell of may be those of another scenario.
fn option(
    scenario: Scenario,
    terms: Option<&Scenario>,
    system: System,
) -> Result<Candidate, Error> {
    let terms = terms.unwrap_or(&scenario);
    let members = Vec::from_iter(terms.sites().iter().filter(|site| site.member));
    let usual = usual(terms).sharing.clone();
    let is_common = members.iter().all(|site| site.sharing.lend_at_most == usual.lend_at_most);
    let cap = format!("{}%", Cell::fixed(100.0 * usual.lend_at_most, 0));
    let reclaim = if usual.reclaim_after.is_some() { ", with reclaim" } else { "" };
    let action = match is_common {
        true => format!("Share work through {system}, with each site lending up to {cap}"),
        false => format!("Share work through {system}"),
    };
    let details = terms_in_words(terms);
    let mut option =
        Candidate::new(Kind::Share, format!("share up to {cap}{reclaim}"), action, scenario)?;
    option.details =
        vec![option.policies.get(Role::Scheduler).info().summary.replace('\n', " "), details];
    Ok(option)
}

/// A member that has the scenario's common terms, or else the first.
fn usual(scenario: &Scenario) -> &Site {
    let tables = crate::scenario::spec::site_ranges(&scenario.spec().site);
    let mut common = tables
        .filter(|(table, ..)| table.sharing.is_none())
        .map(|(.., ids)| &scenario.sites()[ids.start]);
    common.find(|site| site.member).unwrap_or(&scenario.sites()[0])
}

/// A scenario's terms of sharing, as a sentence.
pub(crate) fn terms_in_words(scenario: &Scenario) -> String {
    let site = usual(scenario);
    let terms = &site.sharing;
    let [movable, cap] =
        [terms.movable, terms.lend_at_most].map(|share| Cell::fixed(100.0 * share, 0));
    let slowdown = match terms.remote_slowdown {
        1.0 => String::new(),
        times => format!(", and run {times} times as long away from home"),
    };
    let reclaim = match terms.reclaim_after {
        None => "need not make way for its own jobs".into(),
        Some(after) if after.is_zero() => {
            "are evicted as soon as its own jobs need the cores".into()
        }
        Some(after) => format!("are evicted for a job of its own that has waited {after}"),
    };
    let rest = match scenario.sites().iter().all(|other| !other.member || other.sharing == *terms) {
        true => "",
        false => " Some sites have terms of their own.",
    };
    let behind = if rank(site) == GuestPriority::Last { " queue behind its own jobs," } else { "" };
    format!(
        "{movable}% of jobs may move{slowdown}. At another site they are guests, which{behind} may hold {cap}% of it, and {reclaim}.{rest}"
    )
}
