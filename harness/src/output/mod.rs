//! Tables, numbers and files. Users' text stays text on a terminal, in a spreadsheet and in a page.

mod file;
mod stream;
mod table;
mod text;

pub(crate) use file::{OutputFile, create_folder};
pub(crate) use table::{Cell, Columns, Table, row};
pub(crate) use text::{
    count, csv_text, duration, in_a_row, percent, plural, printable, printable_json,
    printable_lines,
};

use crate::Error;

/// Indented JSON with a final line break.
pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String, Error> {
    let json = serde_json::to_string_pretty(value).map_err(Error::failure)?;
    Ok(text::printable_json(json) + "\n")
}
