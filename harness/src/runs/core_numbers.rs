//! Numbering the cores that jobs ran on. The engine only counts them, but a Gantt chart needs places.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::fmt;
use std::ops::Range;

use gridweave_core::{Cores, Time};

/// Some cores, shown as Batsim shows them: `0-3 7`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CoreSet(Vec<(u32, u32)>);

impl CoreSet {
    pub(super) fn count(&self) -> u32 {
        self.0.iter().map(|&(first, end)| end - first).sum()
    }

    /// Adds cores that it does not have, and joins the ranges that touch.
    pub(super) fn add(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort_unstable();
        self.0.dedup_by(|next, last| {
            let touches = last.1 == next.0;
            if touches {
                last.1 = next.1;
            }
            touches
        });
    }
}

impl fmt::Display for CoreSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &(first, end)) in self.0.iter().enumerate() {
            write!(f, "{}{first}", if index == 0 { "" } else { " " })?;
            if end - first > 1 {
                write!(f, "-{}", end - 1)?;
            }
        }
        Ok(())
    }
}

/// Hands out the lowest free numbers of one node, or of a site that has no nodes.
#[derive(Debug)]
pub(super) struct CoreNumbers {
    all: Range<u32>,
    /// Where each free range ends, by its first number. No two ranges touch.
    free: BTreeMap<u32, u32>,
    taken: BinaryHeap<Reverse<(Time, CoreSet)>>,
}

impl CoreNumbers {
    pub(super) fn new(numbers: Range<u32>) -> Self {
        let free = BTreeMap::from([(numbers.start, numbers.end)]);
        Self { all: numbers, free, taken: BinaryHeap::new() }
    }

    /// As many as are free, up to `cores`. Calls must come in order of start, and then of end.
    pub(super) fn take(&mut self, cores: Cores, period: Range<Time>) -> CoreSet {
        while self.taken.peek().is_some_and(|Reverse((end, _))| *end <= period.start) {
            if let Some(Reverse((_, set))) = self.taken.pop() {
                set.0.into_iter().for_each(|range| self.give_back(range));
            }
        }
        let (mut set, mut needed) = (CoreSet::default(), cores.0);
        while needed > 0
            && let Some((first, end)) = self.free.pop_first()
        {
            let count = needed.min(end - first);
            set.0.push((first, first + count));
            needed -= count;
            if first + count < end {
                self.free.insert(first + count, end);
            }
        }
        self.taken.push(Reverse((period.end, set.clone())));
        set
    }

    /// The same, but a job that finds too few free shares the lowest of the others, as jobs may where a
    /// partition is oversubscribed.
    pub(super) fn take_or_share(&mut self, cores: Cores, period: Range<Time>) -> CoreSet {
        let mut set = self.take(cores, period);
        let is_own = |core: &u32| set.0.iter().any(|&(first, end)| (first..end).contains(core));
        let others = self.all.clone().filter(|core| !is_own(core));
        let shared = others.take((cores.0 - set.count()) as usize).map(|core| (core, core + 1));
        set.add(CoreSet(shared.collect()));
        set
    }

    fn give_back(&mut self, (first, end): (u32, u32)) {
        let end = self.free.remove(&end).unwrap_or(end);
        let before = self.free.range(..first).next_back().filter(|&(_, &until)| until == first);
        self.free.insert(before.map_or(first, |(&from, _)| from), end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_are_filled_from_the_lowest_and_join_when_they_are_free() {
        let mut numbers = CoreNumbers::new(10..18);
        let jobs = [(2, 0, 5), (1, 0, 9), (3, 0, 9), (3, 5, 9), (8, 9, 9), (8, 9, 10)];
        let sets = jobs.map(|(cores, start, end)| {
            numbers.take(Cores(cores), Time::from_secs(start)..Time::from_secs(end)).to_string()
        });
        assert_eq!(sets, ["10-11", "12", "13-15", "10-11 16", "10-17", "10-17"]);
    }
}
