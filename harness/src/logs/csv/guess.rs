//! The `--columns` to try for a table whose layout is not known.

use crate::input::{Cells, DELIMITERS, Moment, Notation, header_key, parse_clock};
use crate::logs::clock::UNIX_TIME;

/// How many rows are looked at.
const ROWS: usize = 100;
const STATES: [&str; 4] = ["COMPLETED", "FAILED", "TIMEOUT", "CANCELLED"];

/// What all the values of a column are.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Instant,
    Clock,
    State,
    Number,
    Other,
}

/// A name for each column, by what its values look like, if that finds all that a job needs.
pub(in crate::logs) fn columns_to_try(sample: &str) -> Option<String> {
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| table(sample, delimiter));
    let (titles, columns) = tables.max_by_key(|(_, columns)| columns.len())?;
    let kinds = Vec::from_iter(columns.iter().map(|cells| kind(cells)));
    let mut names = vec![None; kinds.len()];
    let mut name =
        |name: &'static str, kind: Kind, hints: &[&str], fits: &dyn Fn(usize) -> bool| {
            let free = || {
                (0..kinds.len()).filter(|&at| names[at].is_none() && kinds[at] == kind && fits(at))
            };
            let is_hinted = |&at: &usize| {
                titles.get(at).is_some_and(|title| hints.iter().any(|hint| title.contains(hint)))
            };
            let at = free().find(is_hinted).or(free().next());
            at.map(|at| names[at] = Some(name)).is_some()
        };
    let numbers = |at: usize| columns[at].iter().filter_map(|cell| cell.parse::<f64>().ok());
    let any = |_| true;
    let is_id = |at| {
        at == 0 && numbers(0).is_sorted_by(|one, next| one < next) && numbers(0).next() != Some(0.0)
    };
    let instants = kinds.iter().filter(|&&kind| kind == Kind::Instant).count();
    if instants > 0 || kinds.len() > 3 {
        let _ = name("job_id", Kind::Other, &[], &|at| at == 0)
            || name("job_id", Kind::Number, &[], &is_id);
    }
    let has_submit = name("submit", Kind::Instant, &["sub"], &any)
        || name("submit", Kind::Number, &["sub", "arr"], &|at| numbers(at).is_sorted());
    for (instant, least) in [("eligible", 4), ("start", 3), ("end", 3)] {
        name(instant, Kind::Instant, &[instant], &|_| instants >= least);
    }
    let is_width = |at| numbers(at).all(|count| count.fract() == 0.0 && count < 1e7);
    let has_runtime = name("elapsed", Kind::Clock, &["run", "dur", "used"], &any)
        || instants >= 3
        || name("runtime", Kind::Number, &["run", "dur", "len", "sec"], &any);
    name("timelimit", Kind::Clock, &[], &any);
    name("state", Kind::State, &[], &any);
    let has_width = name("ncpus", Kind::Number, &["core", "cpu", "proc", "slot"], &is_width);
    let names = Vec::from_iter(names.into_iter().map(|name| name.unwrap_or("other")));
    (has_submit && has_runtime && has_width).then(|| names.join(","))
}

/// The titles, if there are any, and the columns of the rows that have the commonest width.
fn table(sample: &str, delimiter: u8) -> Option<(Vec<String>, Vec<Vec<String>>)> {
    let mut cells = Cells::new(delimiter);
    let row = |line| cells.split(line).map(|_| Vec::from_iter(cells.iter().map(String::from)));
    let mut rows = Vec::from_iter(sample.lines().take(ROWS).filter_map(row));
    let count = |width| rows.iter().filter(|row| row.len() == width).count();
    let width =
        rows.iter().map(Vec::len).max_by_key(|&width| count(width)).filter(|&width| width >= 3)?;
    rows.retain(|row| row.len() == width);
    let has_figures =
        |row: &Vec<String>| row.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
    let (rows, titles): (Vec<_>, Vec<_>) = rows.into_iter().partition(has_figures);
    let titles = titles.first().into_iter().flatten().map(|title| header_key(title)).collect();
    Some((titles, (0..width).map(|at| rows.iter().map(|row| row[at].clone()).collect()).collect()))
}

/// The kind of most of `cells`.
fn kind(cells: &[String]) -> Kind {
    let notation = Notation::new(&[], ',');
    let kind = |cell: &String| match notation.moment(cell, 1.0) {
        _ if parse_clock(cell).is_some() => Kind::Clock,
        _ if STATES.iter().any(|state| cell.starts_with(state)) => Kind::State,
        Ok(Moment::After(time)) if time.as_secs_f64() < UNIX_TIME.as_secs_f64() => Kind::Number,
        Ok(_) => Kind::Instant,
        Err(_) => Kind::Other,
    };
    let kinds = Vec::from_iter(cells.iter().filter(|cell| !cell.is_empty()).map(kind));
    let is_usual =
        |kind: &Kind| 2 * kinds.iter().filter(|other| *other == kind).count() > kinds.len();
    kinds.iter().copied().find(is_usual).unwrap_or(Kind::Other)
}
