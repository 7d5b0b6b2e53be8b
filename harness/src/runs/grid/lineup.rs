//! From lists of policies and sweeps to the entries of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Policies, Policy, Role, Takes};
use serde_json::{Map, Value};

use super::design::Entry;
use super::request::{Located, Request};
use super::sweep::{Subject, Sweep};
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::runs::trial::recipe;
use crate::scenario::{Scenario, with_parameter};

/// The scheduler beside which the other two roles are compared, unless another is named. It asks
/// discovery about every job.
const USUAL_SCHEDULER: &str = "least-wait";

/// An entry, with the policies that run it.
#[derive(Clone)]
pub(super) struct Contender {
    pub(super) policies: Policies,
    swept: Map<String, Value>,
}

/// How many contenders [`lineup`] gives.
pub(super) fn count(combinations: &[Policies], request: &Request) -> usize {
    let successors = |policies: &Policies| {
        let sweeps = request.sweeps.iter().map(|sweep| &sweep.value);
        let own = sweeps.filter(|sweep| match &sweep.subject {
            Subject::Parameter { owner, key } => policies
                .called(owner)
                .is_some_and(|(_, policy)| policy.parameters().contains_key(key)),
            Subject::Load | Subject::Key(_) => false,
        });
        own.map(|sweep| sweep.values.len()).fold(1, usize::saturating_mul)
    };
    combinations.iter().map(successors).fold(Entry::FIRST_COMBINATION, usize::saturating_add)
}

/// The two references, then the combinations with every value of their sweeps.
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
    let references =
        [alone.clone(), alone.with(Policy::new(Role::Mutex, "central")?)].map(Contender::new);
    Ok(references.into_iter().chain(contenders).collect())
}

/// The policies under which each site runs only its own jobs.
pub(crate) fn going_alone(scenario: &Scenario) -> Result<Policies, Error> {
    let mut policies = scenario.policies(Some("local"), Some("directory"), None)?;
    policies.clear(Role::Filter);
    policies.impose_scheduler(true);
    Ok(policies)
}

pub(super) fn entries(scenario: &Scenario, contenders: &[Contender]) -> Vec<Entry> {
    let combinations = contenders[Entry::FIRST_COMBINATION..].iter();
    let combinations: BTreeSet<_> = combinations.map(|entry| names_of(&entry.policies)).collect();
    let usual_mutex = contenders[Entry::ALONE].policies.get(Role::Mutex).name();
    let usual = &contenders[Entry::ALONE].policies;
    let entry = |(index, Contender { policies, swept }): (usize, &Contender)| {
        let family = match index {
            Entry::ALONE => "alone".into(),
            Entry::POOLED => "pooled".into(),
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
        let chains =
            names.iter().map(|name| scenario.chain(role, name)).collect::<Result<Vec<_>, _>>()?;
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
        let orders = scenario.sites().iter().filter_map(|site| site.priority.as_ref());
        for owner in request.sweeps.iter().filter_map(|sweep| sweep.value.owner()) {
            let is_sites = |name| {
                role == Role::Priority
                    && owner == role.name()
                    && orders.clone().any(|own| own.name == name)
            };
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
    let Sweep { subject: Subject::Parameter { owner, key }, values } = &sweep.value else {
        return Ok(contenders);
    };
    let (mut swept, mut keys, mut is_used) = (Vec::new(), Vec::new(), false);
    let mut owners = Vec::new();
    for contender in contenders {
        let all = contender.policies.all().iter();
        owners.extend(all.flat_map(|own| [own.name(), own.role().name()]).map(str::to_owned));
        let called = contender.policies.called(owner);
        keys.extend(called.iter().flat_map(|(_, policy)| policy.parameters().keys().cloned()));
        let Some((place, policy)) = called.filter(|(_, own)| own.parameters().contains_key(key))
        else {
            swept.push(contender);
            continue;
        };
        is_used = true;
        let name = format!("{}.{key}", policy.name());
        if contender.swept.contains_key(&name) {
            return Err(sweep.error(scenario, format!("{} is swept twice", quoted(&name))));
        }
        for value in values {
            let mut successor = contender.clone();
            let changed = with_parameter(policy, key, value);
            successor
                .policies
                .replace(place, changed.map_err(|error| sweep.error(scenario, error))?);
            successor.swept.insert(name.clone(), value.clone());
            swept.push(successor);
        }
    }
    if is_used {
        return Ok(swept);
    }
    for names in [&mut keys, &mut owners] {
        names.sort_unstable();
        names.dedup();
    }
    let cause = if owners.contains(owner) {
        format!("{} has no parameter {}: {}", quoted(owner), quoted(key), did_you_mean(key, keys))
    } else {
        let advice = did_you_mean(owner, owners);
        format!(
            "{} is not among those compared: {advice}. A site's key is site.NAME.KEY",
            quoted(owner)
        )
    };
    Err(sweep.error(scenario, cause))
}
