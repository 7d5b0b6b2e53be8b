//! What the text and the Markdown page lay out alike.

use gridweave_core::PolicyInfo;
use serde_json::Value;

/// The policies of each role that has any, under a heading.
pub(super) fn by_role<'p>(policies: &[&'p PolicyInfo]) -> Vec<(String, Vec<&'p PolicyInfo>)> {
    let heading = |plural: &str| plural[..1].to_uppercase() + &plural[1..];
    let groups = policies.chunk_by(|a, b| a.role == b.role);
    groups.map(|group| (heading(group[0].role.info().plural), group.to_vec())).collect()
}

/// The first of the `earlier` policies that has just the parameters of this one, if it has any.
pub(super) fn same_parameters(
    policy: &PolicyInfo,
    earlier: &[&PolicyInfo],
) -> Option<&'static str> {
    let twin = earlier.iter().find(|other| other.parameters == policy.parameters);
    twin.filter(|_| !policy.parameters.is_empty()).map(|twin| twin.name)
}

pub(super) fn shown(default: &Value) -> String {
    if default.is_null() { "unset".to_owned() } else { default.to_string() }
}
