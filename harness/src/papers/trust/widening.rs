//! Ours: a search that widens only when nobody accepts, against the paper's best broadcast.

use super::runs::{Runs, Study, default_discovery, papers_discovery};
use super::scenarios::Scenarios;
use crate::Error;
use crate::output::{Cell, Table, row};
use crate::papers::Findings;

pub(super) fn run(
    study: &Study<'_>,
    scenarios: &Scenarios,
    findings: &mut Findings,
) -> Result<(), Error> {
    let mut broadcast = papers_discovery("crossed", "restrict", "none");
    broadcast["max_hops"] = 3.into();
    let runs = study.run("widening", &[broadcast, default_discovery()], |case, _| case.clone())?;
    let [.., m_r, _] = &scenarios.crossed;
    let rows: [(&str, &Runs); 3] = [
        ("M-R", m_r),
        ("widening, every neighbor asked", &runs[0]),
        ("widening, default fanouts", &runs[1]),
    ];
    let mut table = Table::new(["search", "RJC %", "REQUESTs a job", "all messages a job"]);
    for (name, runs) in rows {
        let [requests, messages] = [runs.per_job("requests"), runs.messages_per_job()];
        let cells = [runs.rjc(), requests, messages].map(|value| Cell::estimate(value, 2));
        table.push([row![name], cells.into()].concat());
    }
    findings.table("Ours: Restrict growth and a search of up to three hops, crossed VOs", table);

    let lead = runs[0].lead_over(m_r);
    let share = runs[0].total("requests").mean / m_r.total("requests").mean;
    findings.our_claim(
        "The widening search completes as many jobs as M-R with a fifth of the REQUESTs",
        "not in the paper",
        format!("{lead:+.2} points, with {:.1}% of the REQUESTs", 100.0 * share),
        lead.mean >= 0.0 && share <= 0.2,
    );
    Ok(())
}
