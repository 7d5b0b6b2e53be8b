//! Results for spreadsheets: `results.csv`, and a row for each site.

use std::collections::BTreeSet;

use gridweave_core::Role;
use serde_json::json;

use super::json::Line;
use crate::output::{Cell, Columns, Table};
use crate::ranking::results::Results;
use crate::ranking::row::Row;
use crate::runs::FORMAT;
use crate::scenario::measure::Measure;
use crate::stats::Estimate;

/// The measures whose columns stand before `difference`. Later ones follow `format`, so that no
/// column moves.
const EARLY_MEASURES: usize = 14;

type Lines<'l> = Columns<&'l Line<'l>>;

impl Results {
    /// The references and the ranking, with a column for each swept parameter and each measure.
    pub(crate) fn table(&self) -> Table {
        let (design, lines) = (&self.design, Vec::from_iter(self.lines()));
        let mut table =
            Table::of(&lines).column("rank", |line| line.rank).column("name", |line| line.name);
        for (index, role) in Role::MESSAGING.into_iter().enumerate() {
            table =
                table.column(role.name(), |line| &design.entries[line.row.entry].policies[index]);
        }
        table = table.column("load_factor", |line| exact(line.load_factor));
        for name in
            design.swept().into_iter().chain(design.swept_keys(0).keys().map(String::as_str))
        {
            table = table.column(name, |line| line.swept.get(name).map(Cell::json));
        }
        let (early, late) = Measure::ALL.split_at(EARLY_MEASURES);
        table = with_margin(with_measures(table, early), "difference", |line| line.difference)
            .column("versus_baseline", |line| line.versus_baseline)
            .column("share_of_pooling", |line| line.share_of_pooling.map(exact))
            .column("pareto", |line| line.row.pareto)
            .column("format", |_| FORMAT);
        table = with_measures(table, late)
            .column("front", |line| line.row.front)
            .column("same_jobs_wait_s", |line| exact(line.row.at_home(Measure::Wait).mean))
            .column("extra_jobs", |line| exact(line.row.extra.completed))
            .column_if(design.omniscient().is_some(), "share_of_omniscient", |line| {
                line.share_of_omniscient.map(exact)
            })
            .column_if(design.metric.is_some(), "reported", |line| {
                exact(line.row.mean(design.rank_by))
            });
        if design.periods > 0 {
            let change = |row: &Row| row.over_periods.as_ref()?.change;
            table = table
                .column("periods_won", |line| line.over_periods.map(|over| over.won))
                .column("periods_better", |line| line.over_periods.map(|over| over.better))
                .column("periods_change", |line| Some(exact(change(line.row)?.mean)))
                .column("periods_change_low", |line| Some(exact(change(line.row)?.interval?[0])))
                .column("periods_change_high", |line| Some(exact(change(line.row)?.interval?[1])));
        }
        let keys =
            BTreeSet::from_iter(design.entries.iter().flat_map(|entry| entry.of_queue.keys()));
        // A sweep of the same key has its column already.
        for key in keys.into_iter().filter(|&key| !design.swept_keys(0).contains_key(key)) {
            table = table.column(key, |line| design.entries[line.row.entry].of_queue.get(key));
        }
        table.finish()
    }

    /// A row for each site under each combination.
    pub(crate) fn table_of_sites(&self) -> Table {
        Table::of(
            self.rows().flat_map(|(at, row)| row.sites.iter().map(move |site| (at, row, site))),
        )
        .column("rank", |(_, row, _)| row.rank())
        .column("name", |(_, row, _)| row.name())
        .column("load_factor", |(at, ..)| exact(at.load_factor()))
        .column("site", |(.., site)| &site.name)
        .column("cores", |(.., site)| site.cores)
        .column("wait_alone_s", |(.., site)| site.wait_alone_s.map(exact))
        .column("wait_s", |(.., site)| site.wait_s.map(exact))
        .column("lent_core_s", |(.., site)| exact(site.lent_core_s))
        .column("borrowed_core_s", |(.., site)| exact(site.borrowed_core_s))
        .column("verdict", |(.., site)| Cell::json(&json!(site.verdict)))
        .column("swept", |(at, ..)| at.setting(false))
        .finish()
    }
}

fn exact(value: f64) -> Cell {
    Cell::number(value, "")
}

fn with_measures<'l>(table: Lines<'l>, measures: &[Measure]) -> Lines<'l> {
    measures.iter().fold(table, |table, &measure| {
        with_margin(table, measure.key(), |line| Some(line.row.estimate(measure)))
    })
}

fn with_margin<'l>(
    table: Lines<'l>,
    key: &str,
    of: impl Fn(&Line<'_>) -> Option<Estimate>,
) -> Lines<'l> {
    table
        .column(key, |line| Some(exact(of(line)?.mean)))
        .column(&format!("{key}_ci95"), |line| of(line)?.margin.map(exact))
}
