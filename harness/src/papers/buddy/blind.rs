//! Buddies against searches that know nothing of the other computers.

use gridweave_core::{Policies, Policy, Role};

use super::runs::{Measure, Runner, Runs, buddies, chain_over};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;

const MESSAGES: Measure = |run| run.messages_per_task;
const MISSED: Measure = |run| run.missed;

/// The most computers that are asked at once: in the paper's world, all that could run a task.
const FLOOD: u32 = 119;
/// The most computers that are asked one after another.
const WALK: u32 = 30;

pub(super) fn add(runner: &Runner<'_>, findings: &mut Findings) -> Result<(), Error> {
    let random = |count: u32| Policy::new(Role::Discovery, "random-k")?.with("k", count);
    let least_wait = Policies::default().with(Policy::new(Role::Scheduler, "least-wait")?);
    let searches = [
        ("the paper's buddies".to_owned(), buddies("paper")?),
        (format!("blind, up to {FLOOD} at once"), least_wait.with(random(FLOOD)?)),
        (format!("blind, up to {WALK} in turn"), chain_over(random(WALK)?)?),
    ];
    let cases = searches.clone().map(|(_, policies)| (runner.at_rate(0.04), policies));
    let runs = runner.run("Blind search", &cases)?;

    let table = Table::of(searches.iter().zip(&runs))
        .column("search", |((name, _), _)| name)
        .column("messages a task", |(_, runs)| Cell::estimate(runs.mean(MESSAGES), 2))
        .column("% rejected or late", |(_, runs)| Cell::estimate(runs.mean(MISSED), 1));
    findings.table("Buddies and blind search at rate 0.04", table.finish());

    let describe = |runs: &Runs| {
        format!("{:.2} a task with {:.1}% missed", runs.mean(MESSAGES).mean, runs.mean(MISSED).mean)
    };
    let (buddies, blind) = (&runs[0], &runs[1..]);
    for (manner, blind) in ["all at once", "one at a time"].into_iter().zip(blind) {
        findings.claim(
            format!("Buddies need fewer messages than a blind search that asks {manner}"),
            "very low by comparison; not measured",
            format!("{}, against {}", describe(buddies), describe(blind)),
            buddies.is_below(blind, MESSAGES),
        );
    }
    findings.note(
        "Both blind searches draw from the computers with the task's operating system. The one that \
         asks all at once is `least-wait`, which asks whenever a task would wait and ignores deadlines.",
    );
    Ok(())
}
