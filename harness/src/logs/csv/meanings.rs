//! Names that mean different things in different data sets. The first rows show which is meant.

use super::columns::{
    COLUMNS, END, ESTIMATE, GPUS, NODES, PARTITION, RUNTIME, START, SUBMIT, WAIT, is_no_limit,
};
use crate::input::{Calendar, Header, Moment, Notation, header_key, quoted};
use crate::logs::clock::Stamp;

/// Corrects `header` by the first `rows` below it, and returns a remark on what stays unclear.
pub(super) fn settle(
    header: &mut Header,
    rows: &[Vec<String>],
    calendar: &Calendar,
) -> Option<String> {
    for column in [NODES, GPUS] {
        pass_over_names(header, rows, column);
    }
    let figures = [SUBMIT, START, END, RUNTIME, ESTIMATE].map(|column| header.positions[column]);
    let cells = rows.iter().flat_map(|row| figures.iter().flatten().filter_map(|&at| row.get(at)));
    let mut notation =
        Notation::new(&Vec::from_iter(cells.map(String::as_str)), header.delimiter.into());
    notation.calendar = calendar.clone();
    let sample = Sample { header, rows, notation };
    let (is_queue_a_wait, limit_unit) = (sample.is_queue_a_wait(), sample.limit_unit());
    if is_queue_a_wait {
        let queue = header.positions[PARTITION];
        header.forget(PARTITION, &COLUMNS);
        header.positions[WAIT] = header.positions[WAIT].or(queue);
    }
    if let Some(unit) = limit_unit {
        header.units[ESTIMATE] = unit;
        return None;
    }
    let name = quoted(&header.cells[header.positions[ESTIMATE]?]);
    header.forget(ESTIMATE, &COLUMNS);
    let advice = "name it `estimate_min` or `estimate_s` with `--columns`";
    Some(format!("the column {name} is not used, since its unit is unclear: {advice}"))
}

/// `nodes` may list a job's nodes, and `gpu` name a model. Another column then has the count.
fn pass_over_names(header: &mut Header, rows: &[Vec<String>], column: usize) {
    let Some(at) = header.positions[column] else { return };
    let cells = || {
        rows.iter()
            .filter_map(|row| row.get(at))
            .filter(|cell| cell.contains(|c: char| c.is_ascii_digit()))
    };
    let is_name = |cell: &&String| cell.starts_with(|c: char| c.is_alphabetic() || c == '[');
    if 2 * cells().filter(is_name).count() > cells().count() {
        header.forget(column, &COLUMNS);
    }
}

struct Sample<'a> {
    header: &'a Header,
    rows: &'a [Vec<String>],
    notation: Notation,
}

impl Sample<'_> {
    fn key(&self, column: usize) -> Option<String> {
        Some(header_key(&self.header.cells[self.header.positions[column]?]))
    }

    fn cell<'r>(&self, row: &'r [String], column: usize) -> Option<&'r str> {
        Some(row.get(self.header.positions[column]?)?.as_str()).filter(|cell| !cell.is_empty())
    }

    fn seconds(&self, row: &[String], column: usize) -> Option<f64> {
        let moment: Moment =
            self.notation.moment(self.cell(row, column)?, self.header.seconds(column)?).ok()?;
        Some(Stamp::of(moment).ok()?.earlier.as_secs_f64())
    }

    fn runtime(&self, row: &[String]) -> Option<f64> {
        self.seconds(row, RUNTIME)
            .or_else(|| Some(self.seconds(row, END)? - self.seconds(row, START)?))
    }

    /// In the traces of Helios and Acme, `queue` is the seconds from submission to start.
    fn is_queue_a_wait(&self) -> bool {
        let pair = |row: &Vec<String>| {
            let queue: f64 = self.cell(row, PARTITION)?.parse().ok()?;
            let start = self
                .seconds(row, START)
                .or_else(|| Some(self.seconds(row, END)? - self.runtime(row)?));
            Some((queue, start? - self.seconds(row, SUBMIT)?))
        };
        let pairs = Vec::from_iter(self.rows.iter().filter_map(pair));
        let equal = pairs.iter().filter(|(queue, wait)| (queue - wait).abs() < 1.0).count();
        self.key(PARTITION).is_some_and(|key| key == "queue") && 10 * equal > 9 * pairs.len()
    }

    /// The unit of the estimates, if it is clear. Slurm counts a `time_limit` in minutes, and others
    /// in seconds.
    fn limit_unit(&self) -> Option<String> {
        let given = &self.header.units[ESTIMATE];
        match self.key(ESTIMATE).as_deref() {
            Some("timelimitraw") if given.is_empty() => return Some("min".into()),
            Some("timelimit") if given.is_empty() => {}
            _ => return Some(given.clone()),
        }
        let number = |row: &Vec<String>| {
            let limit = self.cell(row, ESTIMATE).filter(|cell| !is_no_limit(cell))?;
            Some((
                self.notation.number(limit).ok().filter(|&limit| limit > 0.0)?,
                self.runtime(row),
            ))
        };
        let limits = Vec::from_iter(self.rows.iter().filter_map(number));
        let share = |holds: fn(f64, f64) -> bool| {
            let count = limits
                .iter()
                .filter(|(limit, ran)| ran.is_some_and(|ran| holds(*limit, ran)))
                .count();
            count as f64 / limits.len() as f64
        };
        // A job is killed a few minutes after its limit at the latest.
        let over_seconds = share(|limit, ran| ran > limit + 300.0);
        if limits.is_empty() {
            Some(String::new())
        } else if over_seconds > 0.1 {
            (share(|limit, ran| ran > 60.0 * limit + 300.0) <= 0.1).then(|| "min".into())
        } else {
            let are_whole_minutes = limits.iter().all(|(limit, _)| limit % 60.0 == 0.0);
            let are_used = share(|limit, ran| ran > 600.0 && ran > limit / 2.0) > 0.05;
            (over_seconds <= 0.01 && are_whole_minutes && are_used).then(|| "s".into())
        }
    }
}
