//! CSV as spreadsheets and people write it.
//!
//! Lines are split here and not by the `csv` crate, which takes `a, "b,c"` for three cells and lets
//! one stray quote swallow the rest of a file without a word.

use std::fmt::Display;
use std::time::Duration;

use super::{Fault, Moment, Notation, Text, decode, quoted, trim};
use crate::Error;

const DELIMITERS: [char; 5] = [',', ';', '\t', '|', ' '];
/// How far down the header may be.
const MAX_TITLE_LINES: usize = 200;
/// How many lines one quoted cell may span.
const MAX_CELL_LINES: u64 = 50;

/// A column that a reader wants, named in lower case. Case, spaces and punctuation in a header do not matter.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Column {
    name: &'static str,
    aliases: &'static [&'static str],
    required: bool,
}

impl Column {
    pub(crate) const fn required(name: &'static str) -> Self {
        Self { name, aliases: &[], required: true }
    }

    pub(crate) const fn optional(name: &'static str) -> Self {
        Self { name, aliases: &[], required: false }
    }

    /// Other names that serve where the file lacks the first.
    pub(crate) const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    fn find(&self, keys: &[String]) -> Option<usize> {
        self.names().find_map(|name| {
            let letters = name.bytes().filter(u8::is_ascii_alphanumeric);
            let is_name = |key: &String| key.bytes().eq(letters.clone());
            keys.iter().position(|key| key.len() <= name.len() && is_name(key))
        })
    }
}

/// A header cell in lower case, without spaces, punctuation or a unit in brackets.
pub(crate) fn header_key(cell: &str) -> String {
    let name = cell.split(['(', '[']).next().unwrap_or(cell);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Where the wanted columns are.
struct Header {
    /// How many lines of the file it and its title take.
    lines: usize,
    delimiter: char,
    cells: Vec<String>,
    positions: Vec<Option<usize>>,
}

impl Header {
    fn new(lines: usize, delimiter: char, cells: Vec<String>, columns: &[Column]) -> Self {
        let keys: Vec<_> = cells.iter().map(|cell| header_key(cell)).collect();
        let positions = columns.iter().map(|column| column.find(&keys)).collect();
        Self { lines, delimiter, cells, positions }
    }

    /// The first of the lines that name the most columns, required ones before others.
    fn find(sample: &str, columns: &[Column]) -> Option<Self> {
        let lines = sample.lines().take(MAX_TITLE_LINES).enumerate();
        let candidates = lines.flat_map(|(index, line)| {
            DELIMITERS.into_iter().filter_map(move |delimiter| {
                let mut cells = Vec::new();
                split_quoted(line, delimiter, &mut cells)?;
                // Words of a sentence may be column names too, so spaces must part nothing else.
                let header = Self::new(index + 1, delimiter, cells, columns);
                let named = header.positions.iter().flatten().count();
                (named > 0 && (delimiter != ' ' || 2 * named > header.cells.len()))
                    .then_some(header)
            })
        });
        candidates.min_by_key(|header| {
            let absent = header.positions.iter().filter(|position| position.is_none()).count();
            (header.missing(columns).len(), header.delimiter == ' ', absent)
        })
    }

    fn missing(&self, columns: &[Column]) -> Vec<String> {
        let absent =
            columns.iter().zip(&self.positions).filter(|(c, at)| c.required && at.is_none());
        absent.map(|(column, _)| quoted(column.name)).collect()
    }
}

/// The rows below a header. Columns are addressed by their index in the reader's own list.
pub(crate) struct Table {
    text: Text,
    columns: Vec<Column>,
    header: Header,
    /// The seconds in one unit of each column, or the unit that is none of time.
    units: Vec<Result<f64, String>>,
    notation: Notation,
    record: String,
    cells: Vec<String>,
    rows_read: u64,
}

impl Table {
    /// Finds the header in `text`.
    pub(crate) fn new(text: Text, columns: &[Column]) -> Result<Self, Error> {
        match Header::find(&decode(text.ahead()), columns) {
            Some(header) => Self::below(text, columns, header),
            None => Err(text.error(format!("no header row: {}", needed(columns)))),
        }
    }

    /// Reads a file that has no header, as if it had `names`.
    pub(crate) fn headless(
        text: Text,
        columns: &[Column],
        names: &[String],
    ) -> Result<Self, Error> {
        let sample = decode(text.ahead());
        let fitting = |&delimiter: &char| {
            let fits =
                |line: &&str| split_quoted(line, delimiter, &mut Vec::new()) == Some(names.len());
            std::cmp::Reverse(sample.lines().take(MAX_TITLE_LINES).filter(fits).count())
        };
        let delimiter = DELIMITERS.into_iter().min_by_key(fitting).unwrap_or(',');
        Self::below(text, columns, Header::new(0, delimiter, names.to_vec(), columns))
    }

    /// How many required columns the likeliest header in `sample` has.
    pub(crate) fn required_in(sample: &str, columns: &[Column]) -> usize {
        let required = columns.iter().filter(|column| column.required).count();
        Header::find(sample, columns).map_or(0, |header| required - header.missing(columns).len())
    }

    fn below(mut text: Text, columns: &[Column], header: Header) -> Result<Self, Error> {
        let line = header.lines.max(1) as u64;
        let missing = header.missing(columns);
        if !missing.is_empty() {
            let cause = format!("no column {}: {}", missing.join(" or "), needed(columns));
            return Err(text.error_at(line, cause));
        }
        for cell in header.positions.iter().flatten().map(|&at| &header.cells[at]) {
            if header.cells.iter().filter(|other| header_key(other) == header_key(cell)).count() > 1
            {
                return Err(text.error_at(line, format!("two columns are named {}", quoted(cell))));
            }
        }
        text.skip_lines(header.lines)?;
        let unit = |at: &Option<usize>| {
            let bracketed = at.and_then(|at| header.cells[at].split_once(['(', '[']));
            bracketed.map_or(Ok(1.0), |(_, unit)| seconds_in(unit).ok_or(unit.to_owned()))
        };
        Ok(Self {
            units: header.positions.iter().map(unit).collect(),
            notation: Notation::new(text.ahead(), header.delimiter),
            columns: columns.to_vec(),
            record: String::new(),
            cells: Vec::new(),
            rows_read: 0,
            text,
            header,
        })
    }

    /// How values are read.
    pub(crate) fn notation_mut(&mut self) -> &mut Notation {
        &mut self.notation
    }

    /// The header's unused cells that look like the name of an absent column, each with that name.
    pub(crate) fn near_misses(&self) -> Vec<(String, &'static str)> {
        let Header { cells, positions, .. } = &self.header;
        let absent = || self.columns.iter().zip(positions).filter(|(_, at)| at.is_none());
        let unused = cells.iter().enumerate().filter(|(at, _)| !positions.contains(&Some(*at)));
        let miss = |(_, cell): (usize, &String)| {
            let is_near =
                |name: &&str| strsim::jaro_winkler(&header_key(cell), &header_key(name)) > 0.85;
            let meant = absent().find_map(|(column, _)| column.names().find(is_near))?;
            Some((cell.clone(), meant))
        };
        unused.filter_map(miss).collect()
    }

    /// The next row. Blank rows, comments, rules, a row of units and repeated headers are none.
    pub(crate) fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        while let Some((line, count)) = self.next_record()? {
            let cells = &self.cells[..count];
            let is_rule = |cell: &String| cell.chars().all(|c| matches!(c, '-' | '=' | ':'));
            let is_remark = self.record.starts_with("# ") || self.record.starts_with("```");
            if is_remark || cells.iter().all(is_rule) || cells == self.header.cells {
                continue;
            }
            self.rows_read += 1;
            if self.rows_read > 1 || !self.take_units(count) {
                return Ok(Some(Row { table: self, line, count }));
            }
        }
        Ok(None)
    }

    /// Splits the next line, and more while a quote is open. Returns its number and its cell count.
    fn next_record(&mut self) -> Result<Option<(u64, usize)>, Error> {
        self.record.clear();
        let mut first = None;
        while let Some(line) = self.text.next_line()? {
            let start = *first.get_or_insert(line.number);
            self.record.push_str(&decode(line.bytes));
            if let Some(count) = split_quoted(&self.record, self.header.delimiter, &mut self.cells)
            {
                return Ok(Some((start, count)));
            }
            if line.number - start >= MAX_CELL_LINES {
                break;
            }
            self.record.push('\n');
        }
        first.map_or(Ok(None), |line| {
            Err(self.text.error_at(line, "a quote opens here and never closes"))
        })
    }

    /// Takes the units from the row just read, if units are all that it holds.
    fn take_units(&mut self, count: usize) -> bool {
        let cells = &self.cells[..count];
        let is_units = !cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
            && cells.iter().skip(1).any(|cell| !cell.is_empty() && seconds_in(cell).is_some());
        if is_units {
            for (unit, at) in self.units.iter_mut().zip(&self.header.positions) {
                if let Some(cell) = at.and_then(|at| cells.get(at)).filter(|cell| !cell.is_empty())
                {
                    *unit = seconds_in(cell).ok_or_else(|| cell.clone());
                }
            }
        }
        is_units
    }
}

/// One row of a [`Table`]. A value is `None` if its cell is empty or its column is absent.
pub(crate) struct Row<'a> {
    table: &'a Table,
    line: u64,
    count: usize,
}

impl<'a> Row<'a> {
    /// The line on which the row starts.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// The cell at the left, whichever column it is in.
    pub(crate) fn first_cell(&self) -> &'a str {
        &self.table.cells[0]
    }

    /// An error about this row.
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        self.table.text.error_at(self.line, cause)
    }

    /// Fails if the row has values beyond the header's, for then they may all be shifted.
    pub(crate) fn check_width(&self) -> Result<(), Fault> {
        let (found, width) = (self.count, self.table.header.cells.len());
        if self.table.cells[..found].iter().skip(width).all(String::is_empty) {
            return Ok(());
        }
        let delimiter = quoted(&self.table.header.delimiter.to_string());
        Err(Fault::Bad(format!(
            "{found} values for {width} columns: put quotes around any that holds {delimiter}"
        )))
    }

    pub(crate) fn text(&self, column: usize) -> Option<&'a str> {
        let cell = self.table.cells[..self.count].get(self.table.header.positions[column]?)?;
        // An apostrophe before a formula is how a writer keeps a spreadsheet from running it.
        let guarded = |rest: &&str| rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@']);
        Some(cell.strip_prefix('\'').filter(guarded).unwrap_or(cell))
            .filter(|cell| !cell.is_empty())
    }

    pub(crate) fn number(&self, column: usize) -> Result<Option<f64>, Fault> {
        self.value(column, Notation::number)
    }

    /// A whole number, 0 or more.
    pub(crate) fn count(&self, column: usize) -> Result<Option<u64>, Fault> {
        self.value(column, Notation::count)
    }

    /// Plain numbers are seconds, unless the header gives another unit.
    pub(crate) fn duration(&self, column: usize) -> Result<Option<Duration>, Fault> {
        self.value(column, |notation, text| notation.duration(text, self.unit(column, text)?))
    }

    pub(crate) fn moment(&self, column: usize) -> Result<Option<Moment>, Fault> {
        self.value(column, |notation, text| notation.moment(text, self.unit(column, text)?))
    }

    fn unit(&self, column: usize, text: &str) -> Result<f64, Fault> {
        match &self.table.units[column] {
            Ok(seconds) => Ok(*seconds),
            Err(_) if self.table.notation.number(text).is_err() => Ok(1.0),
            Err(unit) => Err(Fault::Ambiguous(format!(
                "{} in the header is not a unit of time such as `s`, `min` or `h`",
                quoted(unit.trim_matches(['(', '[', ']', ')']))
            ))),
        }
    }

    fn value<T>(
        &self,
        column: usize,
        read: impl FnOnce(&Notation, &str) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        const ABSENT: [&str; 7] = ["-", "na", "n/a", "#n/a", "nan", "null", "none"];
        self.check_width()?;
        let text = self
            .text(column)
            .filter(|text| !ABSENT.iter().any(|word| text.eq_ignore_ascii_case(word)));
        let value = text.map(|text| read(&self.table.notation, text)).transpose();
        value.map_err(|fault| fault.of(self.table.columns[column].name))
    }
}

/// Splits `line` into the first cells of `cells`, trimmed and unquoted, and returns how many there
/// are, or `None` if a quote is left open. With a space as the delimiter, a run of them is one.
pub(crate) fn split_quoted(line: &str, delimiter: char, cells: &mut Vec<String>) -> Option<usize> {
    let mut rest = if delimiter == ' ' { line.trim() } else { line };
    for count in 0.. {
        if cells.len() == count {
            cells.push(String::new());
        }
        let cell = &mut cells[count];
        cell.clear();
        rest = rest.trim_start_matches([' ', '\u{feff}']);
        if rest.starts_with('"') {
            while let Some(inside) = rest.strip_prefix('"') {
                let (part, after) = inside.split_once('"')?;
                cell.push_str(part);
                if after.starts_with('"') {
                    cell.push('"');
                }
                rest = after;
            }
        }
        let next = rest.split_once(delimiter);
        cell.push_str(next.map_or(rest, |(unquoted, _)| unquoted));
        if trim(cell).len() != cell.len() {
            *cell = trim(cell).to_owned();
        }
        match next {
            Some((_, after)) => rest = after,
            None => return Some(count + 1),
        }
    }
    None
}

/// The seconds in a unit of time such as `[min]`. No unit at all is seconds.
fn seconds_in(unit: &str) -> Option<f64> {
    match unit.trim_matches(['(', '[', ']', ')', ' ']) {
        "" | "-" | "UTC" | "epoch" => Some(1.0),
        unit if unit.starts_with(char::is_alphabetic) => {
            super::parse_duration(&format!("1{unit}")).ok().map(|one| one.as_secs_f64())
        }
        _ => None,
    }
}

fn needed(columns: &[Column]) -> String {
    let required = columns.iter().filter(|column| column.required);
    let names: Vec<_> = required.map(|column| column.name).collect();
    format!("the header must name the columns `{}`", names.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] =
        [Column::required("site_name"), Column::required("time").or(&["length"])];

    fn read(text: &'static str) -> Result<Vec<(String, f64)>, Error> {
        let mut table = Table::new(Text::new("f", text.as_bytes())?, &COLUMNS)?;
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            let time = row.duration(1).map_err(|fault| row.error(fault))?;
            rows.push((row.text(0).unwrap().to_owned(), time.unwrap().as_secs_f64()));
        }
        Ok(rows)
    }

    #[test]
    fn tables_as_people_save_them_read_as_clean_ones() {
        for text in [
            "site_name,time\n\"a, b\",90",
            "Time by site name\n\nTIME;Site Name;other\n90,0;a, b;x\n;;\n",
            "sep=,\nsite_name, length,\n\n \"a, b\", 90,\nsite_name,length,\n",
            "site_name\ttime (min)\na, b\t1.5",
            "site_name,time\n,[min]\n\"a, b\",1.5",
            "```\n| site_name | time |\n|---|---|\n| a, b | 1m 30s |\n```",
            "site_name   time\n# a remark\n\"a, b\"   90\n",
        ] {
            assert_eq!(read(text), Ok(vec![("a, b".to_owned(), 90.0)]), "{text}");
        }
    }

    #[test]
    fn quotes_hold_quotes_and_line_ends() {
        assert_eq!(read("site_name,time\n\"a \"\"b\"\"\nc\",1").unwrap()[0].0, "a \"b\"\nc");
    }

    #[test]
    fn doubtful_tables_are_refused_with_the_line() {
        for (text, start) in [
            ("site_name,size\na,1", "f:1: no column `time`"),
            ("site_name,time,Time\na,1,2", "f:1: two columns are named `time`"),
            ("site_name,time\na,1,5", "f:2: 3 values for 2 columns"),
            ("site_name,time\na,1\n\"b,2\nc,3", "f:3: a quote opens here"),
            ("site_name,time (ticks)\na,1", "f:2: time: `ticks` in the header"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
