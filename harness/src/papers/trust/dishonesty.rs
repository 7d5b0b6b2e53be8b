//! Ours: trust put to the test. In the paper no site ever fails.

use gridweave_core::{Fault, SiteId, Time};
use rand::seq::SliceRandom;

use super::grid::{self, DAY, Grid, NODES};
use super::runs::{Runs, Study, default_discovery};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;
use crate::plot::BarChart;

const FAILURE_RATE: f64 = 0.8;

#[derive(Clone, Copy)]
struct Conduct {
    name: &'static str,
    turns_at_noon: bool,
    vouches: bool,
}

const CONDUCTS: [Conduct; 4] = [
    Conduct { name: "bad from the start", turns_at_noon: false, vouches: false },
    Conduct { name: "bad from midway", turns_at_noon: true, vouches: false },
    Conduct { name: "bad and vouching", turns_at_noon: false, vouches: true },
    Conduct { name: "bad from midway and vouching", turns_at_noon: true, vouches: true },
];

/// Each defense's name, and the decay of its trust with its half-life.
const DEFENSES: [(&str, Option<(&str, &str)>); 5] = [
    ("no trust", None),
    ("no decay", Some(("none", "6h"))),
    ("score 6h", Some(("score", "6h"))),
    ("evidence 6h", Some(("evidence", "6h"))),
    ("evidence 1h", Some(("evidence", "1h"))),
];

pub(super) fn run(study: &Study<'_>, findings: &mut Findings) -> Result<(), Error> {
    let cases: Vec<_> =
        CONDUCTS.iter().flat_map(|&conduct| DEFENSES.map(|(_, decay)| (conduct, decay))).collect();
    let runs = study.run("dishonest sites", &cases, |&(conduct, decay), grid| {
        let mut discovery = default_discovery();
        let bad = corrupt(grid, conduct);
        if conduct.vouches {
            discovery["colluders"] = bad.into_iter().map(grid::name).collect();
        }
        discovery["use_trust"] = decay.is_some().into();
        if let Some((decay, half_life)) = decay {
            discovery["decay"] = decay.into();
            discovery["half_life"] = half_life.into();
        }
        discovery
    })?;
    let rows: Vec<&[Runs]> = runs.chunks(DEFENSES.len()).collect();

    let mut table = Table::of(CONDUCTS.iter().zip(&rows)).column("sites", |(own, _)| own.name);
    let mut chart = BarChart::new(
        "Our experiment: a quarter of the sites are dishonest",
        "jobs completed, %",
        CONDUCTS.map(|conduct| conduct.name),
    );
    for (index, (name, _)) in DEFENSES.into_iter().enumerate() {
        table = table.column(name, |(_, row)| Cell::estimate(row[index].rjc(), 1));
        chart = chart.series(name, rows.iter().map(|row| row[index].rjc()));
    }
    let title = "Ours: RJC % when a quarter of the sites overstate and fail 80% of their jobs";
    findings.table(format!("{title}, by what decays and its half-life"), table.finish());
    findings.figure("dishonest", &chart.y_range(0.0, 105.0))?;

    for (conduct, row) in CONDUCTS.iter().zip(rows) {
        let [without, _, _, by_default, _] = row else { unreachable!("there are five defenses") };
        let with = by_default.rjc();
        findings.our_claim(
            format!("Trust completes 90% of the jobs when sites are {}", conduct.name),
            "not in the paper",
            format!("{with:.1}% with the default trust, {:.1}% without", without.rjc()),
            with.mean >= 90.0,
        );
    }
    Ok(())
}

/// Makes a quarter of the grid dishonest, and gives those sites.
fn corrupt(grid: &mut Grid, conduct: Conduct) -> Vec<SiteId> {
    let (bad, _) = grid.hosts.partial_shuffle(&mut grid.rng, NODES.div_ceil(4));
    for &site in bad.iter() {
        let mut fault = Fault::dishonest(site, true, FAILURE_RATE);
        if conduct.turns_at_noon {
            fault.at = Time::ZERO + DAY / 2;
        }
        grid.builder.fault(fault);
    }
    bad.to_vec()
}
