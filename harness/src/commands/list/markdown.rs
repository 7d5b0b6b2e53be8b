//! The policies, as a page of the manual.

use gridweave_core::PolicyInfo;

use super::layout::{by_role, same_parameters, shown};

const INTRODUCTION: &str = "\
# Policies

<!-- Made from the policies' doc comments by `cargo xtask list --markdown > docs/reference/policies.md`. -->

A run has one policy of each role, and any three work together. A scheduler decides where jobs run,
a discovery policy finds the sites that could take them, and a mutex policy grants their locks.
Choose them with `--scheduler`, `--discovery` and `--mutex`, and set a parameter with
`--set random-k.k=5`, or in a [scenario](scenarios.md#policies).
A queue order, chosen with `--priority`, decides which of a site's waiting jobs goes first.
`gridweave list` shows the same on a terminal.";

pub(super) fn page(policies: &[&PolicyInfo]) -> String {
    let mut blocks = vec![INTRODUCTION.to_owned(), overview(policies)];
    for (heading, policies) in by_role(policies) {
        blocks.push(format!("## {heading}"));
        blocks.extend((0..policies.len()).flat_map(|at| entry(policies[at], &policies[..at])));
    }
    blocks.join("\n\n")
}

fn overview(policies: &[&PolicyInfo]) -> String {
    let rows = policies.iter().map(|PolicyInfo { name, role, package, .. }| {
        [format!("[`{name}`](#{name})"), role.to_string(), format!("`{package}`")]
    });
    table(["Policy", "Role", "Crate"], rows)
}

/// Parameters that one of the `earlier` policies has too are not printed again.
fn entry(policy: &PolicyInfo, earlier: &[&PolicyInfo]) -> Vec<String> {
    let mut blocks = vec![format!("### `{}`", policy.name), policy.description.to_owned()];
    blocks.extend(policy.partner.map(|name| format!("It goes with [`{name}`](#{name}).")));
    if let Some(name) = same_parameters(policy, earlier) {
        blocks.push(format!("It has the same parameters as [`{name}`](#{name})."));
    } else if !policy.parameters.is_empty() {
        let rows = policy.parameters.iter().map(|parameter| {
            let default = format!("`{}`", shown(&parameter.default));
            [format!("`{}`", parameter.name), default, parameter.meaning.clone()]
        });
        blocks.push(table(["Parameter", "Default", "Meaning"], rows));
    }
    blocks
}

fn table(header: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows =
        rows.map(|row| format!("\n| {} |", row.map(|cell| cell.replace('|', "\\|")).join(" | ")));
    format!("| {} |\n|---|---|---|{}", header.join(" | "), String::from_iter(rows))
}
