//! The report of a comparison.

mod caveats;
mod chart_data;
pub(crate) mod conclusion;
mod csv;
pub(super) mod json;
mod page;
mod settings;
mod tables;
mod terminal;

use serde::Serialize;

use super::folder::{Files, PAGE};
use super::report::Report;
use crate::output::{Table, to_json};
use crate::ranking::results::Results;

pub(crate) const FILES: Files<Results> = &[
    ("results.json", |results, _| to_json(results)),
    ("results.csv", |results, _| Ok(results.table().to_csv())),
    (PAGE, |results, _| page::page(results)),
];

/// What `compare` and `merge` give.
#[derive(Debug)]
pub struct ComparisonReport {
    pub(crate) results: Results,
    /// Whether each site's verdict was asked for.
    pub(crate) by_site: bool,
}

impl Report for ComparisonReport {
    fn text(&self) -> String {
        self.results.text(self.by_site)
    }

    fn document(&self) -> impl Serialize {
        &self.results
    }

    fn table(&self) -> Option<Table> {
        Some(if self.by_site { self.results.table_of_sites() } else { self.results.table() })
    }

    fn printed_table(&self) -> Option<Table> {
        Some(match self.results.standings() {
            [only] if !self.results.design.each_trace => only.short_table(),
            _ => self.results.table_of_settings(),
        })
    }
}
