//! Figures 1 to 3, each once for isolated and once for crossed organizations.

use super::runs::Runs;
use super::scenarios::{Scenarios, Seven, TABLE_2};
use crate::Error;
use crate::papers::Findings;
use crate::plot::BarChart;
use crate::stats::Estimate;

/// A series' name and the plugins' metric behind it.
type Series = (&'static str, &'static str);

const RJC: Series = ("completed (RJC)", "rjc");
const CE: Series = ("efficiency (CE)", "ce");
const NETWORK: Series = ("sites known", "network_coverage");
const CFC: Series = ("critical friends", "cfc_coverage");
const MESSAGES: [Series; 3] =
    [("REQUEST", "requests"), ("ACCEPT", "accepts"), ("ASSIGN", "assigns")];

pub(super) fn draw(scenarios: &Scenarios, findings: &mut Findings) -> Result<(), Error> {
    for (grid, seven) in scenarios.grids() {
        let chart = |title: &str, unit: &str| {
            BarChart::new(format!("{title}, {grid} VOs"), unit, TABLE_2.map(|(name, ..)| name))
        };
        let completed = add(chart("Figure 1: jobs completed", "%"), seven, &[RJC], Runs::percent);
        let rest = chart("Figure 1: efficiency and coverage", "%");
        let rest = add(rest, seven, &[CE, NETWORK, CFC], Runs::percent);
        findings.panels(&format!("figure-1-{grid}"), &[&completed.y_range(0.0, 105.0), &rest])?;

        for (number, against, series) in
            [(2, "jobs completed", &[RJC][..]), (3, "the share of the grid known", &[NETWORK, CFC])]
        {
            let messages = chart(&format!("Figure {number}: messages"), "messages a job");
            let messages = add(messages, seven, &MESSAGES, Runs::per_job);
            let shares = chart(&format!("Figure {number}: {against}"), "%");
            let shares = add(shares, seven, series, Runs::percent);
            findings.panels(&format!("figure-{number}-{grid}"), &[&messages, &shares])?;
        }
    }
    Ok(())
}

fn add(
    chart: BarChart,
    seven: &Seven,
    series: &[Series],
    value: impl Fn(&Runs, &str) -> Estimate,
) -> BarChart {
    series.iter().fold(chart, |chart, &(name, metric)| {
        chart.series(name, seven.iter().map(|runs| value(runs, metric)))
    })
}
