//! Finding the wanted columns in the header of a table.

use gridweave_core::Bytes;

use super::cells::Cells;
use super::duration::parse_duration;

pub(crate) const DELIMITERS: [u8; 5] = *b",;\t| ";
/// How far down the header may be.
const MAX_TITLE_LINES: usize = 200;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    /// Says nothing of how the file writes its numbers.
    Text,
    Number,
    /// Its header may have a unit, as in `runtime (min)` or `runtime_hours`.
    Time,
    /// Its header may have a unit, as in `memory_gb`.
    Size,
}

/// A column that a reader wants. Case, spaces and punctuation in a header do not matter.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Column {
    pub(crate) name: &'static str,
    aliases: &'static [&'static str],
    pub(super) required: bool,
    pub(super) measure: Measure,
}

impl Column {
    /// A column of numbers that the file must have.
    pub(crate) const fn required(name: &'static str) -> Self {
        Self { name, aliases: &[], required: true, measure: Measure::Number }
    }

    /// A column of text that the file may have.
    pub(crate) const fn optional(name: &'static str) -> Self {
        Self { name, aliases: &[], required: false, measure: Measure::Text }
    }

    /// Other names that serve where the file lacks the first, the best first.
    pub(crate) const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(crate) const fn of(self, measure: Measure) -> Self {
        Self { measure, ..self }
    }

    /// Its name, and then its others.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Its position among `keys`, and the unit that follows its name there.
    fn find<'k>(&self, keys: &'k [(usize, String)]) -> Option<(usize, &'k str)> {
        let is_unit = |unit: &str| match self.measure {
            Measure::Time => seconds_in(unit).is_some(),
            Measure::Size => unit.ends_with('b') && format!("1{unit}").parse::<Bytes>().is_ok(),
            Measure::Text | Measure::Number => false,
        };
        let after = |name: &str, key: &'k str| {
            let key = Some(key).filter(|key| key.as_bytes()[0] == name.as_bytes()[0])?;
            let rest = name.split('_').try_fold(key, |rest, word| rest.strip_prefix(word))?;
            let unit = rest.strip_prefix("in").unwrap_or(rest);
            (rest.is_empty() || (!unit.is_empty() && is_unit(unit))).then_some(unit)
        };
        let pairs = self.names().flat_map(|name| keys.iter().map(move |key| (name, key)));
        let found = pairs.filter_map(|(name, (at, key))| Some((*at, after(name, key)?)));
        found.min_by_key(|(_, unit)| !unit.is_empty())
    }
}

/// A header cell in lower case, without spaces, punctuation or a unit in brackets.
pub(crate) fn header_key(cell: &str) -> String {
    let name = cell.split(['(', '[']).next().unwrap_or(cell);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The seconds in a unit of time such as `min`. No unit at all is seconds.
pub(super) fn seconds_in(unit: &str) -> Option<f64> {
    match &*unit.to_lowercase() {
        "" | "-" | "utc" | "epoch" | "unix" => Some(1.0),
        unit if unit.chars().all(char::is_alphabetic) => {
            parse_duration(&format!("1{unit}")).ok().map(|one| one.as_secs_f64())
        }
        _ => None,
    }
}

/// A unit without the brackets around it.
pub(super) fn bare(unit: &str) -> &str {
    unit.trim_matches(['(', '[', ']', ')', ' '])
}

/// Where the wanted columns are. They are addressed by their index in the reader's own list.
pub(crate) struct Header {
    /// The line that it is on, or 0 if the file has none.
    pub(crate) line: usize,
    pub(crate) cells: Vec<String>,
    pub(crate) positions: Vec<Option<usize>>,
    pub(crate) delimiter: u8,
    /// Empty for a column without one.
    pub(crate) units: Vec<String>,
}

impl Header {
    pub(crate) fn new(line: usize, delimiter: u8, cells: Vec<String>, columns: &[Column]) -> Self {
        let keys = cells.iter().map(|cell| header_key(cell)).enumerate();
        let keys: Vec<_> = keys.filter(|(_, key)| key.starts_with(char::is_alphabetic)).collect();
        let locate = |column: &Column| {
            let Some((at, suffix)) = column.find(&keys) else { return (None, String::new()) };
            let bracketed = cells[at].split_once(['(', '[']).map(|(_, unit)| bare(unit));
            (Some(at), bracketed.unwrap_or(suffix).to_owned())
        };
        let (positions, units) = columns.iter().map(locate).unzip();
        Self { line, cells, positions, delimiter, units }
    }

    /// The first of the lines that name the most columns, required ones before others.
    pub(crate) fn find(sample: &str, columns: &[Column]) -> Option<Self> {
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            let mut cells = Cells::new(delimiter);
            for (line, text) in (1..).zip(sample.lines().take(MAX_TITLE_LINES)) {
                let is_figure = |cell: &&str| cell.starts_with(|c: char| c.is_ascii_digit());
                // Most lines are rows, in which it is a waste to look for names.
                let count = cells
                    .split(text)
                    .filter(|count| 3 * cells.iter().filter(is_figure).count() < 2 * count);
                let Some(count) = count else { continue };
                let header =
                    Self::new(line, delimiter, cells.iter().map(Into::into).collect(), columns);
                let named = header.positions.iter().flatten().count();
                // Words of a sentence may be column names too, so spaces must part nothing else.
                if named > 0 && (delimiter != b' ' || 2 * named > count) {
                    let is_spaced = delimiter == b' ';
                    let rank =
                        (header.missing(columns).count(), is_spaced, columns.len() - named, line);
                    candidates.push((rank, header));
                }
            }
        }
        candidates.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, header)| header)
    }

    /// For a file whose columns are `names`, whatever it says itself.
    pub(crate) fn given(sample: &str, columns: &[Column], names: &[String]) -> Self {
        let misfits = |&delimiter: &u8| {
            let (mut cells, lines) = (Cells::new(delimiter), sample.lines().take(MAX_TITLE_LINES));
            lines.filter(|line| cells.split(line) != Some(names.len())).count()
        };
        let delimiter = DELIMITERS.into_iter().min_by_key(misfits).unwrap_or(b',');
        Self::new(0, delimiter, names.into(), columns)
    }

    /// Gives up the cell that was taken for `column`, which gets the next that has one of its names.
    pub(crate) fn forget(&mut self, column: usize, columns: &[Column]) {
        let mut cells = self.cells.clone();
        self.positions[column].into_iter().for_each(|at| cells[at].clear());
        let mut next = Self::new(self.line, self.delimiter, cells, columns);
        self.positions[column] = next.positions[column];
        self.units[column] = next.units.swap_remove(column);
    }

    /// The seconds in one unit of a column, unless its unit is none of time.
    pub(crate) fn seconds(&self, column: usize) -> Option<f64> {
        seconds_in(&self.units[column])
    }

    /// The required columns that it lacks.
    pub(super) fn missing(&self, columns: &[Column]) -> impl Iterator<Item = &'static str> {
        let absent =
            columns.iter().zip(&self.positions).filter(|(c, at)| c.required && at.is_none());
        absent.map(|(column, _)| column.name)
    }
}
