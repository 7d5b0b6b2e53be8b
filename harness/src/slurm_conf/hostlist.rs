//! Slurm's short form for lists of nodes, such as `gpu_a[001-120,140],login1`.
//!
//! The small libraries for this lose the zeros of `n[099-100]` or refuse an underscore.

use gridweave_core::Cluster;

use crate::input::quoted;

/// Every name of a list, in its order.
pub(crate) fn expand(list: &str) -> Result<Vec<String>, String> {
    let mut is_in_brackets = false;
    let items = list.split(|letter: char| {
        is_in_brackets = letter == '[' || is_in_brackets && letter != ']';
        !is_in_brackets && (letter == ',' || letter.is_whitespace())
    });
    let mut names = Vec::new();
    for item in items.filter(|item| !item.is_empty()) {
        let more = expand_item(item, Cluster::MAX_NODES - names.len()).ok_or_else(|| {
            format!(
                "{} is no list of at most 1,000,000 nodes such as `n[01-16],gpu1`",
                quoted(list)
            )
        })?;
        names.extend(more);
    }
    Ok(names)
}

/// The names of an item such as `rack[1-2]n[01-16]`, if it is well formed and has at most `room`.
fn expand_item(item: &str, room: usize) -> Option<Vec<String>> {
    let mut parts = item.split('[');
    let mut names = vec![parts.next()?.to_owned()];
    for part in parts {
        let (ranges, suffix) = part.split_once(']')?;
        let mut numbers = Vec::new();
        for range in ranges.split(',') {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let width = low.trim().len();
            let (low, high): (u64, u64) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
            if high.checked_sub(low)? >= (room / names.len()).saturating_sub(numbers.len()) as u64 {
                return None;
            }
            numbers.extend((low..=high).map(|number| format!("{number:0width$}{suffix}")));
        }
        let ends = |name| numbers.iter().map(move |number| format!("{name}{number}"));
        names = names.iter().flat_map(ends).collect();
    }
    (names.len() <= room && !names[0].contains(']') && names[0].len() <= 255).then_some(names)
}

/// A short list that [`expand`] turns into these names, in their order.
pub(crate) fn fold<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let numbered: Vec<_> = names.into_iter().map(split_number).collect();
    let follows = |(_, first): &(&str, &str), (_, second): &(&str, &str)| {
        let next = first.parse::<u64>().ok().and_then(|number| number.checked_add(1));
        next.is_some_and(|next| format!("{next:0width$}", width = first.len()) == *second)
    };
    let is_number = |digits: &str| digits.parse::<u64>().is_ok();
    let items = numbered.chunk_by(|a, b| a.0 == b.0 && is_number(a.1) && is_number(b.1));
    let item = |alike: &[(&str, &str)]| match alike {
        [(prefix, digits)] => format!("{prefix}{digits}"),
        _ => {
            let ranges = alike.chunk_by(follows).map(|run| match run {
                [(_, first), .., (_, last)] => format!("{first}-{last}"),
                _ => run[0].1.to_owned(),
            });
            format!("{}[{}]", alike[0].0, Vec::from_iter(ranges).join(","))
        }
    };
    Vec::from_iter(items.map(item)).join(",")
}

fn split_number(name: &str) -> (&str, &str) {
    name.split_at(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len())
}

/// Orders names as Slurm orders its nodes: `n9` comes before `n10`.
pub(super) fn sort_key(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let zeros = if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
        [&b"0".repeat(zeros), run].concat()
    };
    runs.flat_map(padded).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The names are those that `scontrol show hostnames` prints.
    #[test]
    fn lists_expand_as_in_slurm() {
        for (list, names) in [
            ("n[099-101]", "n099 n100 n101"),
            ("gpu_a[9-10,07],b", "gpu_a9 gpu_a10 gpu_a07 b"),
            ("r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"),
            ("a1 a2", "a1 a2"),
        ] {
            assert_eq!(expand(list).unwrap().join(" "), names);
        }
    }

    #[test]
    fn broken_and_endless_lists_are_refused() {
        for list in ["n[1-", "n1]", "n[]", "n[3-1]", "n[a]", "n[0-18446744073709551615]"] {
            assert!(expand(list).is_err(), "{list}");
        }
        assert!(expand("a[1-2000]b[1-2000]").is_err());
    }

    #[test]
    fn neighbors_fold_into_ranges() {
        assert_eq!(fold(["n08", "n09", "n10", "n12", "login", "g1"]), "n[08-10,12],login,g1");
    }

    proptest! {
        #[test]
        fn what_is_folded_expands_again(names in prop::collection::vec("[ab]0?[019]{0,2}", 0..12)) {
            prop_assert_eq!(expand(&fold(names.iter().map(String::as_str))).unwrap(), names);
        }
    }
}
