//! The rows of CSV as spreadsheets and people write it.

use std::fmt::Display;
use std::time::Duration;

use super::cells::Cells;
use super::date::Moment;
use super::fault::Fault;
use super::header::{Column, Header, Measure, bare, header_key, seconds_in};
use super::notation::Notation;
use super::text::Text;
use super::wording::quoted;
use crate::error::Error;

/// How many lines one quoted cell may span.
const MAX_CELL_LINES: u64 = 50;

/// The rows below a header.
pub(crate) struct Table {
    text: Text,
    columns: Vec<Column>,
    header: Header,
    /// The seconds in one unit of each column, unless its unit is none of time.
    seconds: Vec<Option<f64>>,
    pub(crate) notation: Notation,
    record: String,
    cells: Cells,
    has_begun: bool,
}

impl Table {
    /// Finds the header in `text`.
    pub(crate) fn new(text: Text, columns: &[Column]) -> Result<Self, Error> {
        let header = Header::find(text.sample(), columns);
        let header = header.unwrap_or_else(|| Header::new(0, b',', Vec::new(), columns));
        Self::below(text, columns, header)
    }

    pub(crate) fn below(mut text: Text, columns: &[Column], header: Header) -> Result<Self, Error> {
        let line = header.line.max(1) as u64;
        let missing: Vec<_> = header.missing(columns).map(quoted).collect();
        if !missing.is_empty() {
            let cause = format!("no column {}: the header must name it", missing.join(" or "));
            return Err(text.error_at(line, cause));
        }
        for cell in header.positions.iter().flatten().map(|&at| &header.cells[at]) {
            if header.cells.iter().filter(|other| header_key(other) == header_key(cell)).count() > 1
            {
                return Err(text.error_at(line, format!("two columns are named {}", quoted(cell))));
            }
        }
        text.skip_lines(header.line)?;
        let (mut cells, mut figures) = (Cells::new(header.delimiter), Vec::new());
        for line in text.sample().lines() {
            cells.split(line);
            let read =
                columns.iter().zip(&header.positions).filter(|(c, _)| c.measure != Measure::Text);
            let read = read.filter_map(|(_, at)| cells.get((*at)?));
            figures.extend(read.filter(|cell| cell.parse::<u64>().is_err()).map(String::from));
        }
        Ok(Self {
            notation: Notation::new(
                &Vec::from_iter(figures.iter().map(String::as_str)),
                header.delimiter.into(),
            ),
            seconds: header.units.iter().map(|unit| seconds_in(unit)).collect(),
            columns: columns.to_vec(),
            record: String::new(),
            cells,
            has_begun: false,
            text,
            header,
        })
    }

    /// The next row. Blank rows, comments, rules, a row of units and repeated headers are none.
    pub(crate) fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        while let Some((line, count)) = self.next_record()? {
            let is_rule = |cell: &str| cell.chars().all(|c| matches!(c, '-' | '=' | ':'));
            let is_remark = self.record.starts_with("# ") || self.record.starts_with("```");
            if is_remark
                || self.cells.iter().all(is_rule)
                || self.cells.iter().eq(&self.header.cells)
            {
                continue;
            }
            if self.has_begun || !self.take_heading() {
                self.has_begun = true;
                return Ok(Some(Row { table: self, line, count }));
            }
        }
        Ok(None)
    }

    /// Splits the next line, and more while a quote is open. Returns its number and its cell count.
    fn next_record(&mut self) -> Result<Option<(u64, usize)>, Error> {
        let Some(line) = self.text.next_line()? else { return Ok(None) };
        let (first, width) = (line.number, self.header.cells.len());
        line.text.clone_into(&mut self.record);
        if let Some(count) = self.cells.split(&self.record) {
            return Ok(Some((first, count)));
        }
        let looks_whole = self.record.split(char::from(self.header.delimiter)).count() >= width;
        while let Some(line) = self.text.next_line()?.filter(|l| l.number <= first + MAX_CELL_LINES)
        {
            let is_row = self.cells.split(line.text).is_some_and(|count| count >= width)
                && has_figures(&self.cells, &self.columns, &self.header).all(|has| has);
            self.record.extend(["\n", line.text]);
            match self.cells.split(&self.record) {
                // The last line of a cell at the left looks like a row, but its first does not.
                Some(count) if !(is_row && looks_whole) => return Ok(Some((first, count))),
                None if !is_row => {}
                _ => break,
            }
        }
        Err(self.text.error_at(first, "a quote opens here and does not close before the next row"))
    }

    /// Tells whether the row just read holds units, which it takes, or a header that was replaced.
    fn take_heading(&mut self) -> bool {
        let is_unit = |cell: &str| !cell.is_empty() && seconds_in(bare(cell)).is_some();
        let has_digits = self.record.contains(|c: char| c.is_ascii_digit());
        let is_units = !has_digits && self.cells.iter().skip(1).any(is_unit);
        for (column, at) in self.header.positions.iter().enumerate().filter(|_| is_units) {
            if let Some(unit) = at.and_then(|at| self.cells.get(at)).filter(|cell| !cell.is_empty())
            {
                self.seconds[column] = seconds_in(bare(unit));
                bare(unit).clone_into(&mut self.header.units[column]);
            }
        }
        let mut figures = has_figures(&self.cells, &self.columns, &self.header);
        is_units || (self.header.line == 0 && !figures.any(|has| has))
    }
}

/// For each required column that the row has, whether its cell holds a digit.
fn has_figures(cells: &Cells, columns: &[Column], header: &Header) -> impl Iterator<Item = bool> {
    let required = columns.iter().zip(&header.positions).filter(|(column, _)| column.required);
    required.filter_map(|(_, at)| Some(cells.get((*at)?)?.contains(|c: char| c.is_ascii_digit())))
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
        self.table.cells.get(0).unwrap_or_default()
    }

    /// The cell at that place from the left, as it is.
    pub(crate) fn cell(&self, at: usize) -> Option<&'a str> {
        self.table.cells.get(at)
    }

    /// An error about this row.
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        self.table.text.error_at(self.line, cause)
    }

    /// Fails if the row has values beyond the header's, for then they may all be shifted.
    pub(crate) fn check_width(&self) -> Result<(), Fault> {
        let (found, width) = (self.count, self.table.header.cells.len());
        if found <= width || (width..found).all(|at| self.table.cells.get(at) == Some("")) {
            return Ok(());
        }
        let delimiter = quoted(&char::from(self.table.header.delimiter).to_string());
        Err(Fault::Bad(format!(
            "{found} values for {width} columns: put quotes around any that holds {delimiter}"
        )))
    }

    pub(crate) fn text(&self, column: usize) -> Option<&'a str> {
        let cell = self.table.cells.get(self.table.header.positions[column]?)?;
        // An apostrophe before a formula is how a writer keeps a spreadsheet from running it.
        let is_guarded = || cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@']);
        match cell.as_bytes() {
            [] => None,
            [b'\'', ..] if is_guarded() => Some(&cell[1..]),
            _ => Some(cell),
        }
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
        self.value(column, |notation, text| notation.duration(text, self.seconds(column, text)?))
    }

    pub(crate) fn moment(&self, column: usize) -> Result<Option<Moment>, Fault> {
        self.value(column, |notation, text| notation.moment(text, self.seconds(column, text)?))
    }

    /// The unit that the header gives the column, or nothing.
    pub(crate) fn unit(&self, column: usize) -> &'a str {
        &self.table.header.units[column]
    }

    fn seconds(&self, column: usize, text: &str) -> Result<f64, Fault> {
        let has_own_unit = || self.table.notation.number(text).is_err().then_some(1.0);
        self.table.seconds[column].or_else(has_own_unit).ok_or_else(|| {
            let unit = quoted(self.unit(column));
            Fault::Ambiguous(format!(
                "{unit} in the header is not a unit of time such as `s` or `h`"
            ))
        })
    }

    /// What `read` makes of the cell, unless it is empty or a word for that.
    pub(crate) fn value<T>(
        &self,
        column: usize,
        read: impl FnOnce(&Notation, &str) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        const ABSENT: [&str; 7] = ["-", "na", "n/a", "#n/a", "nan", "null", "none"];
        self.check_width()?;
        let is_absent = |text: &str| ABSENT.iter().any(|word| text.eq_ignore_ascii_case(word));
        let text = self
            .text(column)
            .filter(|text| text.as_bytes()[0].is_ascii_digit() || !is_absent(text));
        let value = text.map(|text| read(&self.table.notation, text)).transpose();
        value.map_err(|fault| fault.of(self.table.columns[column].name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: [Column; 2] =
        [Column::required("site_name"), Column::required("time").or(&["length"]).of(Measure::Time)];

    fn read(text: &'static str) -> Result<Vec<(String, f64)>, Error> {
        let mut table = Table::new(Text::new("f", text.as_bytes(), None)?, &COLUMNS)?;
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
            "site_name,Time in Minutes\n\"a, b\",1.5",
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
