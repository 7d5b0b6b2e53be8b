//! Results for spreadsheets: `results.csv`, and a row for each site.

use serde_json::json;

use super::json::Line;
use crate::output::{Cell, Table, row};
use crate::ranking::results::Results;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;

impl Results {
    /// The references and the ranking, with a column for each swept parameter and each measure.
    pub(crate) fn to_csv(&self) -> String {
        let swept = self.design.swept();
        let mut header: Vec<String> =
            ["rank", "name", "scheduler", "discovery", "mutex", "load_factor"]
                .into_iter()
                .chain(swept.iter().copied())
                .map(String::from)
                .collect();
        for key in Measure::ALL.map(Measure::key).into_iter().chain(["difference"]) {
            header.extend([key.to_owned(), format!("{key}_ci95")]);
        }
        header
            .extend(["versus_baseline", "share_of_pooling", "pareto", "format"].map(String::from));
        let mut table = Table::new(header);
        for (standings, row) in self.rows() {
            let (line, entry) = (Line::new(self, standings, row), &self.design.entries[row.entry]);
            let mut cells = row![line.rank, line.name];
            cells.extend(entry.policies.iter().map(Cell::from));
            cells.push(exact(line.load_factor));
            cells.extend(
                swept.iter().map(|&name| Cell::from(entry.swept.get(name).map(Cell::json))),
            );
            let estimates = Measure::ALL.map(|m| Some(row.estimate(m)));
            for estimate in estimates.into_iter().chain([line.difference]) {
                let (mean, margin) = (estimate.map(|e| e.mean), estimate.and_then(|e| e.margin));
                cells.extend(row![mean.map(exact), margin.map(exact)]);
            }
            let share = line.share_of_pooling.map(exact);
            cells.extend(row![line.versus_baseline, share, line.pareto, FORMAT]);
            table.push(cells);
        }
        table.to_csv()
    }

    /// A row for each site under each combination.
    pub(crate) fn sites_to_csv(&self) -> String {
        let mut table = Table::new([
            "rank",
            "name",
            "load_factor",
            "site",
            "cores",
            "wait_alone_s",
            "wait_s",
            "lent_core_s",
            "borrowed_core_s",
            "verdict",
        ]);
        for (standings, row) in self.rows() {
            for site in &row.sites {
                table.push(row![
                    row.rank(),
                    row.name(),
                    exact(standings.load_factor()),
                    &site.name,
                    site.cores,
                    site.wait_alone_s.map(exact),
                    site.wait_s.map(exact),
                    exact(site.lent_core_s),
                    exact(site.borrowed_core_s),
                    Cell::json(&json!(site.verdict)),
                ]);
            }
        }
        table.to_csv()
    }
}

fn exact(value: f64) -> Cell {
    Cell::number(value, "")
}
