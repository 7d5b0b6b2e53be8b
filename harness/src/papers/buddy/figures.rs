//! The paper's four experiments, Figures 4 to 7, and what it reads from them.

use gridweave_buddy::plugins::Experiment;

use super::runs::{Measure, Runner, Runs, buddies};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;
use crate::plot::LineChart;

const RATES: [f64; 11] = [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1, 0.12, 0.16];
const LENGTHS: [f64; 6] = [500.0, 1000.0, 1500.0, 2000.0, 2500.0, 3000.0];
/// The arrival rate of Figures 5 and 7.
const FIXED_RATE: f64 = 0.05;

const LOCAL: Measure = |run| run.local;
const FIRST: Measure = |run| run.first_buddy;
const SECOND: Measure = |run| run.second_buddy;
const REJECTED: Measure = |run| run.rejected;
const LINES: [(&str, Measure); 4] =
    [("local", LOCAL), ("first buddy", FIRST), ("second buddy", SECOND), ("rejected", REJECTED)];

/// What a figure varies.
#[derive(Clone, Copy)]
enum Axis {
    Rate,
    Length,
}

impl Axis {
    fn values(self) -> &'static [f64] {
        match self {
            Self::Rate => &RATES,
            Self::Length => &LENGTHS,
        }
    }

    /// Its name and its unit.
    fn label(self) -> (&'static str, &'static str) {
        match self {
            Self::Rate => ("arrival rate", "tasks a second at each computer"),
            Self::Length => ("task length", "million instructions"),
        }
    }

    fn experiment(self, runner: &Runner<'_>, value: f64) -> Experiment {
        match self {
            Self::Rate => runner.at_rate(value),
            Self::Length => {
                let mut experiment = runner.at_rate(FIXED_RATE);
                experiment.length = value as u16;
                experiment
            }
        }
    }
}

/// The runs at each value of an axis.
struct Figure(Vec<(f64, Runs)>);

impl Figure {
    /// Runs an experiment, and adds its table and its chart.
    fn add(
        runner: &Runner<'_>,
        findings: &mut Findings,
        number: u8,
        axis: Axis,
        deadline_factor: f64,
    ) -> Result<Self, Error> {
        let policies = buddies("paper")?;
        let case = |&value: &f64| {
            let mut experiment = axis.experiment(runner, value);
            experiment.deadline_factor = deadline_factor;
            (experiment, policies.clone())
        };
        let cases: Vec<_> = axis.values().iter().map(case).collect();
        let runs = runner.run(&format!("Figure {number}"), &cases)?;
        let points: Vec<_> = axis.values().iter().copied().zip(runs).collect();

        let (name, unit) = axis.label();
        let deadlines = if deadline_factor > 1.0 { ", double deadlines" } else { "" };
        let title = format!("Figure {number}: % of tasks by {name}{deadlines}");
        let mut table = Table::of(&points).column(name, |&(x, _)| Cell::number(x, x.to_string()));
        let mut chart = LineChart::new(&title, &format!("{name} ({unit})"), "% of tasks");
        for (line, measure) in LINES {
            table = table.column(line, |(_, runs)| Cell::estimate(runs.mean(measure), 1));
            chart = chart.series(line, points.iter().map(|(x, runs)| (*x, runs.mean(measure))));
        }
        findings.figure(&format!("figure-{number}"), &chart.y_range(0.0, 100.0))?;
        findings.table(title, table.finish());
        Ok(Self(points))
    }

    fn at(&self, value: f64) -> &Runs {
        &self.0.iter().find(|(x, _)| *x == value).expect("the value is on the axis").1
    }

    fn falls_throughout(&self, measure: Measure) -> bool {
        self.0
            .array_windows()
            .all(|[(_, one), (_, next)]| next.mean(measure).mean < one.mean(measure).mean)
    }

    /// The first value at which `measure` is within 5% of its peak, and that peak.
    fn saturation(&self, measure: Measure) -> (f64, f64) {
        let means = || self.0.iter().map(|(x, runs)| (*x, runs.mean(measure).mean));
        let peak = means().map(|(_, mean)| mean).fold(0.0, f64::max);
        (means().find(|&(_, mean)| mean >= 0.95 * peak).map_or(f64::NAN, |(x, _)| x), peak)
    }
}

pub(super) fn add(runner: &Runner<'_>, findings: &mut Findings) -> Result<(), Error> {
    let four = Figure::add(runner, findings, 4, Axis::Rate, 1.0)?;
    let five = Figure::add(runner, findings, 5, Axis::Length, 1.0)?;
    let six = Figure::add(runner, findings, 6, Axis::Rate, 2.0)?;
    let seven = Figure::add(runner, findings, 7, Axis::Length, 2.0)?;
    claim_rates(&four, findings);
    claim_lengths(&five, findings);
    claim_fading("Figure 6, at rate 0.04", &four, &six, 0.04, findings);
    claim_fading("Figure 7, at length 1,500", &five, &seven, 1500.0, findings);
    Ok(())
}

fn claim_rates(four: &Figure, findings: &mut Findings) {
    let share = |rate, measure| four.at(rate).mean(measure).mean;
    findings.claim(
        "The local share falls as the arrival rate rises",
        "Figure 4",
        format!("{:.1}% at rate 0.01, {:.1}% at 0.16", share(0.01, LOCAL), share(0.16, LOCAL)),
        four.falls_throughout(LOCAL),
    );
    for (buddy, measure, paper) in [("first", FIRST, 0.04), ("second", SECOND, 0.08)] {
        let (rate, peak) = four.saturation(measure);
        findings
            .claim(
                format!("The {buddy} buddy's share stops rising near rate {paper}"),
                format!("about {paper}"),
                format!("within 5% of its peak of {peak:.1}% from rate {rate}"),
                (rate - paper).abs() <= 0.26 * paper,
            )
            .fitted(Some("the computers' speeds and availability, and the unit of the rates"));
    }
    let slope = |from, to| (share(to, REJECTED) - share(from, REJECTED)) / (to - from) / 100.0;
    let (before, after) = (slope(0.04, 0.08), slope(0.08, 0.12));
    findings.claim(
        "Rejections rise faster beyond rate 0.08",
        "Figure 4",
        format!("{before:.1} points per 0.01 of rate from 0.04 to 0.08, then {after:.1} to 0.12"),
        after > before,
    );
}

fn claim_lengths(five: &Figure, findings: &mut Findings) {
    let at_buddies: Measure = |run| run.first_buddy + run.second_buddy;
    let (short, long) = (five.at(500.0), five.at(3000.0));
    let change =
        |measure| format!("{:.1}% to {:.1}%", short.mean(measure).mean, long.mean(measure).mean);
    findings.claim(
        "Longer tasks move from the local computer to its buddies",
        "Figure 5",
        format!(
            "from length 500 to 3,000: local {}, buddies {}",
            change(LOCAL),
            change(at_buddies)
        ),
        five.falls_throughout(LOCAL) && short.is_below(long, at_buddies),
    );
}

fn claim_fading(place: &str, single: &Figure, double: &Figure, at: f64, findings: &mut Findings) {
    let (before, after) = (single.at(at), double.at(at));
    let mut measured =
        format!("{:.1}% of tasks, from {:.1}%", after.mean(SECOND), before.mean(SECOND));
    let overtakes = |(x, runs): &&(f64, Runs)| single.at(*x).is_below(runs, SECOND);
    if let Some((x, _)) = double.0.iter().find(overtakes) {
        measured += &format!("; but at {x} it takes more than before");
    }
    findings.claim(
        format!("The second buddy matters less at double deadlines ({place})"),
        "a lower significance",
        measured,
        after.is_below(before, SECOND),
    );
}
