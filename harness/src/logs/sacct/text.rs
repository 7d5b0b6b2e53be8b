//! sacct's text forms: delimited or of fixed width, with a header or without.

use super::allocation::Allocations;
use super::columns::{COMMAND, Columns, Field};
use super::heading::{Heading, delimiter, is_remark, with_plain_spaces};
use super::layout::{self, Layout};
use super::recovery;
use super::row::{Row, is_plausible};
use crate::error::Error;
use crate::input::{Cells, Fault, Notation, Text};
use crate::logs::collector::Collector;
use crate::logs::log::Kind;

/// How many lines the free text of one row may span.
const MAX_ROW_LINES: usize = 200;

pub(in crate::logs) fn read(mut text: Text, jobs: &mut Collector) -> Result<Kind, Error> {
    let Heading { columns, layout, header_line } =
        Heading::of(text.sample(), &jobs.options).ok_or_else(|| text.error("no header row"))?;
    check(&columns, jobs).map_err(|cause| text.error_at(header_line.max(1) as u64, cause))?;
    text.skip_lines(header_line)?;
    let separator = match &layout {
        Layout::Delimited(delimiter) => delimiter.chars().next(),
        Layout::Fixed(_) => None,
    };
    let figures =
        text.sample().lines().flat_map(|line| columns.fields.iter().zip(layout.cells(line)));
    let figures: Vec<_> =
        figures.filter(|(field, _)| field.is_figure()).map(|(_, cell)| cell).collect();
    let mut notation = Notation::new(&figures, separator.unwrap_or(' '));
    notation.calendar = jobs.calendar.clone();
    let allocations = Allocations::default();
    let mut reader = Reader {
        columns,
        layout,
        notation,
        allocations,
        jobs,
        has_rows: false,
        unquoted: None,
        doubtful: None,
        held: String::new(),
        held_lines: Vec::new(),
    };
    while let Some(line) = text.next_line()? {
        reader.line(line.number, &with_plain_spaces(line.text))?;
    }
    reader.accept_doubtful()?;
    reader.drop_held()?;
    Ok(reader.allocations.finish(reader.jobs))
}

/// Refuses columns that do not make jobs, and warns of those that make doubtful ones.
fn check(columns: &Columns, jobs: &mut Collector) -> Result<(), String> {
    let missing = columns.missing();
    if !missing.is_empty() {
        return Err(format!(
            "this sacct output lacks {}. Export it with:\n  {COMMAND}",
            missing.join(" and ")
        ));
    }
    if !columns.has_any(&[Field::Id, Field::RawId, Field::User, Field::Partition, Field::Uid]) {
        jobs.remark(
            "without `JobID`, steps may count as jobs unless sacct was given `--allocations`",
        );
    }
    if !columns.has_any(&[Field::State, Field::End]) {
        jobs.remark("without `State` or `End`, jobs that were still running count as ended");
    }
    if !columns.has_any(&[Field::Cpus, Field::AllocatedTres]) {
        jobs.remark("without `NCPUS`, a job's width is the CPUs that it asked for");
    }
    Ok(())
}

struct Reader<'a> {
    columns: Columns,
    layout: Layout,
    notation: Notation,
    allocations: Allocations,
    jobs: &'a mut Collector,
    has_rows: bool,
    /// Splits rows with quotes at the delimiter that it comes with.
    unquoted: Option<(u8, Cells)>,
    /// A line with enough cells but unusual values, and its number. It is a row unless a fragment
    /// follows, which shows that free text with delimiters and a line end made up the count.
    doubtful: Option<(u64, String)>,
    /// Lines with too few cells, which may be the start of a row whose free text has line ends.
    held: String,
    held_lines: Vec<u64>,
}

impl Reader<'_> {
    fn line(&mut self, number: u64, line: &str) -> Result<(), Error> {
        let line = line.trim_start_matches('\u{feff}');
        if !line.bytes().any(|byte| byte.is_ascii_digit()) && self.take_heading(number, line)? {
            return Ok(());
        }
        // Free text in the first column may look like the start of a comment.
        let may_be_row = || {
            let is_parted = |delimiter: &str| delimiter != " " && line.contains(delimiter);
            self.columns.fields[0] == Field::FreeText
                && line.contains(char::is_alphanumeric)
                && matches!(&self.layout, Layout::Delimited(delimiter) if is_parted(delimiter))
        };
        if self.held.is_empty() && is_remark(line) && !may_be_row() {
            // After a line end, free text may look like a comment too, and the rest of its row with it.
            let cells = self.layout.cells(line).len();
            let is_rest = self.has_rows
                && line.starts_with("# ")
                && line.contains('|')
                && self.columns.fields.contains(&Field::FreeText);
            if is_rest
                && (2..self.columns.fields.len()).contains(&cells)
                && !self.continues_text(line)
            {
                return self.jobs.reject(number, miscounted(cells, self.columns.fields.len()));
            }
            return Ok(());
        }
        match &self.layout {
            Layout::Fixed(_) if self.continues_text(line) => Ok(()),
            Layout::Fixed(gaps) => match layout::cut(line, gaps) {
                Ok(cells) => self.row(number, &cells.into_iter().map(Some).collect::<Vec<_>>()),
                Err(fault) => self.jobs.reject(number, fault),
            },
            Layout::Delimited(delimiter) => self.delimited(number, line, &delimiter.clone()),
        }
    }

    /// Follows a header or its rule, since exports that were joined may differ in their columns.
    fn take_heading(&mut self, number: u64, line: &str) -> Result<bool, Error> {
        if let Some(layout) = Layout::ruled(line, self.columns.fields.len()) {
            self.accept_doubtful()?;
            self.layout = layout;
            return Ok(true);
        }
        let header = Layout::header(line, delimiter(&self.jobs.options));
        let Some((columns, delimiter)) = header.filter(|(columns, _)| columns.known() >= 3) else {
            return Ok(false);
        };
        self.accept_doubtful()?;
        self.drop_held()?;
        if let Err(cause) = check(&columns, self.jobs) {
            self.jobs.reject(number, Fault::Ambiguous(cause))?;
        }
        if delimiter != " " || columns.fields != self.columns.fields {
            (self.columns, self.layout) = (columns, Layout::Delimited(delimiter));
        }
        Ok(true)
    }

    fn delimited(&mut self, number: u64, line: &str, delimiter: &str) -> Result<(), Error> {
        let width = self.columns.fields.len();
        if let Some((first, start)) =
            self.doubtful.take_if(|_| line.split(delimiter).count() < width)
        {
            (self.held, self.held_lines) = (start, vec![first]);
        }
        self.accept_doubtful()?;
        if self.held.is_empty() {
            if let Some(cells) = self.unquote(line, delimiter) {
                return self
                    .row(number, &cells.iter().map(|cell| Some(&**cell)).collect::<Vec<_>>());
            }
            let cells = layout::split(line, delimiter, width);
            if cells.len() >= width
                && self.continues_text(line)
                && self.place(line, delimiter).is_none()
            {
                return Ok(());
            }
            if cells.len() == width {
                if self.may_be_shifted(&cells) {
                    self.doubtful = Some((number, line.to_owned()));
                    return Ok(());
                }
                return self.row(number, &cells);
            }
            if cells.len() > width {
                return match self.place(line, delimiter) {
                    Some(placed) => self.row(number, &placed),
                    None if cells[width..].iter().all(|&cell| cell == Some("")) => {
                        self.row(number, &cells[..width])
                    }
                    None => self.jobs.reject(number, miscounted(cells.len(), width)),
                };
            }
        } else if let Some(alone) = self.place(line, delimiter) {
            // The held lines are a broken row, or else the start of this one.
            let joined = format!("{}\n{line}", self.held);
            let is_disputed = self.place(&joined, delimiter).is_some_and(|together| {
                let mut cells = self.columns.fields.iter().zip(alone.iter().zip(&together));
                cells.any(|(&field, (one, other))| field != Field::FreeText && one != other)
            });
            self.drop_held()?;
            if is_disputed {
                let cause = "this may be a row, or the rest of the one above";
                return self.jobs.reject(number, Fault::Bad(cause.into()));
            }
            return self.line(number, line);
        } else if self.held_lines.len() == MAX_ROW_LINES {
            self.drop_held()?;
            return self.line(number, line);
        }
        self.hold(number, line, delimiter)
    }

    /// The cells of a row that a spreadsheet has quoted, as sacct does not.
    fn unquote(&mut self, line: &str, delimiter: &str) -> Option<Vec<String>> {
        let (&[byte], true) = (delimiter.as_bytes(), line.contains('"')) else { return None };
        self.unquoted.take_if(|(known, _)| *known != byte);
        let (_, cells) = self.unquoted.get_or_insert_with(|| (byte, Cells::new(byte)));
        (cells.split(line)? == self.columns.fields.len())
            .then(|| cells.iter().map(Into::into).collect())
    }

    /// Whether `line` is no row, and so the rest of the free text that ends the one above.
    fn continues_text(&self, line: &str) -> bool {
        if !self.has_rows || self.columns.fields.last() != Some(&Field::FreeText) {
            return false;
        }
        let cells = self.layout.cells(line);
        let typed =
            self.columns.fields.iter().zip(&cells).filter(|(field, _)| {
                field.is_figure() || matches!(field, Field::Id | Field::RawId)
            });
        let mut sound = typed
            .map(|(&field, cell)| !cell.is_empty() && is_plausible(field, cell, &self.notation));
        // A row that is cut off or damaged still has some of its values.
        match sound.next() {
            Some(true) if matches!(self.layout, Layout::Delimited(_)) => cells.len() == 1,
            first => first.into_iter().chain(sound).filter(|&is_sound| is_sound).count() < 2,
        }
    }

    /// Whether a value that follows free text is not as sacct would write it.
    fn may_be_shifted(&self, cells: &[Option<&str>]) -> bool {
        let cells = self.columns.fields.iter().zip(cells);
        cells
            .skip_while(|(field, _)| **field != Field::FreeText)
            .any(|(&field, cell)| !is_plausible(field, cell.unwrap_or_default(), &self.notation))
    }

    fn accept_doubtful(&mut self) -> Result<(), Error> {
        let (Some((number, line)), Layout::Delimited(delimiter)) =
            (self.doubtful.take(), &self.layout)
        else {
            return Ok(());
        };
        self.row(number, &layout::split(&line, delimiter, self.columns.fields.len()))
    }

    /// Adds a line to those held, and reads them once they make a row.
    fn hold(&mut self, number: u64, line: &str, delimiter: &str) -> Result<(), Error> {
        let width = self.columns.fields.len();
        let joined =
            if self.held.is_empty() { line.to_owned() } else { format!("{}\n{line}", self.held) };
        if joined.split(delimiter).count() < width {
            self.held = joined;
            self.held_lines.extend((!is_remark(line)).then_some(number));
            return Ok(());
        }
        match self.place(&joined, delimiter) {
            Some(cells) => {
                let first = self.held_lines.first().copied().unwrap_or(number);
                self.held.clear();
                self.held_lines.clear();
                self.row(first, &cells)
            }
            None => {
                self.drop_held()?;
                self.line(number, line)
            }
        }
    }

    /// Gives up on the held lines.
    fn drop_held(&mut self) -> Result<(), Error> {
        let held = std::mem::take(&mut self.held);
        let Layout::Delimited(delimiter) = &self.layout else { return Ok(()) };
        let lines = std::mem::take(&mut self.held_lines).into_iter();
        for (number, line) in lines.zip(held.lines().filter(|line| !is_remark(line))) {
            if self.continues_text(line) {
                continue;
            }
            self.jobs.reject(
                number,
                miscounted(line.split(delimiter).count(), self.columns.fields.len()),
            )?;
        }
        Ok(())
    }

    fn place<'l>(&self, line: &'l str, delimiter: &str) -> Option<Vec<Option<&'l str>>> {
        recovery::place(line, delimiter, &self.columns.fields, &self.notation)
    }

    fn row(&mut self, number: u64, cells: &[Option<&str>]) -> Result<(), Error> {
        if self.jobs.skip_totals(number, cells[0].unwrap_or_default())? {
            return Ok(());
        }
        let has_locks = !self.jobs.options.locks.is_empty();
        let row = Row { cells, columns: &self.columns, notation: &self.notation, has_locks };
        self.has_rows = true;
        match row
            .is_step(self.jobs.metadata.steps > 0)
            .and_then(|is_step| (!is_step).then(|| row.allocation()).transpose())
        {
            Ok(Some(allocation)) => {
                if matches!(self.layout, Layout::Fixed(_)) && row.has_cut_name() {
                    self.jobs.remark("names that end in `+` were cut short, and some may now be alike: export with `--parsable2`");
                }
                if allocation.id.is_empty() && row.has_rounded_id() {
                    let doubt = "a spreadsheet has rounded the id to such as `2E+07`, so the row \
                                 is a job of its own and goes by its line";
                    self.jobs.doubt(number, doubt);
                }
                self.allocations.add(number, allocation, self.jobs)
            }
            Ok(None) => {
                self.jobs.metadata.steps += 1;
                Ok(())
            }
            Err(fault) => self.jobs.reject(number, fault),
        }
    }
}

fn miscounted(cells: usize, width: usize) -> Fault {
    Fault::Bad(format!("the row has {cells} values for {width} columns"))
}
