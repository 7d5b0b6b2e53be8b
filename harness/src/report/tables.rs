//! The ranking and the sites as tables for people, on a terminal and in the report.

use crate::output::{Cell, Table, row};
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::scenario::measure::Measure;

impl Standings {
    /// A line for each of [`rows`](Self::rows): the measure that ranks, then the `others`.
    pub(crate) fn table(&self, others: &[Measure]) -> Table {
        let is_shown = |&&measure: &&Measure| {
            measure != self.measure && self.rows().any(|row| row.mean(measure) != 0.0)
        };
        let others: Vec<_> =
            others.iter().filter(is_shown).map(|&m| (m, self.decimals(m))).collect();
        let versus = match self.baseline() {
            Some(baseline) if baseline.rank().is_none() => format!("vs {}", baseline.name()),
            _ => "vs baseline".into(),
        };
        let header = ["rank", "policies", self.measure.heading(), &versus].into_iter();
        let mut table =
            Table::new(header.chain(others.iter().map(|(m, _)| m.heading())).chain(["front"]));
        // A replay with one seed is exact, and is shown closely enough to check against a peer's.
        let decimals = if self.seeds == 1 { 2 } else { 0 }.max(self.decimals(self.measure));
        for row in self.rows() {
            let ranked = Cell::estimate(row.estimate(self.measure), decimals);
            let mut cells = row![rank(row), row.name(), ranked, self.versus(row)];
            cells.extend(others.iter().map(|&(m, decimals)| Cell::fixed(row.mean(m), decimals)));
            cells.push(if row.pareto { "*" } else { "" }.into());
            table.push(cells);
        }
        table
    }

    /// What the table's marks mean.
    pub(crate) fn legend(&self) -> String {
        let intervals = match self.seeds {
            1 => "One seed gives no intervals; --seeds N does.",
            _ => "± is a 95% interval, and = a tie.",
        };
        let baseline = self.baseline().filter(|baseline| baseline.rank().is_some());
        let baseline =
            baseline.map_or(String::new(), |row| format!(" The baseline is {}.", row.name()));
        format!("{intervals} * is the Pareto front of wait, cost, fairness and messages.{baseline}")
    }

    /// Enough for about three digits in the column's median.
    fn decimals(&self, measure: Measure) -> usize {
        let mut values: Vec<_> =
            self.rows().map(|row| row.mean(measure)).filter(|&v| v > 0.0).collect();
        values.sort_by(f64::total_cmp);
        match (measure, values.get(values.len() / 2)) {
            (Measure::Utilization, _) => 3,
            (Measure::Undone | Measure::DeadlineMisses, _) => usize::from(self.seeds > 1),
            (_, Some(..10.0)) => 2,
            (_, Some(..100.0)) => 1,
            _ => 0,
        }
    }

    fn versus(&self, row: &Row) -> Cell {
        let Some(difference) = self.difference(row) else { return Cell::empty() };
        let (shown, decimals, unit) = match self.relative_difference(row) {
            Some(share) => (share.scaled(100.0), usize::from(share.mean.abs() < 10.0), "%"),
            None => (difference, self.decimals(self.measure), ""),
        };
        let sign = if shown.mean > 0.0 { "+" } else { "" };
        let text = match difference.contains(0.0) {
            _ if self.baseline().is_some_and(|baseline| baseline.entry == row.entry) => "-".into(),
            true => "tie".into(),
            false => format!("{sign}{}{unit}", Cell::estimate(shown, decimals)),
        };
        Cell::number(difference.mean, text)
    }
}

fn rank(row: &Row) -> Cell {
    let mark = if row.tied { "=" } else { "" };
    row.rank().map_or_else(Cell::empty, |rank| Cell::number(rank as f64, format!("{mark}{rank}")))
}

impl Row {
    pub(super) fn site_table(&self) -> Table {
        let mut table = Table::new([
            "site",
            "cores",
            "wait alone",
            "wait federated",
            "lent core-h",
            "borrowed core-h",
            "verdict",
        ]);
        for site in &self.sites {
            table.push(row![
                &site.name,
                site.cores,
                site.wait_alone_s.map(Cell::duration),
                site.wait_s.map(Cell::duration),
                Cell::fixed(site.lent_core_s / 3600.0, 0),
                Cell::fixed(site.borrowed_core_s / 3600.0, 0),
                site.to_string(),
            ]);
        }
        table
    }
}
