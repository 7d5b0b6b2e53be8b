//! The seven scenarios of Table 2, on isolated and on crossed organizations.

use super::runs::{Runs, Study, papers_discovery};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::Findings;

/// Each scenario's name, growth rule and dispatch rule.
pub(super) const TABLE_2: [(&str, &str, &str); 7] = [
    ("NONE", "none", "none"),
    ("R-D", "restrict", "restrict"),
    ("R-T", "restrict", "tolerant"),
    ("O-R", "optimized", "restrict"),
    ("O-T", "optimized", "tolerant"),
    ("M-R", "massive", "restrict"),
    ("M-T", "massive", "tolerant"),
];

/// The runs of one kind of grid, in the order of Table 2.
pub(super) type Seven = [Runs; 7];

pub(super) struct Scenarios {
    pub(super) isolated: Seven,
    pub(super) crossed: Seven,
}

impl Scenarios {
    pub(super) fn run(study: &Study<'_>) -> Result<Self, Error> {
        let seven = |organizations| {
            let runs = study.run(organizations, &TABLE_2, |(_, growth, dispatch), _| {
                papers_discovery(organizations, growth, dispatch)
            })?;
            Seven::try_from(runs).map_err(|_| Error::failure("a scenario was not run"))
        };
        Ok(Self { isolated: seven("isolated")?, crossed: seven("crossed")? })
    }

    pub(super) fn grids(&self) -> [(&'static str, &Seven); 2] {
        [("isolated", &self.isolated), ("crossed", &self.crossed)]
    }

    pub(super) fn tabulate(&self, study: &Study<'_>, findings: &mut Findings) {
        let rows = self.grids().into_iter().flat_map(|(grid, seven)| {
            TABLE_2.iter().zip(seven).map(move |(scenario, runs)| (grid, scenario.0, runs))
        });
        let table = Table::of(rows)
            .column("VOs", |(grid, ..)| grid)
            .column("scenario", |(_, name, _)| name)
            .column("RJC %", |(.., runs)| Cell::estimate(runs.rjc(), 1))
            .column("CE %", |(.., runs)| Cell::estimate(runs.percent("ce"), 1))
            .column("network %", |(.., runs)| Cell::estimate(runs.percent("network_coverage"), 1))
            .column("CFC %", |(.., runs)| Cell::estimate(runs.percent("cfc_coverage"), 1))
            .column("REQUEST", |(.., runs)| Cell::estimate(runs.per_job("requests"), 2))
            .column("ACCEPT", |(.., runs)| Cell::estimate(runs.per_job("accepts"), 2))
            .column("ASSIGN", |(.., runs)| Cell::estimate(runs.per_job("assigns"), 2))
            .finish();
        let (jobs, seeds) = (5 * study.jobs_per_node, study.seeds.len());
        let title = format!(
            "The 14 scenarios: {jobs} jobs, {seeds} seeds, 95% intervals. Messages are per job"
        );
        findings.table(title, table);
        findings.note(
            "The paper does not describe its information system. Here it tells each node of three \
             others, drawn from the whole grid, which is a fit to the paper's 33%. No job runs at \
             its own node.",
        );
    }
}
