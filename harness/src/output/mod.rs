//! Writing results. Users' text stays text on a terminal, in a spreadsheet and in a page.

mod file;
mod table;
mod text;

use std::fmt::Display;
use std::io::{self, Write};

pub(crate) use file::{OutputFile, create_folder};
pub(crate) use table::{Cell, Table, row};
pub(crate) use text::{count, csv_text, duration, printable, printable_json};

use crate::Error;

/// How a result is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Table,
    /// For scripts
    Json,
    /// For spreadsheets, where the result is a table
    Csv,
}

/// Prints lines for people to standard output, ending with one line break.
pub(crate) fn print(lines: impl Display) -> Result<(), Error> {
    let lines = text::printable_lines(&lines.to_string());
    print_raw(&format!("{}\n", lines.strip_suffix('\n').unwrap_or(&lines)))
}

/// Prints text that is already safe. A reader that has gone, such as `head`, is no error.
pub(crate) fn print_raw(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Indented JSON with a final line break.
pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String, Error> {
    let json = serde_json::to_string_pretty(value).map_err(Error::failure)?;
    Ok(text::printable_json(json) + "\n")
}

/// Prints indented JSON to standard output.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print_raw(&to_json(value)?)
}

/// Tells the user something on standard error.
pub(crate) fn note(lines: impl Display) {
    // If standard error is closed, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", text::printable_lines(&lines.to_string()));
}

/// Warns the user on standard error.
pub(crate) fn warn(lines: impl Display) {
    note(format_args!("warning: {lines}"));
}
