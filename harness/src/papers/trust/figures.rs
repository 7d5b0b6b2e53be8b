//! Figures 1 to 3, each once for isolated and once for crossed organizations.

use super::Findings;
use super::runs::Runs;
use super::scenarios::{Scenarios, Seven, TABLE_2};
use crate::Error;
use crate::plot::BarChart;
use crate::stats::Estimate;

/// A series' name and the plugins' metric behind it.
type Series = (&'static str, &'static str);

const RJC: Series = ("RJC", "rjc");
const CE: Series = ("CE", "ce");
const NETWORK: Series = ("network coverage", "network_coverage");
const CFC: Series = ("CFC coverage", "cfc_coverage");
const MESSAGES: [Series; 3] =
    [("REQUEST", "requests"), ("ACCEPT", "accepts"), ("ASSIGN", "assigns")];

pub(super) fn draw(scenarios: &Scenarios, findings: &mut Findings) -> Result<(), Error> {
    for (grid, seven) in scenarios.grids() {
        let chart = |title: &str, unit: &str| {
            BarChart::new(format!("{title}, {grid} VOs"), unit, TABLE_2.map(|(name, ..)| name))
        };
        let first = chart("Figure 1: completion, efficiency and coverage", "%");
        let first = add(first, seven, &[RJC, CE, NETWORK, CFC], Runs::percent);
        findings.figure(&format!("figure-1-{grid}"), &first.y_range(0.0, 105.0))?;

        // Messages are scaled to share the axis of the percentages.
        let most = seven.iter().map(|runs| runs.per_job("requests").mean).fold(0.0, f64::max);
        let unit = format!("% (for messages, 100 is {most:.1} a job)");
        let scaled = |runs: &Runs, metric: &str| runs.per_job(metric).scaled(100.0 / most);
        for (number, against, series) in
            [(2, "completion", &[RJC][..]), (3, "coverage", &[NETWORK, CFC])]
        {
            let messages = chart(&format!("Figure {number}: messages and {against}"), &unit);
            let both = add(add(messages, seven, &MESSAGES, scaled), seven, series, Runs::percent);
            findings.figure(&format!("figure-{number}-{grid}"), &both)?;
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
