//! Figure 4 and equation 2: how the size of the neighbor set matters.

use gridweave_sharing::experiment::{Outcome, Population};
use gridweave_sharing::{Demand, Rules};

use super::study::{Runs, Study};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;
use crate::plot::{LineChart, Style};

/// How far, in points, a utilization may lie outside what equation 2 gives for n − r to n.
const TOLERANCE: f64 = 1.0;

pub(super) fn report(
    study: &Study<'_>,
    paper: &Runs,
    findings: &mut Findings,
) -> Result<(), Error> {
    let sizes: &[usize] = study.settings.pick(&[2, 3, 5, 7, 10, 15, 20, 30], &[2, 5, 10, 30]);
    let mut sweep = Vec::new();
    for &n in sizes {
        let rules = Rules::new(n, 1).map_err(Error::failure)?;
        let runs = if rules == Rules::default() {
            paper.clone()
        } else {
            study.run(&format!("n = {n}"), study.experiment.with_rules(rules))?
        };
        sweep.push((n, runs));
    }
    // Nobody can have more neighbors than there are others.
    let demand = mean_demand(&study.sample)?;
    let predicted = |n: usize| 100.0 * demand.utilization(n.min(study.count() - 1));

    let extra = ["equation 2 for n − 1", "equation 2 for n", "imbalance against offered %"];
    let mut table = Table::new(Runs::header("n").into_iter().chain(extra));
    for (n, runs) in &sweep {
        let mut row = runs.cells(*n);
        row.extend([n - 1, *n].map(|size| Cell::fixed(predicted(size), 1)));
        row.push(Cell::estimate(runs.percent(Outcome::offered_imbalance), 1));
        table.push(row);
    }
    findings.table("The size of the neighbor set, n (Figure 4)", table);

    let n = Rules::default().neighbors();
    let (utilization, low, high) =
        (paper.percent(Outcome::utilization), predicted(n - 1), predicted(n));
    findings.claim(
        "Idle capacity is used as equation 2 says (to within 1 point)",
        format!(
            "{high:.1}% with {n} neighbors, and {low:.1}% with the {} left by a selection",
            n - 1
        ),
        format!("{utilization:.1}% with {:.1} neighbors", paper.mean(Outcome::neighbors).mean),
        (low - TOLERANCE..=high + TOLERANCE).contains(&utilization.mean),
    );
    claim_knee("lent", Outcome::imbalance, &sweep, paper, findings);
    claim_knee("offered", Outcome::offered_imbalance, &sweep, paper, findings);

    let curve = |measure: fn(&Outcome) -> f64| {
        sweep.iter().map(move |(n, runs)| (*n as f64, runs.percent(measure)))
    };
    let x = "size of the neighbor set, n";
    let imbalance = LineChart::new("Figure 4: imbalance by size of the set", x, "imbalance, %")
        .series("against capacity offered", curve(Outcome::offered_imbalance))
        .series("against capacity lent", curve(Outcome::imbalance));
    findings.figure("figure-4", &imbalance)?;
    let utilization = LineChart::new("Equation 2: the use of idle capacity", x, "utilization, %")
        .series("measured", curve(Outcome::utilization))
        .add(Style::Dashed, "equation 2", (2..=30).map(|n| (n as f64, predicted(n))));
    findings.figure("equation-2", &utilization)
}

/// The paper does not say whether a contribution is what was offered or what was lent, so its
/// claim is tried with each.
fn claim_knee(
    capacity: &str,
    measure: fn(&Outcome) -> f64,
    sweep: &[(usize, Runs)],
    paper: &Runs,
    findings: &mut Findings,
) {
    let [(least, first), .., (most, last)] = sweep else { return };
    let [small, knee, large] = [first, paper, last].map(|runs| runs.percent(measure).mean);
    findings.claim(
        format!("The imbalance against capacity {capacity} has a knee near n = 10 (Figure 4)"),
        "it falls up to about 10, with little gain beyond",
        format!("{small:.1}% at n = {least}, {knee:.1}% at 10 and {large:.1}% at {most}"),
        small - knee > 2.0 * (knee - large).abs(),
    );
}

/// Equation 2 has one rate for all. This is the one that gives the same mean time in demand.
fn mean_demand(population: &Population) -> Result<Demand, Error> {
    let rates = || population.members().iter().map(|member| member.utilization());
    let in_demand: f64 = rates().map(|rate| rate / (1.0 + rate)).sum();
    let idle: f64 = rates().map(|rate| 1.0 / (1.0 + rate)).sum();
    Demand::new(in_demand, idle).map_err(Error::input)
}
