//! sacct's text forms: delimited or of fixed width, with a header or without.

use std::borrow::Cow;

use super::columns::{Columns, Field};
use super::layout::{self, Layout};
use super::row::{Row, is_plausible};
use super::{Allocations, COMMAND, recovery};
use crate::Error;
use crate::input::{Fault, Notation, Text, decode, split_quoted};
use crate::logs::collector::Collector;
use crate::logs::{Kind, ReadOptions};

/// How many lines the free text of one row may span.
const MAX_ROW_LINES: usize = 200;

/// What the top of a file shows of its rows.
pub(in crate::logs) struct Start {
    columns: Columns,
    layout: Layout,
    /// The line of the header, or 0.
    header_line: usize,
}

impl Start {
    /// At the first header that has all that is needed, or else at the likeliest.
    pub(in crate::logs) fn at_header(
        lines: &[Cow<'_, str>],
        options: &ReadOptions,
    ) -> Option<Self> {
        let lines: Vec<_> = lines.iter().cloned().map(with_plain_spaces).collect();
        let headers = lines.iter().enumerate().filter_map(|(index, line)| {
            let (columns, delimiter) = Layout::header(line, delimiter(options))?;
            let rows = lines[index..].iter().map(|line| &**line).filter(|line| !is_remark(line));
            let aligned = (delimiter == " ").then(|| Layout::aligned(rows, columns.fields.len()));
            let layout = aligned.flatten().unwrap_or(Layout::Delimited(delimiter));
            Some(Self { columns, layout, header_line: index + 1 })
        });
        headers.min_by_key(|start| {
            (!start.is_complete()).then(|| std::cmp::Reverse(start.columns.known()))
        })
    }

    /// For a file without a header, whose columns are `names`.
    pub(in crate::logs) fn named(
        names: &[impl AsRef<str>],
        text: &Text,
        options: &ReadOptions,
    ) -> Self {
        let sample = decode(text.ahead());
        let layout = Layout::headless(&sample, names.len(), delimiter(options));
        let mut names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        if let Layout::Delimited(delimiter) = &layout {
            let is_closed = |line: &&str| {
                line.ends_with(delimiter) && line.matches(delimiter).count() >= names.len()
            };
            if 2 * sample.lines().filter(is_closed).count() > sample.lines().count() {
                names.push("");
            }
        }
        Self { columns: Columns::new(names), layout, header_line: 0 }
    }

    /// If the first rows have XDMoD's columns, each with a value of its type.
    pub(in crate::logs) fn xdmod(text: &Text, options: &ReadOptions) -> Option<Self> {
        let start = Self::named(&Columns::XDMOD.split(',').collect::<Vec<_>>(), text, options);
        let Layout::Delimited(delimiter) = &start.layout else { return None };
        let notation = Notation::new(b"", '|');
        let fits =
            |line| recovery::place(line, delimiter, &start.columns.fields, &notation).is_some();
        let found = decode(text.ahead()).lines().take(20).any(fits);
        found.then_some(start)
    }

    pub(in crate::logs) fn is_complete(&self) -> bool {
        self.columns.missing().is_empty()
    }

    /// Whether the header can only be sacct's.
    pub(in crate::logs) fn is_distinctive(&self) -> bool {
        self.columns.are_distinctive()
    }
}

fn delimiter(options: &ReadOptions) -> Option<&str> {
    let given = options.delimiter.as_deref().filter(|given| !given.is_empty());
    given.map(|given| if matches!(given, "\\t" | "tab") { "\t" } else { given })
}

/// Mail and web pages keep columns in line with spaces that do not break.
fn with_plain_spaces(line: Cow<'_, str>) -> Cow<'_, str> {
    if line.is_ascii() { line } else { line.replace('\u{a0}', " ").into() }
}

/// Whether `line` is blank, a rule, a code fence or a comment.
fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || !line.contains(char::is_alphanumeric) || line.starts_with("```")
}

pub(in crate::logs) fn read(
    mut text: Text,
    start: Start,
    jobs: &mut Collector<'_>,
) -> Result<Kind, Error> {
    let Start { columns, layout, header_line } = start;
    check(&columns, jobs).map_err(|cause| text.error_at(header_line.max(1) as u64, cause))?;
    text.skip_lines(header_line)?;
    let separator = match &layout {
        Layout::Delimited(delimiter) => delimiter.chars().next(),
        Layout::Fixed(_) => None,
    };
    let mut notation = Notation::new(text.ahead(), separator.unwrap_or(' '));
    jobs.set_calendar(&mut notation);
    let allocations = Allocations::default();
    let mut reader = Reader {
        columns,
        layout,
        notation,
        allocations,
        jobs,
        doubtful: None,
        held: String::new(),
        held_lines: Vec::new(),
    };
    while let Some(line) = text.next_line()? {
        reader.line(line.number, &with_plain_spaces(decode(line.bytes)))?;
    }
    reader.accept_doubtful()?;
    reader.drop_held()?;
    reader.allocations.finish(reader.jobs);
    Ok(Kind::Sacct)
}

/// Refuses columns that do not make jobs, and warns of those that make doubtful ones.
fn check(columns: &Columns, jobs: &mut Collector<'_>) -> Result<(), String> {
    let missing = columns.missing();
    if !missing.is_empty() {
        return Err(format!(
            "this sacct output lacks {}. Export it with:\n  {COMMAND}",
            missing.join(" and ")
        ));
    }
    if !columns.has_any(&[
        Field::Id,
        Field::RawId,
        Field::User,
        Field::Partition,
        Field::Limit,
        Field::LimitMinutes,
    ]) {
        jobs.remark("without `JobID`, steps count as jobs unless sacct was given `--allocations`");
    }
    if !columns.has_any(&[Field::State, Field::End]) {
        jobs.remark("without `State` or `End`, jobs that were still running count as ended");
    }
    if !columns.has_any(&[Field::Cpus, Field::AllocatedTres]) {
        jobs.remark("without `NCPUS`, a job's width is the CPUs that it asked for");
    }
    Ok(())
}

struct Reader<'a, 'o> {
    columns: Columns,
    layout: Layout,
    notation: Notation,
    allocations: Allocations,
    jobs: &'a mut Collector<'o>,
    /// A line with enough cells but unusual values, and its number. It is a row unless a fragment
    /// follows, which shows that free text with delimiters and a line end made up the count.
    doubtful: Option<(u64, String)>,
    /// Lines with too few cells, which may be the start of a row whose free text has line ends.
    held: String,
    held_lines: Vec<u64>,
}

impl Reader<'_, '_> {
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
            return Ok(());
        }
        match &self.layout {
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
        let header = Layout::header(line, delimiter(self.jobs.options));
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
            // A spreadsheet quotes what sacct does not.
            let mut unquoted = Vec::new();
            if let Ok(character) = delimiter.parse()
                && line.contains('"')
                && split_quoted(line, character, &mut unquoted) == Some(width)
            {
                return self
                    .row(number, &unquoted.iter().map(|cell| Some(&**cell)).collect::<Vec<_>>());
            }
            let cells = layout::split(line, delimiter, width);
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
        let lines = self.held_lines.drain(..).zip(held.lines().filter(|line| !is_remark(line)));
        for (number, line) in lines {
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
        match row.is_step().and_then(|is_step| (!is_step).then(|| row.allocation()).transpose()) {
            Ok(Some(allocation)) => {
                if matches!(self.layout, Layout::Fixed(_)) && row.has_cut_name() {
                    self.jobs.remark("names that end in `+` were cut short, and some may now be alike: export with `--parsable2`");
                }
                self.allocations.add(number, allocation, self.jobs)
            }
            Ok(None) => {
                self.jobs.facts.steps += 1;
                Ok(())
            }
            Err(fault) => self.jobs.reject(number, fault),
        }
    }
}

fn miscounted(cells: usize, width: usize) -> Fault {
    Fault::Bad(format!("the row has {cells} values for {width} columns"))
}
