//! The paper's formula, random buddies and our balanced assignment, side by side.

use gridweave_buddy::Population;

use super::runs::{Measure, Runner, Runs, buddies};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;
use crate::plot::BarChart;

const METHODS: [&str; 3] = ["paper", "random", "balanced"];
const REJECTED: Measure = |run| run.rejected;

pub(super) fn add(runner: &Runner<'_>, findings: &mut Findings) -> Result<(), Error> {
    // Three zones, from UTC to UTC+2, have as many computers as the other 21 together.
    let shares = std::array::from_fn(|zone| if (11..14).contains(&zone) { 7.0 } else { 1.0 });
    let mut unequal = runner.at_rate(0.04);
    unequal.population =
        Population::in_proportion(24 * runner.per_zone, shares).map_err(Error::failure)?;
    let worlds = [
        ("rate 0.02", runner.at_rate(0.02)),
        ("rate 0.04", runner.at_rate(0.04)),
        ("rate 0.08", runner.at_rate(0.08)),
        ("rate 0.04, unequal zones", unequal),
    ];
    let mut cases = Vec::new();
    for (_, world) in &worlds {
        for method in METHODS {
            cases.push((world.clone(), buddies(method)?));
        }
    }
    let runs = runner.run("Methods", &cases)?;
    let by_world: &[[Runs; 3]] = runs.as_chunks().0;
    let names = worlds.map(|(name, _)| name);

    let title = "% of tasks rejected, by how buddies are chosen";
    let mut table = Table::of(names.into_iter().zip(by_world)).column("world", |(name, _)| name);
    let mut chart = BarChart::new(title, "% of tasks rejected", names);
    for (index, method) in METHODS.into_iter().enumerate() {
        table = table.column(method, |(_, runs)| Cell::estimate(runs[index].mean(REJECTED), 1));
        chart = chart.series(method, by_world.iter().map(|runs| runs[index].mean(REJECTED)));
    }
    findings.table(title, table.finish());
    findings.figure("methods", &chart)?;
    claim(&by_world[1], findings);
    Ok(())
}

fn claim([paper, random, balanced]: &[Runs; 3], findings: &mut Findings) {
    let rejected = |runs: &Runs| runs.mean(REJECTED);
    findings.claim(
        "Buddies chosen by the paper's formula serve better than random ones",
        "argued in section II, not measured",
        format!(
            "{:.1}% rejected at rate 0.04, against {:.1}% at random",
            rejected(paper),
            rejected(random)
        ),
        paper.is_below(random, REJECTED),
    );
    let fewer = 100.0 * (1.0 - rejected(balanced).mean / rejected(paper).mean);
    findings.our_claim(
        "The balanced assignment rejects at least 25% fewer tasks than the formula",
        "not in the paper",
        format!(
            "{fewer:.0}% fewer at rate 0.04: {:.1}% against {:.1}%",
            rejected(balanced),
            rejected(paper)
        ),
        fewer >= 25.0,
    );
}
