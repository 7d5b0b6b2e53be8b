//! Results for spreadsheets: `results.csv`, and a row for each site.

use serde_json::json;

use super::json::Line;
use crate::output::{Cell, Table, row};
use crate::ranking::results::Results;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The measures whose columns stand before `difference`. Later ones follow `format`, so that no
/// column moves.
const EARLY_MEASURES: usize = 14;

impl Results {
    /// The references and the ranking, with a column for each swept parameter and each measure.
    pub(crate) fn table(&self) -> Table {
        let mut swept = self.design.swept();
        swept.extend(
            self.standings().iter().take(1).flat_map(|at| at.swept.keys()).map(String::as_str),
        );
        let (early, late) = Measure::ALL.split_at(EARLY_MEASURES);
        let mut header: Vec<String> =
            ["rank", "name", "scheduler", "discovery", "mutex", "load_factor"]
                .into_iter()
                .chain(swept.iter().copied())
                .map(String::from)
                .collect();
        for key in early.iter().map(|measure| measure.key()).chain(["difference"]) {
            header.extend([key.to_owned(), format!("{key}_ci95")]);
        }
        header
            .extend(["versus_baseline", "share_of_pooling", "pareto", "format"].map(String::from));
        for key in late.iter().map(|measure| measure.key()) {
            header.extend([key.to_owned(), format!("{key}_ci95")]);
        }
        header.extend(["front", "same_jobs_wait_s", "extra_jobs"].map(String::from));
        header.extend(self.design.metric.as_ref().map(|_| "reported".to_owned()));
        if self.design.periods > 0 {
            let keys = ["won", "better", "change", "change_low", "change_high"];
            header.extend(keys.map(|key| format!("periods_{key}")));
        }
        let mut table = Table::new(header);
        for (standings, row) in self.rows() {
            let (line, entry) = (Line::new(self, standings, row), &self.design.entries[row.entry]);
            let mut cells = row![line.rank, line.name];
            cells.extend(entry.policies.iter().map(Cell::from));
            cells.push(exact(line.load_factor));
            cells
                .extend(swept.iter().map(|&name| Cell::from(line.swept.get(name).map(Cell::json))));
            cells.extend(early.iter().flat_map(|&m| with_margin(Some(row.estimate(m)))));
            cells.extend(with_margin(line.difference));
            let share = line.share_of_pooling.map(exact);
            cells.extend(row![line.versus_baseline, share, line.pareto, FORMAT]);
            cells.extend(late.iter().flat_map(|&m| with_margin(Some(row.estimate(m)))));
            cells.extend(row![
                row.front,
                exact(row.at_home(Measure::Wait).mean),
                exact(row.extra.completed)
            ]);
            cells.extend(self.design.metric.as_ref().map(|_| exact(row.mean(standings.measure))));
            if let Some(over) = &row.over_periods {
                cells.extend(row![over.won, over.better, over.change.map(|c| exact(c.mean))]);
                let interval = over.change.and_then(|change| change.interval);
                cells.extend([0, 1].map(|end| Cell::from(interval.map(|ends| exact(ends[end])))));
            }
            table.push(cells);
        }
        table
    }

    /// A row for each site under each combination.
    pub(crate) fn table_of_sites(&self) -> Table {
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
            "swept",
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
                    standings.setting(false),
                ]);
            }
        }
        table
    }
}

fn exact(value: f64) -> Cell {
    Cell::number(value, "")
}

fn with_margin(estimate: Option<Estimate>) -> Vec<Cell> {
    row![estimate.map(|e| exact(e.mean)), estimate.and_then(|e| e.margin).map(exact)]
}
