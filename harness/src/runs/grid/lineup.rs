//! From lists of policies and sweeps to the entries of a comparison.

use std::collections::BTreeSet;

use gridweave_core::{Extension, Policies, Policy, Role, catalog};
use serde_json::{Map, Value};

use super::design::Entry;
use super::orders;
use super::part::Part;
use super::request::{Given, Request};
use super::sweep::{Subject, Sweep};
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::runs::trial::recipe;
use crate::scenario::{Scenario, policy_named};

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
    let successors = |policies| {
        let sweeps = request.sweeps.iter().map(|given| &given.value);
        let own = sweeps.filter(|sweep| match &sweep.subject {
            Subject::Parameter { owner, key } => Part::called(policies, owner)
                .is_some_and(|policy| policy.parameters().contains_key(key)),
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
        [alone.clone(), alone.with(policy_named(Role::Mutex, "central")?)].map(Contender::new);
    Ok(references.into_iter().chain(contenders).collect())
}

/// The policies under which each site runs only its own jobs.
pub(crate) fn going_alone(scenario: &Scenario) -> Result<Policies, Error> {
    let mut policies = scenario.policies(Some("local"), Some("directory"), None)?;
    policies.set_filters([]);
    policies.impose_scheduler(true);
    Ok(policies)
}

pub(super) fn entries(scenario: &Scenario, contenders: &[Contender]) -> Vec<Entry> {
    let combinations = contenders[Entry::FIRST_COMBINATION..].iter();
    let combinations: BTreeSet<_> = combinations.map(|entry| names_of(&entry.policies)).collect();
    let usual_mutex = contenders[Entry::ALONE].policies.get(Role::Mutex).name();
    let order_of = |policies: &Policies| policies.priority().map(Extension::name);
    let usual_order = order_of(&contenders[Entry::ALONE].policies);
    let entry = |(index, Contender { policies, swept }): (usize, &Contender)| {
        let family = match index {
            Entry::ALONE => "alone".into(),
            Entry::POOLED => "pooled".into(),
            _ => {
                let order = order_of(policies).filter(|&order| Some(order) != usual_order);
                let order = order.map_or(String::new(), |order| format!(" + {order}"));
                family(policies, &combinations, usual_mutex) + &order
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
    let fallbacks = policies.fallbacks().iter().map(Policy::name);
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
    Role::ALL.map(|role| policies.get(role).name())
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
    catalog().map_err(Error::failure)?;
    let [schedulers, discoveries, mutexes] = Role::ALL.map(|role| names(scenario, request, role));
    let (mut schedulers, discoveries, mutexes) = (schedulers?, discoveries?, mutexes?);
    let usual = scenario.named(Role::Scheduler).unwrap_or(USUAL_SCHEDULER);
    let orders = orders::listed(scenario, request)?;
    if [&schedulers, &discoveries, &mutexes].iter().all(|names| names.is_empty()) {
        return match orders.is_empty() {
            true => overview(scenario, usual),
            false => Ok(orders::cross(vec![scenario.own_policies()?], &orders)),
        };
    }
    if schedulers.is_empty() {
        schedulers.push(usual);
    }
    // With no list, the scenario chooses, or else the scheduler's own partner is taken.
    let choices = |names: Vec<_>| match names.is_empty() {
        true => vec![None],
        false => names.into_iter().map(Some).collect(),
    };
    let (discoveries, mutexes) = (choices(discoveries), choices(mutexes));
    let mut combinations = Vec::new();
    for &scheduler in &schedulers {
        for &discovery in &discoveries {
            for &mutex in &mutexes {
                combinations.push(scenario.policies(Some(scheduler), discovery, mutex)?);
            }
        }
    }
    Ok(orders::cross(combinations, &orders))
}

/// Every scheduler with its own partner, then each other policy once. Mutex policies are left out
/// if no job takes a lock, and discovery policies if the scenario names one.
fn overview(scenario: &Scenario, usual: &str) -> Result<Vec<Policies>, Error> {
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

fn all(role: Role) -> impl Iterator<Item = &'static str> {
    catalog().into_iter().flatten().filter(move |info| info.role == role).map(|info| info.name)
}

/// The policies that are listed for a role, or else those that sweeps name.
fn names<'r>(scenario: &Scenario, request: &'r Request, role: Role) -> Result<Vec<&'r str>, Error> {
    let listed = &request.policies[role as usize];
    let mut names: Vec<&str> = Vec::new();
    for name in listed.value.iter().map(|name| name.trim()) {
        match name {
            "all" => all(role).for_each(|name| names.push(name)),
            _ => {
                for link in name.split(|mark| mark == '+' && role == Role::Discovery) {
                    policy_named(role, link.trim()).map_err(|e| listed.error(scenario, e))?;
                }
                names.push(name);
            }
        }
    }
    if names.is_empty() {
        let owners = request.sweeps.iter().filter_map(|sweep| sweep.value.owner());
        for owner in owners {
            names.extend(all(role).any(|name| name == owner).then_some(owner));
        }
    }
    let mut seen = BTreeSet::new();
    names.retain(|&name| seen.insert(name));
    Ok(names)
}

/// Gives each contender that has the parameter one successor for each value.
fn apply(
    scenario: &Scenario,
    given: &Given<Sweep>,
    contenders: Vec<Contender>,
) -> Result<Vec<Contender>, Error> {
    let Sweep { subject: Subject::Parameter { owner, key }, values } = &given.value else {
        return Ok(contenders);
    };
    let (mut swept, mut keys, mut is_used) = (Vec::new(), Vec::new(), false);
    let mut owners = Vec::new();
    for contender in contenders {
        let entries = Part::all(&contender.policies).map(Part::entry);
        owners.extend(entries.flat_map(|entry| [entry.name, entry.part]).map(str::to_owned));
        let policy = Part::called(&contender.policies, owner);
        keys.extend(policy.iter().flat_map(|policy| policy.parameters().keys().cloned()));
        let Some(policy) = policy.filter(|policy| policy.parameters().contains_key(key)) else {
            swept.push(contender);
            continue;
        };
        is_used = true;
        let name = format!("{}.{key}", policy.entry().name);
        if contender.swept.contains_key(&name) {
            return Err(given.error(scenario, format!("{} is swept twice", quoted(&name))));
        }
        for value in values {
            let mut successor = contender.clone();
            let changed = policy.set_in(&mut successor.policies, key, value);
            changed.map_err(|error| given.error(scenario, error))?;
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
    Err(given.error(scenario, cause))
}
