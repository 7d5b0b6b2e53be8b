//! The parameters with which a policy follows its paper.
//!
//! A policy declares each on its field, as `#[schemars(extend("x-published" = VALUE))]`.

use gridweave_core::{Policy, PolicyError, PolicyInfo, Role};
use serde_json::{Map, Value};

/// Told to the user, since such policies have their usual names.
pub(super) const NOTE: &str = "the papers' policies run as published, and some then reject jobs; \
    a mean wait leaves those out";

/// The parameters that `--as-published` sets. A policy with no paper has none.
pub(super) fn published_parameters(policy: &PolicyInfo) -> Map<String, Value> {
    let declared = |name: &String| {
        Some((name.clone(), policy.schema["properties"][name].get("x-published")?.clone()))
    };
    policy.parameters.iter().filter_map(|parameter| declared(&parameter.name)).collect()
}

/// The policy of that role and name, as its paper has it.
pub(crate) fn as_published(role: Role, name: &str) -> Result<Policy, PolicyError> {
    Policy::with_parameters(role, name, &published_parameters(Policy::new(role, name)?.info()))
}
