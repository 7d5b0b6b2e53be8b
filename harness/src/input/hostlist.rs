//! Slurm's short form for lists of nodes, such as `gpu_a[001-120,140],login1`.
//!
//! The small libraries for this lose the zeros of `n[099-100]` or refuse an underscore.

use std::ops::RangeInclusive;

use gridweave_core::Cluster;

use super::wording::quoted;
use crate::output::count;

/// The longest name of a node, as Linux has it for a host.
const MAX_NAME: usize = 64;

/// Every name of a list, in its order. A list beyond a limit is refused before any name is made.
pub(crate) fn expand(list: &str) -> Result<Vec<String>, String> {
    expand_at_most(list, Cluster::MAX_NODES as u64)
}

/// The same with another limit on their number.
pub(crate) fn expand_at_most(list: &str, most: u64) -> Result<Vec<String>, String> {
    let mut is_in_brackets = false;
    let items = list.split(|letter: char| {
        is_in_brackets = letter == '[' || is_in_brackets && letter != ']';
        !is_in_brackets && (letter == ',' || letter.is_whitespace())
    });
    let fail = |cause: &str| format!("{} {cause}", quoted(list));
    let patterns: Option<Vec<_>> = items.filter(|item| !item.is_empty()).map(Pattern::of).collect();
    let patterns = patterns.ok_or_else(|| fail("is no list of nodes such as `n[01-16],gpu1`"))?;
    if patterns.iter().any(|pattern| pattern.longest() > MAX_NAME) {
        return Err(fail("has a name longer than the limit of 64 letters"));
    } else if patterns.iter().map(Pattern::count).fold(0, u64::saturating_add) > most {
        return Err(fail(&format!("has more than the limit of {} nodes", count(most))));
    }
    Ok(patterns.iter().flat_map(Pattern::names).collect())
}

/// An item such as `rack[1-2]n[01-16]`.
struct Pattern<'a> {
    prefix: &'a str,
    /// The ranges in each pair of brackets, and the text that follows it.
    parts: Vec<(Vec<Numbers>, &'a str)>,
}

/// A range, and the digits to which its numbers are padded.
type Numbers = (RangeInclusive<u64>, usize);

impl<'a> Pattern<'a> {
    fn of(item: &'a str) -> Option<Self> {
        let numbers = |range: &str| {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let range = low.trim().parse().ok()?..=high.trim().parse().ok()?;
            (!range.is_empty()).then_some((range, low.trim().len()))
        };
        let part = |part: &'a str| {
            let (ranges, suffix) = part.split_once(']').filter(|(_, rest)| !rest.contains(']'))?;
            Some((ranges.split(',').map(numbers).collect::<Option<_>>()?, suffix))
        };
        let mut parts = item.split('[');
        let prefix = parts.next().filter(|prefix| !prefix.contains(']'))?;
        Some(Self { prefix, parts: parts.map(part).collect::<Option<_>>()? })
    }

    fn count(&self) -> u64 {
        let size = |(range, _): &Numbers| (range.end() - range.start()).saturating_add(1);
        let sizes = self
            .parts
            .iter()
            .map(|(ranges, _)| ranges.iter().map(size).fold(0, u64::saturating_add));
        sizes.fold(1, u64::saturating_mul)
    }

    fn longest(&self) -> usize {
        let digits = |(range, width): &Numbers| range.end().to_string().len().max(*width);
        let parts = self
            .parts
            .iter()
            .map(|(ranges, suffix)| ranges.iter().map(digits).max().unwrap_or(0) + suffix.len());
        self.prefix.len() + parts.sum::<usize>()
    }

    fn names(&self) -> Vec<String> {
        self.parts.iter().fold(vec![self.prefix.to_owned()], |starts, (ranges, suffix)| {
            let numbers = || {
                ranges
                    .iter()
                    .flat_map(|(range, width)| range.clone().map(move |number| (number, *width)))
            };
            let names = starts.iter().flat_map(|start| {
                numbers().map(move |(number, width)| format!("{start}{number:0width$}{suffix}"))
            });
            names.collect()
        })
    }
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
pub(crate) fn sort_key(name: &str) -> Vec<u8> {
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
