//! Finding the columns and the layout at the top of sacct's text.

use std::borrow::Cow;

use super::columns::{Columns, Field};
use super::layout::Layout;
use super::recovery;
use crate::input::Notation;
use crate::logs::options::ReadOptions;

/// How far down the header may be.
const TITLE_LINES: usize = 200;

/// Whether the columns are all that a replay needs, and the times such as sacct writes.
pub(in crate::logs) fn is_complete(sample: &str, options: &ReadOptions) -> bool {
    Heading::declared(sample, options)
        .is_some_and(|heading| heading.is_complete() && !heading.has_other_clock(sample))
}

/// Whether the columns can only be sacct's.
pub(in crate::logs) fn is_distinctive(sample: &str, options: &ReadOptions) -> bool {
    Heading::of(sample, options)
        .is_some_and(|heading| heading.is_complete() || heading.columns.are_distinctive())
}

/// What the top of a file shows of its rows.
pub(super) struct Heading {
    pub(super) columns: Columns,
    pub(super) layout: Layout,
    /// The line of the header, or 0.
    pub(super) header_line: usize,
}

impl Heading {
    pub(super) fn of(sample: &str, options: &ReadOptions) -> Option<Self> {
        match Self::declared(sample, options) {
            Some(heading) if heading.is_complete() || !options.columns.is_empty() => Some(heading),
            partial => Self::xdmod(sample, options).or(partial),
        }
    }

    /// With the columns that the options or the file name.
    fn declared(sample: &str, options: &ReadOptions) -> Option<Self> {
        match &options.columns[..] {
            [] => Self::at_header(sample, options),
            names => Some(Self::named(names.iter().map(String::as_str).collect(), sample, options)),
        }
    }

    /// At the first header that has all that is needed, or else at the likeliest.
    fn at_header(sample: &str, options: &ReadOptions) -> Option<Self> {
        let lines: Vec<_> = sample.lines().take(TITLE_LINES).map(with_plain_spaces).collect();
        let headers = lines.iter().enumerate().filter_map(|(index, line)| {
            let (columns, delimiter) = Layout::header(line, delimiter(options))?;
            let rows = lines[index..].iter().map(|line| &**line).filter(|line| !is_remark(line));
            let aligned = (delimiter == " ").then(|| Layout::aligned(rows, columns.fields.len()));
            let layout = aligned.flatten().unwrap_or(Layout::Delimited(delimiter));
            Some(Self { columns, layout, header_line: index + 1 })
        });
        headers.min_by_key(|heading| {
            (!heading.is_complete()).then(|| std::cmp::Reverse(heading.columns.known()))
        })
    }

    /// For a file without a header, whose columns are `names`.
    fn named(mut names: Vec<&str>, sample: &str, options: &ReadOptions) -> Self {
        let layout = Layout::headless(sample, names.len(), delimiter(options));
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
    fn xdmod(sample: &str, options: &ReadOptions) -> Option<Self> {
        let heading = Self::named(Columns::XDMOD.split(',').collect(), sample, options);
        let Layout::Delimited(delimiter) = &heading.layout else { return None };
        let notation = Notation::new(&[], '|');
        let fits =
            |line| recovery::place(line, delimiter, &heading.columns.fields, &notation).is_some();
        sample.lines().take(20).any(fits).then_some(heading)
    }

    fn is_complete(&self) -> bool {
        self.columns.missing().is_empty()
    }

    /// Whether the submit times in `sample` are numbers that sacct does not write, as in a job file.
    fn has_other_clock(&self, sample: &str) -> bool {
        let Some(at) = self.columns.position(Field::Submit) else { return false };
        let rows = sample
            .lines()
            .take(TITLE_LINES)
            .skip(self.header_line)
            .map(|line| self.layout.cells(line));
        let cells = rows.filter(|row| row.len() == self.columns.fields.len()).map(|row| row[at]);
        let mut figures =
            cells.filter(|cell| cell.contains(|c: char| c.is_ascii_digit())).peekable();
        let is_other =
            |cell: &str| cell.parse().is_ok_and(|number: f64| !(5e8..5e9).contains(&number));
        figures.peek().is_some() && figures.all(is_other)
    }
}

pub(super) fn delimiter(options: &ReadOptions) -> Option<&str> {
    let given = options.delimiter.as_deref().filter(|given| !given.is_empty());
    given.map(|given| if matches!(given, "\\t" | "tab") { "\t" } else { given })
}

/// Mail and web pages keep columns in line with spaces that do not break.
pub(super) fn with_plain_spaces(line: &str) -> Cow<'_, str> {
    if line.is_ascii() { line.into() } else { line.replace('\u{a0}', " ").into() }
}

/// Whether `line` is blank, a rule, a code fence or a comment.
pub(super) fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || !line.contains(char::is_alphanumeric) || line.starts_with("```")
}
