//! The queue orders of a comparison.

use gridweave_core::{Extension, ExtensionKind, Policies};

use super::request::Request;
use crate::Error;
use crate::scenario::{Entry, Scenario, extension_named};

const KIND: ExtensionKind = ExtensionKind::Priority;

/// The orders that are listed, or else those that sweeps name.
pub(super) fn listed(scenario: &Scenario, request: &Request) -> Result<Vec<Extension>, Error> {
    let entries = Entry::all()?;
    let all = || entries.iter().filter(|entry| entry.part == KIND.name()).map(|entry| entry.name);
    let mut names = Vec::new();
    for name in request.orders.value.iter().map(|name| name.trim()) {
        match name {
            "all" => names.extend(all()),
            _ => names.push(
                extension_named(KIND, name).map_err(|e| request.orders.error(scenario, e))?.name(),
            ),
        }
    }
    if names.is_empty() {
        let sites = scenario.sites().iter().filter_map(|site| site.priority.as_ref());
        for owner in request.sweeps.iter().filter_map(|sweep| sweep.value.owner()) {
            let is_own =
                |name: &str| owner == KIND.name() && sites.clone().any(|own| own.name == name);
            names.extend(all().filter(|&name| name == owner || is_own(name)));
        }
    }
    let firsts = names.iter().enumerate().filter(|&(index, name)| !names[..index].contains(name));
    firsts.map(|(_, name)| scenario.order(name)).collect()
}

/// Each combination with each of the orders, if there are any.
pub(super) fn cross(combinations: Vec<Policies>, orders: &[Extension]) -> Vec<Policies> {
    if orders.is_empty() {
        return combinations;
    }
    let with = |policies: &Policies, order: &Extension| {
        let mut policies = policies.clone();
        policies.set_priority(Some(order.clone()));
        policies
    };
    combinations
        .iter()
        .flat_map(|policies| orders.iter().map(|order| with(policies, order)))
        .collect()
}
