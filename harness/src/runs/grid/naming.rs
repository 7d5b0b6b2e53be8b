//! What the rows of a comparison are called.

use std::collections::BTreeSet;

use gridweave_core::{Policies, Policy, Role};

use super::design::Entry;
use super::lineup::Contender;
use crate::runs::trial::recipe;
use crate::scenario::Scenario;
use crate::scenario::spec::roles::is_inherited;

/// A key such as `queue` or `priority`, and the name that it has.
type Part = (&'static str, String);

/// One for each of the `contenders`, which begin with the references.
pub(super) fn entries(
    scenario: &Scenario,
    contenders: &[Contender],
    is_one_machine: bool,
    has_terms: bool,
) -> Vec<Entry> {
    let references = Entry::references(is_one_machine, has_terms);
    let (alone, combinations) = (&contenders[Entry::ALONE], &contenders[references.len()..]);
    let triples = BTreeSet::from_iter(combinations.iter().map(|own| names_of(&own.policies)));
    let usual_mutex = alone.policies.get(Role::Mutex).name();
    // What a flag has given to every run tells no row from another.
    let common = parts_of_queue(alone);
    let ambiguous = ambiguous_keys(combinations);
    let name = |contender: &Contender| {
        let own = parts_of_queue(contender).into_iter().filter(|part| !common.contains(part));
        let of_queue = Vec::from_iter(own.map(|(key, name)| match ambiguous.contains(key) {
            true => format!("{key}={name}"),
            false => name,
        }));
        let mut parts = match is_one_machine {
            true => differing(&contender.policies, &triples),
            false => vec![family(&contender.policies, &triples, usual_mutex)],
        };
        parts.retain(|name| name != usual_mutex || of_queue.is_empty() || !is_one_machine);
        parts.extend(of_queue);
        if parts.is_empty() { as_given(scenario) } else { parts.join(" + ") }
    };
    let entry = |(index, contender): (usize, &Contender)| {
        let (Contender { policies, queue, swept, .. }, reference) =
            (contender, references.get(index));
        let recipe = recipe(scenario, policies, reference == Some(&"pooled"));
        Entry {
            family: reference.map_or_else(|| name(contender), |&name| name.into()),
            policies: names_of(policies).map(String::from),
            of_queue: parts_of_queue(contender)
                .into_iter()
                .map(|(key, name)| (key.into(), name))
                .collect(),
            swept: swept.clone(),
            sites: None,
            recipe: queue.iter().fold(recipe, |recipe, queue| format!("{recipe} {queue}")),
        }
    };
    contenders.iter().enumerate().map(entry).collect()
}

/// Its queue, and then the policies of that queue in the order of the roles.
fn parts_of_queue(Contender { policies, queue, .. }: &Contender) -> Vec<Part> {
    let roles = Role::ALL.into_iter().filter(|&role| is_inherited(role));
    let named =
        roles.filter_map(|role| Some((role.name(), policies.of(role).first()?.name().into())));
    queue.map(|queue| ("queue", queue.to_string())).into_iter().chain(named).collect()
}

/// The keys that have a name which an earlier key has too, in any row.
fn ambiguous_keys(combinations: &[Contender]) -> BTreeSet<&'static str> {
    let parts = BTreeSet::from_iter(combinations.iter().flat_map(parts_of_queue));
    let keys = ["queue"].into_iter().chain(Role::ALL.map(Role::name));
    let (mut seen, mut ambiguous) = (BTreeSet::new(), BTreeSet::new());
    for (key, name) in keys.flat_map(|key| parts.iter().filter(move |part| part.0 == key)) {
        if !seen.insert(name) {
            ambiguous.insert(*key);
        }
    }
    ambiguous
}

/// The machine's own queue and its policies, for a row that differs from no other.
fn as_given(scenario: &Scenario) -> String {
    let policies = Role::ALL.into_iter().filter_map(|role| scenario.inherited(role).next());
    policies.fold(scenario.sites()[0].queue.to_string(), |all, own| all + " + " + &own.name)
}

/// Its scheduler, discovery policy and mutex policy, as far as other rows have others.
fn differing(policies: &Policies, combinations: &BTreeSet<[&str; 3]>) -> Vec<String> {
    let differs =
        |&(role, name): &(usize, &str)| combinations.iter().any(|other| other[role] != name);
    let own = names_of(policies).into_iter().enumerate().filter(differs).map(|(_, name)| name);
    let fallbacks = policies.of(Role::Discovery)[1..].iter().map(Policy::name);
    own.chain(fallbacks).map(String::from).collect()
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
