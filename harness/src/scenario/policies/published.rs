//! The parameters with which a policy follows its paper.
//!
//! A policy declares each on its field, as `#[schemars(extend("x-published" = VALUE))]`.

use gridweave_core::{Policy, PolicyError};

/// Told to the user, since such policies have their usual names.
pub(super) const NOTE: &str = "the papers' policies run as published, and some then reject jobs; \
    a mean wait leaves those out";

/// The policy as its paper has it. One with no paper stays as it is.
pub(crate) fn as_published(policy: &Policy) -> Result<Policy, PolicyError> {
    let properties = policy.info().schema["properties"].as_object().into_iter().flatten();
    policy.with_all(properties.filter_map(|(key, field)| Some((key, field.get("x-published")?))))
}
