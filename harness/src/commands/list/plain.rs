//! The policies, for a terminal.

use gridweave_core::PolicyInfo;

use super::layout::{by_role, same_parameters, shown};

const WIDTH: usize = 100;

/// With `is_whole`, each policy has its whole description and not just its summary.
pub(super) fn page(policies: &[&PolicyInfo], is_whole: bool) -> String {
    let mut blocks = Vec::new();
    for (heading, policies) in by_role(policies) {
        blocks.push(heading);
        blocks.extend((0..policies.len()).map(|at| entry(policies[at], &policies[..at], is_whole)));
    }
    blocks.join("\n\n")
}

fn entry(policy: &PolicyInfo, earlier: &[&PolicyInfo], is_whole: bool) -> String {
    let partner = policy.partner.map(|name| format!(", goes with {name}")).unwrap_or_default();
    let mut lines = vec![format!("  {} ({}{partner})", policy.name, policy.package)];
    if is_whole {
        lines.extend(
            policy.description.lines().map(|line| format!("      {line}").trim_end().into()),
        );
    } else {
        lines.extend(wrap(6, &policy.summary));
    }
    if let Some(name) = same_parameters(policy, earlier) {
        lines.push(format!("      It has the same parameters as {name}."));
        return lines.join("\n");
    }
    for parameter in &policy.parameters {
        lines.push(format!("      {} = {}", parameter.name, shown(&parameter.default)));
        lines.extend(wrap(10, &parameter.meaning));
    }
    lines.join("\n")
}

fn wrap(indent: usize, text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(format!("{:indent$}{word}", "")),
        }
    }
    lines
}
