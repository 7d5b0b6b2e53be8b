//! The seven scenarios of Table 2, on isolated and on crossed organizations.

use super::runs::{Runs, Study, papers_discovery};
use crate::Error;
use crate::output::{Cell, Table, row};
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
        let mut table = Table::new([
            "VOs",
            "scenario",
            "RJC %",
            "CE %",
            "network %",
            "CFC %",
            "REQUEST",
            "ACCEPT",
            "ASSIGN",
        ]);
        for (grid, seven) in self.grids() {
            for ((name, ..), runs) in TABLE_2.iter().zip(seven) {
                let share = |metric| Cell::estimate(runs.percent(metric), 1);
                let count = |metric| Cell::estimate(runs.per_job(metric), 2);
                table.push(row![
                    grid,
                    *name,
                    share("rjc"),
                    share("ce"),
                    share("network_coverage"),
                    share("cfc_coverage"),
                    count("requests"),
                    count("accepts"),
                    count("assigns"),
                ]);
            }
        }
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
