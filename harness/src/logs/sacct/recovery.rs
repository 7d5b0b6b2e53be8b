//! Placing the cells of a row whose free text holds the delimiter or a line end.
//!
//! sacct quotes nothing, so a job named `a|b` pushes the cells after it one place to the right. A
//! column's shift is how many surplus cells lie before it. Shifts never fall from left to right, they
//! rise only at a column of free text, and a typed column allows only those at which it finds its
//! type. A value is used only if one place is left for it.

use super::columns::Field;
use super::row::is_plausible;
use crate::input::{Notation, trim};

/// A set of shifts: bit `n` stands for a shift of `n` cells.
type Shifts = u128;

/// Each column's text, or `None` where it could be in two places. `None` if the row fits in no way.
pub(super) fn place<'a>(
    line: &'a str,
    delimiter: &str,
    fields: &[Field],
    notation: &Notation,
) -> Option<Vec<Option<&'a str>>> {
    let mut starts = vec![0];
    let cuts = line.match_indices(delimiter).take(fields.len() + Shifts::BITS as usize);
    starts.extend(cuts.map(|(at, _)| at + delimiter.len()));
    let surplus = starts.len().checked_sub(fields.len()).filter(|&n| n < Shifts::BITS as usize)?;
    starts.push(line.len() + delimiter.len());
    let cells = |from: usize, to: usize| &line[starts[from]..starts[to] - delimiter.len()];

    let fitting = |column: usize, shifts: Shifts| {
        let fits = |&shift: &usize| {
            let cell = || cells(column + shift, column + shift + 1);
            shifts >> shift & 1 == 1 && is_plausible(fields[column], cell(), notation)
        };
        (0..=surplus).filter(fits).fold(0, |fitting: Shifts, shift| fitting | 1 << shift)
    };
    // `shifts[c]` holds at the left edge of column `c`: first from the left, then from both sides.
    let mut shifts: Vec<Shifts> = vec![1];
    for (column, field) in fields.iter().enumerate() {
        let fitting = fitting(column, shifts[column]);
        shifts[column] = fitting;
        shifts.push(if field.may_hold(delimiter) {
            fitting | fitting.wrapping_neg()
        } else {
            fitting
        });
    }
    shifts[fields.len()] &= 1 << surplus;
    for (column, field) in fields.iter().enumerate().rev() {
        let after = shifts[column + 1];
        let up_to_highest = Shifts::MAX.checked_shr(after.leading_zeros())?;
        shifts[column] &= if field.may_hold(delimiter) { up_to_highest } else { after };
    }

    let edge = |column: usize| {
        shifts[column].is_power_of_two().then(|| column + shifts[column].trailing_zeros() as usize)
    };
    let text = |column| Some(trim(cells(edge(column)?, edge(column + 1)?)));
    (shifts[0] != 0).then(|| (0..fields.len()).map(text).collect())
}
