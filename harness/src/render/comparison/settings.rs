//! The table that a paper prints: a row for each log or other setting, and a column for each combination.

use crate::output::{Cell, Table};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::runs::grid::design::{Design, spell};

impl Results {
    pub(super) fn sweeps_load(&self) -> bool {
        self.design.load_factors().len() > 1
    }

    /// The measure that ranks, with the winners of each setting marked. A run that failed leaves a gap.
    pub(super) fn table_of_settings(&self) -> Table {
        let design = &self.design;
        let others = |at: &Standings| {
            let mut keys = at.swept.clone();
            keys.shift_remove(Design::TRACE);
            keys.extend(self.sweeps_load().then(|| ("load".into(), at.load_factor().into())));
            spell(&keys)
        };
        let has_others = self.standings().iter().any(|at| !others(at).is_empty());
        let mut table = Table::of(self.standings())
            .column_if(design.each_trace, "log", |at| at.swept.get(Design::TRACE).map(Cell::json))
            .column_if(has_others, "setting", others);
        let first = if design.is_one_machine { design.combinations().start } else { 0 };
        for (index, entry) in design.entries.iter().enumerate().skip(first) {
            table = table.column(&entry.name(), |at| {
                let row = at.rows().find(|row| row.entry == index)?;
                Some(at.ranked_figure(row).best_if(row.rank() == Some(1)))
            });
        }
        table.finish()
    }

    /// What that table shows.
    pub(super) fn title_of_logs(&self) -> String {
        let measure = self.design.rank_by;
        let unit = if measure.is_in_seconds() { " in seconds" } else { "" };
        format!("The {}{unit} on each log, with * before those that rank first", measure.title())
    }
}
