//! From lists of policies and sweeps to the entries of a comparison.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gridweave_core::{Discipline, Policies, Policy, Role};
use serde_json::{Map, Value};

use super::design::Entry;
use super::request::{Located, Request};
use super::sweep::{Subject, Sweep};
use crate::Error;
use crate::input::quoted;
use crate::runs::omniscient;
use crate::scenario::Scenario;
use crate::scenario::spec::roles::{SUBMIT_ORDER, is_inherited};

/// The scheduler beside which the other two roles are compared, unless another is named. It asks
/// discovery about every job.
const USUAL_SCHEDULER: &str = "least-wait";

/// An entry, with the policies that run it.
#[derive(Clone)]
pub(super) struct Contender {
    pub(super) policies: Policies,
    /// What every site's queue is, unless they keep their own.
    pub(super) queue: Option<Discipline>,
    pub(super) swept: Map<String, Value>,
    /// What it runs on, unless that is the comparison's own.
    pub(super) scenario: Option<Arc<Scenario>>,
}

/// What was asked for, before any sweep.
pub(super) struct Combinations {
    pub(super) all: Vec<Contender>,
    /// Whether they are ways to run one machine, and not ways to share.
    pub(super) is_one_machine: bool,
    pub(super) has_terms: bool,
}

impl Combinations {
    fn references(&self) -> &'static [&'static str] {
        Entry::references(self.is_one_machine, self.has_terms)
    }
}

/// Whether there are several sites, with terms of sharing in the scenario or in a sweep.
fn has_terms(scenario: &Scenario, request: &Request) -> bool {
    let is_term = |subject: &Subject| matches!(subject, Subject::Key(path) if path.split('.').any(|key| key == "sharing"));
    scenario.site_count() > 1
        && (scenario.has_terms()
            || request.sweeps.iter().any(|sweep| is_term(&sweep.value.subject)))
}

/// How many contenders [`lineup`] gives.
pub(super) fn count(combinations: &Combinations, request: &Request) -> usize {
    let successors = |Contender { policies, .. }: &Contender| {
        let sweeps = request.sweeps.iter().map(|sweep| &sweep.value);
        let own =
            sweeps.filter(|sweep| sweep.parameter().and_then(|own| own.find(policies)).is_some());
        own.map(|sweep| sweep.values.len()).fold(1, usize::saturating_mul)
    };
    combinations
        .all
        .iter()
        .map(successors)
        .fold(combinations.references().len(), usize::saturating_add)
}

/// The references, then the combinations with every value of their sweeps.
pub(super) fn lineup(
    scenario: &Scenario,
    request: &Request,
    combinations: Combinations,
) -> Result<Vec<Contender>, Error> {
    let (references, mut contenders) = (combinations.references().len(), combinations.all);
    scenario.check_settings_are_used(contenders.iter().map(|contender| &contender.policies))?;
    for sweep in &request.sweeps {
        contenders = apply(scenario, sweep, contenders)?;
    }
    let alone = going_alone(scenario)?;
    // The one machine has no other site that could coordinate.
    let pooled = alone.clone().with(Policy::new(Role::Mutex, "central")?);
    let omniscient = alone.clone().with(omniscient::policy()?);
    let references = [alone, pooled, omniscient].into_iter().take(references);
    Ok(references.map(Contender::new).chain(contenders).collect())
}

/// The policies under which each site runs only its own jobs.
pub(crate) fn going_alone(scenario: &Scenario) -> Result<Policies, Error> {
    let mut policies = scenario.policies(Some("local"), Some("directory"), None)?;
    policies.clear(Role::Filter);
    policies.impose_scheduler(true);
    Ok(policies)
}

impl Contender {
    pub(super) fn new(policies: Policies) -> Self {
        Self { policies, queue: None, swept: Map::new(), scenario: None }
    }

    fn with_queue(policies: &Policies, queue: Discipline) -> Self {
        Self { queue: Some(queue), ..Self::new(policies.clone()) }
    }
}

pub(super) fn combinations(
    scenario: &Scenario,
    request: &Request,
    has_one_site: bool,
) -> Result<Combinations, Error> {
    let mut lists = BTreeMap::new();
    for (&role, listed) in &request.policies {
        lists.insert(role, names(scenario, (role, listed), request)?);
    }
    lists.retain(|_, names| !names.is_empty());
    let is_of_queue = !request.queues.is_empty() || lists.keys().any(|&role| is_inherited(role));
    let is_of_sharing =
        [Role::Scheduler, Role::Discovery].iter().any(|role| lists.contains_key(role));
    let is_one_machine = has_one_site && (is_of_queue || !is_of_sharing);
    let usual = scenario.named(Role::Scheduler).unwrap_or(USUAL_SCHEDULER);
    let all = match (lists.is_empty(), &request.queues[..]) {
        (true, []) if is_one_machine => overview_of_machine(scenario)?,
        (true, []) => overview(scenario, usual)?.into_iter().map(Contender::new).collect(),
        (_, queues) => {
            let is_federal = Role::MESSAGING.iter().any(|role| lists.contains_key(role));
            let scheduler = (is_federal && !is_one_machine).then_some(usual);
            let all = product(scenario, lists, scheduler)?;
            let under =
                |&queue| all.iter().map(move |policies| Contender::with_queue(policies, queue));
            match queues {
                [] => all.into_iter().map(Contender::new).collect(),
                queues => queues.iter().flat_map(under).collect(),
            }
        }
    };
    Ok(Combinations { all, is_one_machine, has_terms: has_terms(scenario, request) })
}

/// Every combination of the lists. In a role with no list, the scenario chooses, or else the scheduler's own
/// partner is taken. `scheduler` is for a comparison that lists none.
fn product(
    scenario: &Scenario,
    mut lists: BTreeMap<Role, Vec<&str>>,
    scheduler: Option<&str>,
) -> Result<Vec<Policies>, Error> {
    let mut combinations = match lists.remove(&Role::Scheduler) {
        Some(names) => names
            .into_iter()
            .map(|name| scenario.policies(Some(name), None, None))
            .collect::<Result<_, _>>()?,
        None => vec![scenario.policies(scheduler, None, None)?],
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

/// Each queue with the site's own order, then each other order with its own queue, and each other mutex
/// policy if jobs take locks. What a flag has settled is not varied.
fn overview_of_machine(scenario: &Scenario) -> Result<Vec<Contender>, Error> {
    let own = scenario.own_policies()?;
    let mut queues = match scenario.asked_queues() {
        [] => vec![Discipline::Fcfs, Discipline::Easy, Discipline::Conservative],
        _ => Vec::new(),
    };
    for site in scenario.sites() {
        if !queues.contains(&site.queue) {
            queues.push(site.queue);
        }
    }
    let mut all =
        Vec::from_iter(queues.into_iter().map(|queue| Contender::with_queue(&own, queue)));
    let order = scenario.inherited(Role::Priority).next().map_or(SUBMIT_ORDER, |order| &order.name);
    let varied = [
        (Role::Priority, order, scenario.asked(Role::Priority).is_empty()),
        (Role::Mutex, own.get(Role::Mutex).name(), scenario.has_locks()),
    ];
    for (role, usual, _) in varied.into_iter().filter(|&(.., is_varied)| is_varied) {
        for info in scenario.catalog().of(role).filter(|info| info.name != usual) {
            all.push(Contender::new(own.clone().with(scenario.policy(role, info.name)?)));
        }
    }
    Ok(all)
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
            // A policy that can play other roles too is meant in its own.
            let is_own = scenario.catalog().iter().any(|own| (own.role, own.name) == (role, owner));
            names.extend(all().filter(|&name| is_own && name == owner || is_sites(name)));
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
