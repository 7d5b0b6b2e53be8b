//! How the cells of a row are told apart: by a delimiter, or by their place.

use std::ops::Range;

use super::columns::Columns;
use crate::input::{Fault, parse_clock, trim};

/// How many lines show where the gaps between columns are.
const SAMPLE_LINES: usize = 2000;
const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Layout {
    Delimited(String),
    /// Between each two columns, the places of which one must be blank.
    Fixed(Vec<Range<usize>>),
}

impl Layout {
    /// The columns that `line` names and what parts them, if it can be a header.
    pub(super) fn header(line: &str, given: Option<&str>) -> Option<(Columns, String)> {
        let line = line.replace('"', "");
        let line = trim(line.trim_start_matches('#'));
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let after_first_name = || {
            let rest = line.trim_start_matches(|c| !in_name(c)).trim_start_matches(in_name);
            let run = &rest[..rest.find(in_name)?];
            Some(Some(run.trim_matches(' ')).filter(|run| !run.is_empty()).unwrap_or(" "))
        };
        let parted_by = |delimiter: &str| {
            let names: Vec<_> = match delimiter {
                " " => line.split_whitespace().collect(),
                _ => line.split(delimiter).map(trim).collect(),
            };
            let are_names = names.iter().all(|name| name.chars().all(|c| in_name(c) || c == ' '));
            let columns = are_names.then(|| Columns::new(names))?;
            (columns.known() >= 2).then(|| (columns, delimiter.to_owned()))
        };
        // A usual delimiter comes before a space, which may be part of a name such as `Job ID`.
        let usual = USUAL_DELIMITERS.into_iter().filter(|delimiter| line.contains(delimiter));
        let shown = after_first_name();
        let candidates = given.into_iter().chain(shown.filter(|&shown| shown != " "));
        candidates.chain(usual).chain(shown).find_map(parted_by)
    }

    /// The layout of the rule that sacct draws below its header, if `line` is one.
    pub(super) fn ruled(line: &str, width: usize) -> Option<Self> {
        let is_rule = line.bytes().all(|byte| matches!(byte, b'-' | b' '));
        is_rule.then(|| Self::aligned([line].into_iter(), width))?
    }

    /// The fixed layout of `lines`, if just `width - 1` gaps run through them all.
    pub(super) fn aligned<'a>(lines: impl Iterator<Item = &'a str>, width: usize) -> Option<Self> {
        let lines: Vec<_> = lines.take(SAMPLE_LINES).filter(|line| line.is_ascii()).collect();
        // A row in which a value overflowed is longer than the others, and out of line with them.
        let shortest = lines.iter().map(|line| line.len()).filter(|&length| length > width).min();
        let usual = lines.iter().copied().filter(|line| Some(line.len()) == shortest);
        Self::through(lines.iter().copied(), width).or_else(|| Self::through(usual, width))
    }

    fn through<'a>(lines: impl Iterator<Item = &'a str>, width: usize) -> Option<Self> {
        let mut filled = Vec::new();
        for line in lines {
            filled.resize(filled.len().max(line.len()), false);
            filled.iter_mut().zip(line.bytes()).for_each(|(filled, byte)| *filled |= byte != b' ');
        }
        let (mut gaps, mut at) = (Vec::new(), 0);
        for run in filled.chunk_by(|a, b| a == b) {
            if !run[0] && at > 0 && at + run.len() < filled.len() {
                gaps.push(at..at + run.len());
            }
            at += run.len();
        }
        (gaps.len() + 1 == width).then_some(Self::Fixed(gaps))
    }

    /// The cells of a row as far as they are plain to see.
    pub(super) fn cells<'a>(&self, line: &'a str) -> Vec<&'a str> {
        match self {
            Self::Delimited(delimiter) => {
                line.split(delimiter).map(|cell| trim(cell).trim_matches('"')).collect()
            }
            Self::Fixed(gaps) => {
                cut(line, gaps).unwrap_or_else(|_| line.split_whitespace().collect())
            }
        }
    }

    /// The layout of rows that have `width` columns and no header.
    pub(super) fn headless(sample: &str, width: usize, given: Option<&str>) -> Self {
        let fitting = |delimiter: &&str| {
            let fits = |line: &&str| (width..=width + 1).contains(&line.split(delimiter).count());
            sample.lines().take(SAMPLE_LINES).filter(fits).count()
        };
        let usual = USUAL_DELIMITERS.into_iter().filter(|delimiter| fitting(delimiter) > 0);
        match given.or(usual.max_by_key(fitting)) {
            Some(delimiter) => Self::Delimited(delimiter.to_owned()),
            // The names are too few or too many, which the rows will then be said to show.
            None if sample.lines().take(SAMPLE_LINES).all(|line| line.contains('|')) => {
                Self::Delimited("|".into())
            }
            None => Self::aligned(sample.lines(), width).unwrap_or(Self::Delimited(" ".into())),
        }
    }
}

/// Splits a delimited row, which should have `width` cells.
pub(super) fn split<'a>(line: &'a str, delimiter: &str, width: usize) -> Vec<Option<&'a str>> {
    let mut cells = Vec::with_capacity(width);
    if let &[byte] = delimiter.as_bytes() {
        let mut start = 0;
        for end in memchr::memchr_iter(byte, line.as_bytes()).chain([line.len()]) {
            cells.push(Some(trim(&line[start..end])));
            start = end + 1;
        }
    } else {
        cells.extend(line.split(delimiter).map(|cell| Some(trim(cell))));
    }
    cells
}

/// Cuts a row of a fixed layout. sacct pads by bytes, and other tools by characters.
///
/// sacct cuts text to the width of its column, but not a number or a duration, which pushes the rest
/// of its row to the right.
pub(super) fn cut<'a>(line: &'a str, gaps: &[Range<usize>]) -> Result<Vec<&'a str>, Fault> {
    let cut_by = |offset: &dyn Fn(usize) -> usize| {
        let (mut cells, mut start, mut shift) = (Vec::with_capacity(gaps.len() + 1), 0, 0);
        let is_blank = |place| line.as_bytes().get(offset(place)).is_none_or(|&byte| byte == b' ');
        for gap in gaps {
            let place = (gap.start + shift..).find(|&place| is_blank(place))?;
            let end = offset(place).clamp(start, line.len());
            let cell = trim(&line[start..end]);
            let overflows = place > gap.start + shift
                && !line.as_bytes()[offset(gap.start + shift - 1)].is_ascii_whitespace()
                && (cell.parse::<u64>().is_ok() || parse_clock(cell).is_some());
            if overflows {
                shift = place - gap.start;
            } else if place >= gap.end + shift {
                return None;
            }
            cells.push(cell);
            start = end;
        }
        cells.push(trim(&line[start..]));
        Some((shift, cells))
    };
    let by_characters = || {
        let offsets: Vec<_> = line.char_indices().map(|(at, _)| at).collect();
        cut_by(&|place| offsets.get(place).copied().unwrap_or(line.len()))
    };
    let cells = match cut_by(&|place| place) {
        Some((0, cells)) => return Ok(cells),
        by_bytes => by_bytes.into_iter().chain(by_characters()).min_by_key(|&(shift, _)| shift),
    };
    cells.map(|(_, cells)| cells).ok_or_else(|| {
        Fault::Bad("the values are not in line with the columns: export with `--parsable2`".into())
    })
}
