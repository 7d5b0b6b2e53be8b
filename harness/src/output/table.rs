//! A table that prints as text, CSV, JSON or LaTeX.

use std::fmt;

use comfy_table::{CellAlignment, presets};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::text;
use crate::stats::Estimate;

/// Cells of mixed types, for [`Table::push`]: `row!["north", 128_u32, Cell::percent(0.7)]`.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::output::Cell::from($cell)),*] };
}
pub(crate) use row;

/// One value: rounded for people, and exact in CSV and JSON.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cell {
    exact: Value,
    shown: String,
    /// Whether it is the best of its row.
    is_best: bool,
}

impl Cell {
    fn new(exact: impl Into<Value>, shown: impl Into<String>) -> Self {
        Self { exact: exact.into(), shown: shown.into(), is_best: false }
    }

    /// The best of a row has a star before it, and is bold in LaTeX.
    pub(crate) fn best_if(self, is_best: bool) -> Self {
        Self { is_best, ..self }
    }

    /// No value.
    pub(crate) fn empty() -> Self {
        Self::new(Value::Null, "-")
    }

    /// A number in the caller's own spelling. One that is not finite is no value.
    pub(crate) fn number(value: f64, shown: impl Into<String>) -> Self {
        if value.is_finite() { Self::new(value, shown) } else { Self::empty() }
    }

    /// A number with so many decimals.
    pub(crate) fn fixed(value: f64, decimals: usize) -> Self {
        Self::number(value, text::fixed(value, decimals))
    }

    /// A fraction, shown as a percentage.
    pub(crate) fn percent(fraction: f64) -> Self {
        Self::number(fraction, format!("{}%", text::fixed(100.0 * fraction, 1)))
    }

    /// Seconds, shown in the unit that reads best.
    pub(crate) fn duration(seconds: f64) -> Self {
        Self::number(seconds, text::duration(seconds))
    }

    /// Core-seconds, as whole core-hours.
    pub(crate) fn core_hours(core_seconds: f64) -> Self {
        Self::fixed(core_seconds / 3600.0, 0)
    }

    /// A mean, shown with its confidence interval.
    pub(crate) fn estimate(estimate: Estimate, decimals: usize) -> Self {
        let mut shown = text::fixed(estimate.mean, decimals);
        if let Some(margin) = estimate.margin {
            shown = format!("{shown} ± {}", text::fixed(margin, decimals));
        }
        Self::number(estimate.mean, shown)
    }

    /// Any JSON value, as it is.
    pub(crate) fn json(value: &Value) -> Self {
        let shown = value.as_str().map_or_else(|| value.to_string(), String::from);
        Self::new(value.clone(), shown)
    }

    fn latex(&self) -> String {
        let text = text::latex_text(&self.shown);
        if self.is_best { format!(r"\textbf{{{text}}}") } else { text }
    }

    fn csv(&self) -> String {
        match &self.exact {
            Value::Null => String::new(),
            Value::String(value) => text::csv_text(value).into_owned(),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let star = if self.is_best { "*" } else { "" };
        formatter.pad(&format!("{star}{}", text::printable(&self.shown)))
    }
}

impl From<String> for Cell {
    fn from(value: String) -> Self {
        Self::new(value.clone(), value)
    }
}

impl From<&str> for Cell {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

impl From<&String> for Cell {
    fn from(value: &String) -> Self {
        value.clone().into()
    }
}

impl From<bool> for Cell {
    fn from(value: bool) -> Self {
        Self::new(value, if value { "yes" } else { "no" })
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::new(value, text::count(value))
    }
}

impl From<u32> for Cell {
    fn from(value: u32) -> Self {
        u64::from(value).into()
    }
}

impl From<usize> for Cell {
    fn from(value: usize) -> Self {
        (value as u64).into()
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::empty, Into::into)
    }
}

/// Rows under a header. It displays as aligned text, and serializes as one object a row.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Starts a table that has a row for each item.
    pub(crate) fn of<T: Copy>(items: impl IntoIterator<Item = T>) -> Columns<T> {
        let items = Vec::from_iter(items);
        Columns { table: Self { header: Vec::new(), rows: vec![Vec::new(); items.len()] }, items }
    }

    /// Adds a row. A short one is filled with empty cells.
    pub(crate) fn push(&mut self, mut row: Vec<Cell>) {
        assert!(row.len() <= self.header.len(), "a row is wider than {:?}", self.header);
        row.resize(self.header.len(), Cell::empty());
        self.rows.push(row);
    }

    fn has_numbers(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].exact.is_number())
    }

    /// A `tabular` that needs no package.
    pub(crate) fn to_latex(&self) -> String {
        let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
        let alignment = |column| if self.has_numbers(column) { 'r' } else { 'l' };
        let columns = String::from_iter((0..self.header.len()).map(alignment));
        let header = line(self.header.iter().map(|name| text::latex_text(name)).collect());
        let rows = String::from_iter(
            self.rows.iter().map(|row| line(row.iter().map(Cell::latex).collect())),
        );
        format!(
            "\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n{rows}\\hline\n\\end{{tabular}}\n"
        )
    }

    pub(crate) fn to_csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let header = self.header.iter().map(|name| text::csv_text(name).into_owned()).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::csv).collect::<Vec<_>>());
        for record in std::iter::once(header).chain(rows) {
            writer.write_record(record).expect("the rows are equally long");
        }
        let bytes = writer.into_inner().expect("memory takes every write");
        String::from_utf8(bytes).expect("every field is text")
    }
}

/// A table that is made column by column, so that each heading stands beside its value.
#[must_use]
pub(crate) struct Columns<T> {
    items: Vec<T>,
    table: Table,
}

impl<T: Copy> Columns<T> {
    pub(crate) fn column<C: Into<Cell>>(mut self, heading: &str, cell: impl Fn(T) -> C) -> Self {
        self.table.header.push(heading.into());
        for (row, &item) in self.table.rows.iter_mut().zip(&self.items) {
            row.push(cell(item).into());
        }
        self
    }

    pub(crate) fn column_if<C: Into<Cell>>(
        self,
        is_shown: bool,
        heading: &str,
        cell: impl Fn(T) -> C,
    ) -> Self {
        if is_shown { self.column(heading, cell) } else { self }
    }

    pub(crate) fn finish(self) -> Table {
        self.table
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(self.header.iter().map(|name| text::printable(name)));
        table.add_rows(&self.rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.has_numbers(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        formatter.write_str(&table.trim_fmt())
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows.iter().map(|cells| {
            let values = cells.iter().map(|cell| cell.exact.clone());
            Map::from_iter(self.header.iter().cloned().zip(values))
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Table {
        let mut table = Table::new(["site", "cores", "gain"]);
        table.push(row!["=north,1", 1280_u32, Cell::percent(-0.1234)]);
        table.push(row!["\u{1b}c", 8_u32]);
        table
    }

    #[test]
    fn text_aligns_numbers_to_the_right() {
        let lines =
            ["site      cores    gain", "=north,1  1,280  -12.3%", r"\u{1b}c       8       -"];
        assert_eq!(sample().to_string(), lines.join("\n"));
    }

    #[test]
    fn csv_keeps_exact_numbers_and_disarms_formulas() {
        assert_eq!(sample().to_csv(), "site,cores,gain\n\"'=north,1\",1280,-0.1234\n\\u{1b}c,8,\n");
    }

    #[test]
    fn json_has_an_object_for_each_row() {
        let json = serde_json::to_value(sample()).unwrap();
        assert_eq!(json[1], serde_json::json!({"site": "\u{1b}c", "cores": 8, "gain": null}));
    }
}
