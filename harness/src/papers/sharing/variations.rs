//! One thing changed at a time: the rules, free riders, and the spread of capacities.

use gridweave_sharing::experiment::{Outcome, Standing};
use gridweave_sharing::{Rules, Strategy};

use super::fairness::is_papers_imbalance;
use super::organizations::Organizations;
use super::study::{FITTED_SPREAD, Runs, Study};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;

/// A peer may owe a lender its capacity for this many mean durations of demand.
const CREDIT: f64 = 2.0;
/// The spread that is fitted to the paper's imbalance when the phases run back to back.
const BACK_TO_BACK_SPREAD: f64 = 0.1;
/// Uncapped views take quadratic time and memory, so they are tried up to this many organizations.
const MOST_UNCAPPED: usize = 5000;

pub(super) fn report(
    study: &Study<'_>,
    paper: &Runs,
    findings: &mut Findings,
) -> Result<(), Error> {
    let base = study.experiment;
    let mut table = Table::new(Runs::header("variation"));
    table.push(paper.cells("none"));
    let mut vary = |label: &str, experiment| {
        study.run(label, experiment).inspect(|runs| table.push(runs.cells(label)))
    };
    if study.count() <= MOST_UNCAPPED {
        vary("uncapped views", base.with_rules(Rules::default().with_uncapped_view()))?;
    }
    let back_to_back = vary("phases back to back", base.with_phases_back_to_back())?;
    vary("round-robin", base.with_strategy(Strategy::RoundRobin))?;
    vary("proportional", base.with_strategy(Strategy::Proportional))?;
    let limited = vary("credit limit", base.with_credit_limit(CREDIT).map_err(Error::failure)?)?;
    findings.table("Variations on n = 10, r = 1, an equal split and views of 100", table);

    claim_back_to_back(study, &back_to_back, findings)?;
    claim_free_riders(study, findings)?;
    let imbalance = limited.percent(Outcome::imbalance);
    let [with, without] = [&limited, paper].map(|runs| runs.percent(Outcome::utilization).mean);
    findings.our_claim(
        "A credit limit brings the imbalance under 5%",
        "not in the paper",
        format!("{imbalance:.1}%, while the utilization goes from {without:.1}% to {with:.1}%"),
        imbalance.mean < 5.0,
    );
    Ok(())
}

/// The spread is unknown, so each reading of the paper is judged at the spread that suits it.
fn claim_back_to_back(
    study: &Study<'_>,
    runs: &Runs,
    findings: &mut Findings,
) -> Result<(), Error> {
    let (mut judged, mut remark) = (runs.clone(), String::new());
    if let Organizations::Generated { count, utilization, spread } = study.organizations
        && study.is_fitted
    {
        let refitted = Organizations::Generated { count, utilization, spread: BACK_TO_BACK_SPREAD };
        let experiment = study.experiment.with_phases_back_to_back();
        judged =
            study.run_on("phases back to back", experiment, |seed| refitted.population(seed))?;
        remark = format!("; {:.1}% at a spread of {spread}", runs.percent(Outcome::imbalance));
    }
    let imbalance = judged.percent(Outcome::imbalance);
    let contributing = judged.mean(Outcome::contributing_neighbors);
    findings
        .claim(
            "The same comes of running the two phases one after another, as section 4.1 says",
            "an imbalance of 16%, and 7.9 contributing neighbors",
            format!("{imbalance:.1}% and {contributing:.2}{remark}"),
            is_papers_imbalance(imbalance.mean),
        )
        .fitted(
            study.is_fitted.then(|| format!("the spread of the capacities, {BACK_TO_BACK_SPREAD}")),
        );
    Ok(())
}

fn claim_free_riders(study: &Study<'_>, findings: &mut Findings) -> Result<(), Error> {
    let riders = study.count().div_ceil(10);
    if study.sample.clone().with_free_riders(riders).is_err() {
        findings.note("Free riders were not tried: the first tenth has all the capacity.");
        return Ok(());
    }
    let runs = study.run_on("free riders", study.experiment, |seed| {
        study.organizations.population(seed)?.with_free_riders(riders).map_err(Error::input)
    })?;
    let consumed = |part: &[Standing]| {
        part.iter().map(|standing| standing.consumed).sum::<f64>() / part.len() as f64
    };
    let share = runs.percent(|outcome| {
        let (riders, contributors) = outcome.standings().split_at(riders);
        consumed(riders) / consumed(contributors)
    });
    findings.claim(
        "Free riding does not pay (section 4.2.1; under a quarter)",
        "no figure",
        if share.mean.is_finite() {
            format!("if the first tenth lends nothing, each gets {share:.1}% of what another gets")
        } else {
            "if the first tenth lends nothing, the others borrow nothing".to_owned()
        },
        share.mean < 25.0,
    );
    Ok(())
}

/// Shows how far the result rests on the fitted spread. A user's organizations have their own.
pub(super) fn report_spreads(
    study: &Study<'_>,
    paper: &Runs,
    findings: &mut Findings,
) -> Result<(), Error> {
    let Organizations::Generated { count, spread: chosen, utilization } = study.organizations
    else {
        return Ok(());
    };
    let mut spreads = study.settings.pick(vec![0.0, 0.25, 0.5, 1.0, 2.0], vec![0.25, 1.0]);
    spreads.push(chosen);
    spreads.sort_by(f64::total_cmp);
    spreads.dedup();
    let mut table = Table::new(Runs::header("spread"));
    for spread in spreads {
        let runs = if spread == chosen {
            paper.clone()
        } else {
            let organizations = Organizations::Generated { count, spread, utilization };
            let population = |seed| organizations.population(seed);
            study.run_on(&format!("spread {spread}"), study.experiment, population)?
        };
        let remark = if spread == FITTED_SPREAD { " (the fit)" } else { "" };
        table.push(runs.cells(Cell::number(spread, format!("{spread}{remark}"))));
    }
    findings.table("Other spreads of the generated capacities", table);
    Ok(())
}
