//! Tables to paste into `docs/results`.

pub(crate) fn row(cells: &[impl AsRef<str>]) {
    println!("| {} |", Vec::from_iter(cells.iter().map(AsRef::as_ref)).join(" | "));
}

/// The columns that have `text` are set flush left, and the others flush right.
pub(crate) fn header(titles: &[&str], text: &[usize]) {
    println!();
    row(titles);
    row(&Vec::from_iter(
        (0..titles.len()).map(|at| if text.contains(&at) { "---" } else { "--:" }),
    ));
}

/// Rounded, with commas between the thousands.
pub(crate) fn whole(number: f64) -> String {
    let mut digits = format!("{number:.0}");
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    digits
}
