//! Classes of jobs, by width and by runtime.

use gridweave_core::{Job, Span};

/// The widest job of each class, and what it is called.
const WIDTHS: [(u32, &str); 5] = [
    (1, "1 core"),
    (8, "2 to 8 cores"),
    (64, "9 to 64 cores"),
    (512, "65 to 512 cores"),
    (u32::MAX, "over 512 cores"),
];

/// The longest runtime of each class in hours, and what it is called.
const LENGTHS: [(f64, &str); 3] =
    [(1.0, "up to an hour"), (24.0, "an hour to a day"), (f64::INFINITY, "over a day")];

/// The place and the name of the class of widths that a job is in.
pub(crate) fn width_class(job: Job<'_>) -> (usize, &'static str) {
    let place = class(job, Span::ZERO).0;
    (place, WIDTHS[place].1)
}

pub(super) fn class(job: Job<'_>, runtime: Span) -> (usize, usize) {
    (
        WIDTHS.partition_point(|&(widest, _)| widest < job.cores().0),
        LENGTHS.partition_point(|&(hours, _)| 3600.0 * hours < runtime.as_secs_f64()),
    )
}

pub(super) fn class_name((width, length): (usize, usize)) -> String {
    format!("{}, {}", WIDTHS[width].1, LENGTHS[length].1)
}
