//! Figures 2 and 3: what each organization gets for what it gives, and from how many neighbors.

use gridweave_sharing::Rules;
use gridweave_sharing::experiment::{Outcome, Standing};

use super::study::{FITTED_SPREAD, Runs, Study};
use crate::Error;
use crate::papers::Findings;
use crate::plot::{LineChart, Style};

pub(super) const PAPER_IMBALANCE: f64 = 16.0;
pub(super) const PAPER_CONTRIBUTING: f64 = 7.9;

/// Whether an imbalance, in percent, is the paper's to within two points.
pub(super) fn is_papers_imbalance(percent: f64) -> bool {
    (percent - PAPER_IMBALANCE).abs() <= 2.0
}

pub(super) fn report(
    study: &Study<'_>,
    paper: &Runs,
    findings: &mut Findings,
) -> Result<(), Error> {
    let imbalance = paper.percent(Outcome::imbalance);
    findings
        .claim(
            "Consumption differs little from contribution (Figure 2; to within 2 points)",
            format!("an imbalance of {PAPER_IMBALANCE}%"),
            format!("{imbalance:.1}%"),
            is_papers_imbalance(imbalance.mean),
        )
        .fitted(study.is_fitted.then(|| format!("the spread of the capacities, {FITTED_SPREAD}")));
    let [low, high] = [0, 1].map(|half| paper.percent(|outcome| consumed_by_half(outcome)[half]));
    findings.claim(
        "Those who contribute more consume more (Figure 2)",
        "consumption follows contribution",
        format!("the half that contributes more gets {high:.1}% of all that is lent"),
        high.low() > low.high(),
    );
    let contributing = paper.mean(Outcome::contributing_neighbors);
    findings.claim(
        "Most neighbors lend in return (Figure 3; to within 0.5)",
        format!("{PAPER_CONTRIBUTING} of 10"),
        format!("{contributing:.2} of 10"),
        (contributing.mean - PAPER_CONTRIBUTING).abs() <= 0.5,
    );
    let seed = study.seeds[0];
    findings.figure("figure-2", &figure_2(paper.first(), seed))?;
    findings.figure("figure-3", &figure_3(paper.first(), seed))
}

fn by_contribution(outcome: &Outcome) -> Vec<Standing> {
    let mut standings = outcome.standings().to_vec();
    standings.sort_by(|a, b| a.contributed.total_cmp(&b.contributed));
    standings
}

/// The shares of all consumption that go to the smaller and the larger contributors. The middle
/// one of an odd number is in neither half.
fn consumed_by_half(outcome: &Outcome) -> [f64; 2] {
    let standings = by_contribution(outcome);
    let consumed = |part: &[Standing]| part.iter().map(|standing| standing.consumed).sum::<f64>();
    let (half, all) = (standings.len() / 2, consumed(&standings).max(f64::MIN_POSITIVE));
    [&standings[..half], &standings[standings.len() - half..]].map(|part| consumed(part) / all)
}

fn ranked(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    (1..).map(f64::from).zip(values)
}

fn figure_2(outcome: &Outcome, seed: u64) -> LineChart {
    let standings = by_contribution(outcome);
    let title = format!("Figure 2: consumption and contribution (seed {seed})");
    LineChart::new(title, "organizations, by contribution", "capacity, averaged over time")
        .add(Style::Dots, "consumed", ranked(standings.iter().map(|standing| standing.consumed)))
        .series("contributed", ranked(standings.iter().map(|standing| standing.contributed)))
}

fn figure_3(outcome: &Outcome, seed: u64) -> LineChart {
    let mut counts: Vec<_> = outcome.standings().iter().map(|s| s.contributing_neighbors).collect();
    counts.sort_unstable();
    let title = format!("Figure 3: neighbors that lend in return (seed {seed})");
    LineChart::new(title, "organizations, by contributing neighbors", "contributing neighbors")
        .series("measured", ranked(counts.iter().map(|&count| count as f64)))
        .add(
            Style::Dashed,
            "the paper's mean",
            [1.0, counts.len() as f64].map(|x| (x, PAPER_CONTRIBUTING)),
        )
        .y_range(0.0, Rules::default().neighbors() as f64 + 0.5)
}
