//! What every report gives, and the one place that turns it into a format.

use serde::Serialize;
use serde_json::Value;

use crate::Error;
use crate::output::{Cell, Table, printable_lines, to_json};
use crate::runs::FORMAT;

/// What a command found. A report is data: it prints nothing, and does not know which format is wanted.
pub trait Report {
    /// For people. It is empty if the command's notes say it all.
    fn text(&self) -> String;

    /// For scripts, and for Python.
    fn document(&self) -> impl Serialize;

    /// For spreadsheets, if it is a table.
    fn table(&self) -> Option<Table>;

    /// For papers, if it is a table.
    fn printed_table(&self) -> Option<Table> {
        self.table()
    }
}

/// How a report is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Table,
    /// For scripts
    Json,
    /// For spreadsheets, where the result is a table
    Csv,
    /// For papers, where the result is a table
    Latex,
}

impl Format {
    /// Whole lines, in which no name can command a terminal.
    pub(crate) fn render(self, report: &impl Report) -> Result<String, Error> {
        match self {
            Self::Table => Ok(lines(&report.text())),
            Self::Json => to_json(&report.document()),
            Self::Csv => report.table().map(|table| table.to_csv()).ok_or_else(|| no_table("csv")),
            Self::Latex => report
                .printed_table()
                .map(|table| table.to_latex())
                .ok_or_else(|| no_table("latex")),
        }
    }
}

fn lines(text: &str) -> String {
    let line_break = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    printable_lines(text) + line_break
}

pub(crate) fn no_table(format: &str) -> Error {
    Error::input(format!("the result is no table: leave out `--format {format}`"))
}

/// A report that is so small that all its forms are made at once.
#[derive(Debug)]
pub struct ShortReport {
    pub(crate) text: String,
    pub(crate) document: Value,
    pub(crate) table: Option<Table>,
}

impl ShortReport {
    /// A few fields, which are the keys of its document and the one row of its table.
    pub(crate) fn record(text: String, fields: &[(&str, Value)]) -> Self {
        let mut table = Table::new(fields.iter().map(|&(name, _)| name));
        table.push(fields.iter().map(|(_, value)| Cell::json(value)).collect());
        let document = [("format", FORMAT.into())].iter().chain(fields).cloned().collect();
        Self { text, document, table: Some(table) }
    }
}

impl Report for ShortReport {
    fn text(&self) -> String {
        self.text.clone()
    }

    fn document(&self) -> impl Serialize {
        &self.document
    }

    fn table(&self) -> Option<Table> {
        self.table.clone()
    }
}

/// A JSON document: the version of its layout, the keys of `head`, and those of `body`.
pub(crate) fn versioned(head: Value, body: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        head: Value,
        #[serde(flatten)]
        body: T,
    }
    Versioned { format: FORMAT, head, body }
}
