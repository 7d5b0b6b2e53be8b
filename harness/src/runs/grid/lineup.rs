//! From lists of policies and sweeps to the entries of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Policies, Policy, Role, Takes};
use serde_json::{Map, Value};

use super::design::Entry;
use super::request::{Located, Request};
use super::sweep::{Subject, Sweep};
use crate::Error;
use crate::input::quoted;
use crate::runs::omniscient;
use crate::runs::trial::recipe;
use crate::scenario::Scenario;

/// The scheduler beside which the other two roles are compared, unless another is named. It asks
/// discovery about every job.
const USUAL_SCHEDULER: &str = "least-wait";

/// An entry, with the policies that run it.
#[derive(Clone)]
pub(super) struct Contender {
    pub(super) policies: Policies,
    swept: Map<String, Value>,
}

/// Whether there are several sites, with terms of sharing in the scenario or in a sweep.
pub(super) fn has_terms(scenario: &Scenario, request: &Request) -> bool {
    let is_term = |subject: &Subject| matches!(subject, Subject::Key(path) if path.split('.').any(|key| key == "sharing"));
    scenario.site_count() > 1
        && (scenario.has_terms()
            || request.sweeps.iter().any(|sweep| is_term(&sweep.value.subject)))
}

/// How many contenders [`lineup`] gives.
pub(super) fn count(combinations: &[Policies], request: &Request, has_terms: bool) -> usize {
    let successors = |policies: &Policies| {
        let sweeps = request.sweeps.iter().map(|sweep| &sweep.value);
        let own =
            sweeps.filter(|sweep| sweep.parameter().and_then(|own| own.find(policies)).is_some());
        own.map(|sweep| sweep.values.len()).fold(1, usize::saturating_mul)
    };
    combinations.iter().map(successors).fold(Entry::references(has_terms), usize::saturating_add)
}

/// The references, then the combinations with every value of their sweeps.
pub(super) fn lineup(
    scenario: &Scenario,
    request: &Request,
    combinations: Vec<Policies>,
) -> Result<Vec<Contender>, Error> {
    scenario.check_settings_are_used(&combinations)?;
    let mut contenders: Vec<_> = combinations.into_iter().map(Contender::new).collect();
    for sweep in &request.sweeps {
        contenders = apply(scenario, sweep, contenders)?;
    }
    let alone = going_alone(scenario)?;
    // The one machine has no other site that could coordinate.
    let mut references =
        vec![alone.clone(), alone.clone().with(Policy::new(Role::Mutex, "central")?)];
    if has_terms(scenario, request) {
        references.push(alone.with(omniscient::policy()?));
    }
    Ok(references.into_iter().map(Contender::new).chain(contenders).collect())
}

/// The policies under which each site runs only its own jobs.
pub(crate) fn going_alone(scenario: &Scenario) -> Result<Policies, Error> {
    let mut policies = scenario.policies(Some("local"), Some("directory"), None)?;
    policies.clear(Role::Filter);
    policies.impose_scheduler(true);
    Ok(policies)
}

pub(super) fn entries(
    scenario: &Scenario,
    contenders: &[Contender],
    has_terms: bool,
) -> Vec<Entry> {
    let combinations = contenders[Entry::references(has_terms)..].iter();
    let combinations: BTreeSet<_> = combinations.map(|entry| names_of(&entry.policies)).collect();
    let usual_mutex = contenders[Entry::ALONE].policies.get(Role::Mutex).name();
    let usual = &contenders[Entry::ALONE].policies;
    let entry = |(index, Contender { policies, swept }): (usize, &Contender)| {
        let family = match index {
            Entry::ALONE => "alone".into(),
            Entry::POOLED => "pooled".into(),
            Entry::OMNISCIENT if has_terms => omniscient::NAME.into(),
            _ => {
                let is_named = |own: &&Policy| {
                    own.role().info().usual.is_none()
                        && own.role().info().takes == Takes::One
                        && usual.of(own.role()).iter().all(|usual| usual.name() != own.name())
                };
                let family = family(policies, &combinations, usual_mutex);
                policies
                    .all()
                    .iter()
                    .filter(is_named)
                    .fold(family, |all, own| all + " + " + own.name())
            }
        };
        let recipe = recipe(scenario, policies, index == Entry::POOLED);
        let (policies, swept) = (names_of(policies).map(String::from), swept.clone());
        Entry { family, policies, swept, recipe }
    };
    contenders.iter().enumerate().map(entry).collect()
}

/// The policies' names. A discovery policy that is never asked, and the usual mutex policy, are left
/// out unless they tell rows apart.
fn family(policies: &Policies, combinations: &BTreeSet<[&str; 3]>, usual_mutex: &str) -> String {
    let [scheduler, discovery, mutex] = names_of(policies);
    let mut siblings = combinations.iter().filter(|other| other[0] == scheduler);
    let mut parts = vec![scheduler];
    let fallbacks = policies.of(Role::Discovery)[1..].iter().map(Policy::name);
    if uses_discovery(policies)
        || fallbacks.len() > 0
        || siblings.clone().any(|other| other[1] != discovery)
    {
        parts.push(discovery);
        parts.extend(fallbacks);
    }
    if siblings.any(|other| other[1] == discovery && other[2] != usual_mutex) {
        parts.push(mutex);
    }
    parts.join(" + ")
}

fn names_of(policies: &Policies) -> [&'static str; 3] {
    Role::MESSAGING.map(|role| policies.get(role).name())
}

fn uses_discovery(policies: &Policies) -> bool {
    policies.get(Role::Scheduler).info().uses_discovery
}

impl Contender {
    fn new(policies: Policies) -> Self {
        Self { policies, swept: Map::new() }
    }
}

/// The combinations that were asked for, before any sweep.
pub(super) fn combinations(scenario: &Scenario, request: &Request) -> Result<Vec<Policies>, Error> {
    let mut lists = BTreeMap::new();
    for (&role, listed) in &request.policies {
        lists.insert(role, names(scenario, (role, listed), request)?);
    }
    lists.retain(|_, names| !names.is_empty());
    let usual = scenario.named(Role::Scheduler).unwrap_or(USUAL_SCHEDULER);
    if lists.is_empty() {
        return overview(scenario, usual);
    }
    // With no list, the scenario chooses, or else the scheduler's own partner is taken.
    let is_federal = Role::MESSAGING.iter().any(|role| lists.contains_key(role));
    let mut combinations = match lists.remove(&Role::Scheduler) {
        Some(names) => names
            .into_iter()
            .map(|name| scenario.policies(Some(name), None, None))
            .collect::<Result<_, _>>()?,
        None => vec![scenario.policies(is_federal.then_some(usual), None, None)?],
    };
    for (role, names) in lists {
        let chains = names
            .iter()
            .map(|name| scenario.policy_chain(role, name))
            .collect::<Result<Vec<_>, _>>()?;
        let with_each = |policies: &Policies| {
            Vec::from_iter(chains.iter().map(|chain| {
                let mut policies = policies.clone();
                policies.set_all(chain.iter().cloned());
                policies
            }))
        };
        combinations = combinations.iter().flat_map(with_each).collect();
    }
    Ok(combinations)
}

/// Every scheduler with its own partner, then each other policy once. Mutex policies are left out
/// if no job takes a lock, and discovery policies if the scenario names one.
fn overview(scenario: &Scenario, usual: &str) -> Result<Vec<Policies>, Error> {
    let all = |role| scenario.catalog().of(role).map(|info| info.name);
    let paired = all(Role::Scheduler).map(|name| scenario.policies(Some(name), None, None));
    let mut combinations = paired.collect::<Result<Vec<_>, _>>()?;
    let usual = scenario.policies(Some(usual), None, None)?;
    let discovery = scenario.named(Role::Discovery).is_none().then_some(Role::Discovery);
    for role in discovery.into_iter().chain(scenario.has_locks().then_some(Role::Mutex)) {
        for name in all(role) {
            if combinations.iter().all(|policies| policies.get(role).name() != name) {
                combinations.push(usual.clone().with(scenario.policy(role, name)?));
            }
        }
    }
    Ok(combinations)
}

/// The policies that are listed for a role, or else those that sweeps name.
fn names<'r>(
    scenario: &Scenario,
    (role, listed): (Role, &'r Located<Vec<String>>),
    request: &'r Request,
) -> Result<Vec<&'r str>, Error> {
    let all = || scenario.catalog().of(role).map(|info| -> &'r str { info.name });
    let mut names = Vec::new();
    for name in listed.value.iter().map(|name| name.trim()) {
        if name == "all" {
            names.extend(all());
        } else {
            scenario.check_chain(role, name).map_err(|error| listed.error(scenario, error))?;
            names.push(name);
        }
    }
    if names.is_empty() {
        for owner in
            request.sweeps.iter().filter_map(|sweep| Some(&*sweep.value.parameter()?.owner))
        {
            let is_sites =
                |name| owner == role.name() && scenario.inherited(role).any(|own| own.name == name);
            names.extend(all().filter(|&name| name == owner || is_sites(name)));
        }
    }
    let mut seen = BTreeSet::new();
    names.retain(|&name| seen.insert(name));
    Ok(names)
}

/// Gives each contender that has the parameter one successor for each value.
fn apply(
    scenario: &Scenario,
    sweep: &Located<Sweep>,
    contenders: Vec<Contender>,
) -> Result<Vec<Contender>, Error> {
    let Some(parameter) = sweep.value.parameter() else { return Ok(contenders) };
    if contenders.iter().all(|contender| parameter.find(&contender.policies).is_none()) {
        let cause = parameter.why_unused(contenders.iter().flat_map(|own| own.policies.all()));
        let is_policy = scenario.catalog().iter().any(|info| info.is_called(&parameter.owner));
        let hint = if is_policy { "" } else { ". A site's key is site.NAME.KEY" };
        return Err(sweep.error(scenario, cause + hint));
    }
    let mut swept = Vec::new();
    for contender in contenders {
        let Some((place, policy)) = parameter.find(&contender.policies) else {
            swept.push(contender);
            continue;
        };
        let name = format!("{}.{}", policy.name(), parameter.key);
        if contender.swept.contains_key(&name) {
            return Err(sweep.error(scenario, format!("{} is swept twice", quoted(&name))));
        }
        for value in &sweep.value.values {
            let changed =
                parameter.set(policy, value).map_err(|cause| sweep.error(scenario, cause))?;
            let mut successor = contender.clone();
            successor.policies.replace(place, changed);
            successor.swept.insert(name.clone(), value.clone());
            swept.push(successor);
        }
    }
    Ok(swept)
}
