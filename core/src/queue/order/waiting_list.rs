//! The waiting jobs, in their order.
//!
//! A short queue is one sorted list. A deep one files its jobs in lines of like ones, so that a pass
//! can rule out a line, and a policy can rank one, at the cost of one job. The order is the same either way.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::{Index, RangeInclusive};

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::aging::Aging;
use super::entry::{Entry, Standing};
use super::line::{Label, Line, Ticket};
use super::preemptors::Preemptors;
use crate::model::{Cluster, JobId, Span, Time};
use crate::queue::sorted::{Item, Position};

/// Where an entry is kept. It holds until the list is next closed up, added to or sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub(super) line: u32,
    pub(super) position: Position,
}

impl Spot {
    const NO_LINE: u32 = u32::MAX;

    #[inline]
    pub(super) fn loose(index: usize) -> Self {
        Self { line: Self::NO_LINE, position: Position { chunk: 0, index: index as u32 } }
    }

    #[inline]
    pub(super) fn head(line: u32) -> Self {
        Self { line, position: Position::default() }
    }

    /// Whether it is in no line.
    #[inline]
    pub(crate) fn is_loose(self) -> bool {
        self.line == Self::NO_LINE
    }
}

/// The line that an entry may stand in.
pub(crate) struct Filing {
    /// Passes treat the jobs of one kind alike, but for their needs and durations.
    pub(crate) kind: u32,
    /// Its member and how it ages, unless it keeps its rank.
    pub(crate) aging: Option<(usize, Aging)>,
}

#[derive(Debug, Default)]
pub(crate) struct WaitingList {
    /// The entries that are in no line.
    pub(super) loose: VecDeque<Entry>,
    pub(super) lines: Slab<Line>,
    by_label: FxHashMap<Label, SmallVec<[u32; 2]>>,
    /// The lines, in the order of their first jobs.
    pub(super) heads: Vec<(Standing, u32)>,
    /// By its slot, where each job is that stands in a line.
    filed: Vec<Option<(u32, Ticket)>>,
    len: usize,
    /// When the lines that age were last ranked.
    as_of: Time,
    /// What has been struck out in this pass: indexes of loose entries, and slots of the others.
    gone: (Vec<usize>, Vec<u32>),
    preemptors: Option<Preemptors>,
    /// Whether some job stands out of order: behind its preemptors, or by a backfill order.
    is_rearranged: bool,
    looks: Cell<u64>,
}

impl WaitingList {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        Self { preemptors: Preemptors::new(cluster), ..Self::default() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn loose_count(&self) -> usize {
        self.loose.len()
    }

    /// How often an entry has been walked over or ranked.
    pub(crate) fn looks(&self) -> u64 {
        self.looks.get()
    }

    #[inline]
    pub(super) fn count_looks(&self, count: usize) {
        self.looks.set(self.looks.get() + count as u64);
    }

    /// The entries that are in no line, in order.
    #[inline]
    pub(crate) fn loose(&self) -> impl ExactSizeIterator<Item = (Spot, &Entry)> {
        self.count_looks(self.loose.len());
        self.loose.iter().enumerate().map(|(index, entry)| (Spot::loose(index), entry))
    }

    /// The first entry of each line, with the needs of all its jobs.
    #[inline]
    pub(crate) fn heads(&self) -> impl Iterator<Item = (Spot, impl Iterator<Item = u32>)> {
        self.count_looks(self.heads.len());
        self.heads.iter().map(|&(_, line)| (Spot::head(line), self.lines[line as usize].needs()))
    }

    #[inline]
    pub(super) fn line(&self, spot: Spot) -> Option<&Line> {
        self.lines.get(spot.line as usize)
    }

    #[inline]
    pub(crate) fn rank(&self, spot: Spot) -> f64 {
        let entry = &self[spot];
        self.line(spot).map_or(entry.rank, |line| line.rank(entry, self.as_of))
    }

    #[inline(always)]
    pub(super) fn standing(&self, spot: Spot) -> Standing {
        match self.line(spot) {
            Some(line) => line.standing(&line.jobs[spot.position], self.as_of),
            None => self[spot].standing(),
        }
    }

    /// No job in the line of this one is longer. A loose entry is a line by itself.
    #[inline]
    pub(crate) fn longest_like(&self, spot: Spot) -> Span {
        self.line(spot).map_or_else(|| self[spot].duration, Line::longest)
    }

    /// The first job of that line, from `spot` on, whose duration is within `range`.
    #[inline]
    pub(crate) fn find_like(&self, spot: Spot, range: &RangeInclusive<Span>) -> Option<Spot> {
        match self.line(spot) {
            Some(line) => Some(Spot { position: line.find(spot.position, range)?, ..spot }),
            None => range.contains(&self[spot].duration).then_some(spot),
        }
    }

    /// The first job of that line, from `spot` on, that does not stand before `other`.
    #[inline]
    pub(crate) fn catch_up(&self, spot: Spot, other: Spot) -> Option<Spot> {
        if spot.line == other.line {
            return (!spot.is_loose() || spot >= other).then_some(spot.max(other));
        }
        let standing = self.standing(other);
        if self.standing(spot) >= standing {
            return Some(spot);
        }
        let line = self.line(spot)?;
        let is_before = |entry: &Entry| line.standing(entry, self.as_of) < standing;
        let position = line.jobs.partition_point(is_before);
        line.jobs.get(position).map(|_| Spot { position, ..spot })
    }

    /// The first place of the job in `slot`.
    pub(crate) fn find(&self, job: JobId, slot: u32) -> Option<Spot> {
        let Some(&Some((line, ticket))) = self.filed.get(slot as usize) else {
            return self.loose.iter().position(|entry| entry.job == job).map(Spot::loose);
        };
        let position = self.lines[line as usize].jobs.partition_point(|own| own.key() < ticket);
        Some(Spot { line, position })
    }

    #[inline]
    pub(crate) fn insert(&mut self, entry: Entry) {
        let standing = entry.standing();
        self.len += 1;
        if self.loose.back().is_none_or(|last| last.standing() < standing) {
            return self.loose.push_back(entry);
        }
        self.loose.insert(self.loose.partition_point(|other| other.standing() < standing), entry);
    }

    /// Strikes out a place, and the job's others if it has any. No spot changes until [`Self::close_up`].
    #[inline]
    pub(crate) fn strike_out(&mut self, spot: Spot, has_others: bool) {
        let (Entry { job, slot, .. }, index) = (self[spot], spot.position.index as usize);
        if let Some(line) = self.lines.get_mut(spot.line as usize) {
            line.jobs[spot.position].is_gone = true;
            return self.gone.1.push(slot);
        }
        for index in if has_others { 0..self.loose.len() } else { index..index + 1 } {
            if self.loose[index].job == job {
                self.loose[index].is_gone = true;
                self.gone.0.push(index);
            }
        }
    }

    #[inline]
    pub(crate) fn close_up(&mut self) {
        let (loose, filed) = &mut self.gone;
        self.len -= loose.len() + filed.len();
        if loose.len() > 8 {
            self.loose.retain(|entry| !entry.is_gone);
        } else {
            loose.sort_unstable();
            loose.iter().rev().for_each(|&index| _ = self.loose.remove(index));
        }
        loose.clear();
        while let Some(slot) = self.gone.1.pop() {
            let (line, ticket) = self.filed[slot as usize].take().expect("a job left twice");
            self.change_line(line, |line| line.remove(ticket));
        }
    }
}

/// Lines.
impl WaitingList {
    /// Moves the loose entries to the lines that `filing` gives. Those that age were ranked at `as_of`. Where
    /// jobs stand behind their preemptors, it does nothing.
    pub(crate) fn file(&mut self, as_of: Time, mut filing: impl FnMut(&Entry) -> Option<Filing>) {
        if self.preemptors.is_some() {
            return;
        }
        self.as_of = as_of;
        let mut loose = std::mem::take(&mut self.loose);
        self.count_looks(loose.len());
        loose.retain(|&entry| filing(&entry).map(|own| self.file_one(entry, own)).is_none());
        self.loose = loose;
    }

    fn file_one(&mut self, mut entry: Entry, Filing { kind, aging }: Filing) {
        let (member, aging) = aging.unzip();
        let like = self.by_label.entry((kind, member)).or_default();
        let line = like.iter().copied().find(|&line| self.lines[line as usize].aging == aging);
        let line = line.unwrap_or_else(|| {
            like.push(self.lines.insert(Line::new((kind, member), aging)) as u32);
            like[like.len() - 1]
        });
        entry.rank = aging.map_or(entry.rank, |_| 0.0);
        self.filed.resize(self.filed.len().max(entry.slot as usize + 1), None);
        self.filed[entry.slot as usize] = Some((line, entry.key()));
        self.change_line(line, |line| line.insert(entry));
    }

    /// Changes a line's jobs, and keeps it in its place among the others.
    #[inline]
    fn change_line(&mut self, index: u32, change: impl FnOnce(&mut Line)) {
        let line = &mut self.lines[index as usize];
        let head = |line: &Line| {
            Some((line.standing(line.jobs.get(Position::default())?, self.as_of), index))
        };
        let before = head(line);
        change(line);
        let after = head(line);
        if after == before {
            return;
        }
        if let Some(before) = before {
            self.heads.remove(self.heads.partition_point(|&other| other < before));
        }
        if let Some(after) = after {
            self.heads.insert(self.heads.partition_point(|&other| other < after), after);
        } else {
            let label = self.lines.remove(index as usize).label;
            self.by_label.entry(label).or_default().retain(|other| *other != index);
        }
    }

    /// Gives the loose entries in turn new ranks, and the lines the aging that their first jobs have at `as_of`.
    /// Gives whether the order changed.
    pub(crate) fn rerank(
        &mut self,
        ranks: &[f64],
        as_of: Time,
        mut aging: impl FnMut(&Entry) -> Aging,
    ) -> bool {
        let agings: Vec<Aging> = self.heads().map(|(spot, _)| aging(&self[spot])).collect();
        let is_changed = !agings.is_empty() && self.would_change(ranks, &agings, as_of);
        self.as_of = as_of;
        for ((standing, line), aging) in self.heads.iter_mut().zip(agings) {
            let line = &mut self.lines[*line as usize];
            line.aging = Some(aging);
            *standing = line.standing(&line.jobs[Position::default()], as_of);
        }
        self.heads.sort();
        let loose = self.loose.make_contiguous();
        loose.iter_mut().zip(ranks).for_each(|(entry, &rank)| entry.rank = rank);
        let is_sorted = loose.is_sorted_by_key(Entry::standing);
        if !is_sorted {
            loose.sort_by_key(Entry::standing);
        }
        is_changed || !is_sorted
    }

    /// Whether any two jobs would change places, with these ranks for the loose entries and these agings for the
    /// lines in the order of their heads.
    ///
    /// Of a stretch of a line that has one rank before and one after, only the ends can tell. Ever more stretches
    /// are looked at, from the youngest on, since a change mostly shows among the first few.
    fn would_change(&self, ranks: &[f64], agings: &[Aging], as_of: Time) -> bool {
        let mut moves = Vec::new();
        let mut lines = Vec::new();
        for (&(standing, line), aging) in self.heads.iter().zip(agings) {
            let line = &self.lines[line as usize];
            let ranks =
                move |own: &Entry| [line.rank(own, self.as_of), aging.rank(as_of - own.submit)];
            let first = &line.jobs[Position::default()];
            moves.push([standing, first.standing_at(ranks(first)[1])]);
            let ends = line.stretches(ranks).flatten();
            lines.push(ends.map(move |own| ranks(own).map(|rank| own.standing_at(rank))));
        }
        let loose = self.loose.iter().zip(ranks);
        moves.extend(loose.map(|(entry, &rank)| [entry.standing(), entry.standing_at(rank)]));
        for round in 1.. {
            moves.sort_by_key(|own| own[0]);
            if !moves.is_sorted_by_key(|own| own[1]) {
                return true;
            }
            let known = moves.len();
            lines.iter_mut().for_each(|line| moves.extend(line.take(1 << round)));
            self.count_looks(moves.len() - known);
            if moves.len() == known {
                break;
            }
        }
        false
    }
}

/// Orders that hold for one pass. A list that has them has no lines.
impl WaitingList {
    /// Puts the entries in their order, with each job behind those that may preempt it. `qos` gives that of a class.
    #[inline]
    pub(crate) fn put_preemptors_first(&mut self, qos: impl Fn(u32) -> Option<usize>) {
        if std::mem::take(&mut self.is_rearranged) {
            self.loose.make_contiguous().sort_by_key(Entry::standing);
        }
        let Some(preemptors) = &self.preemptors else { return };
        let keys = preemptors.keys(&Vec::from_iter(self.loose().map(|own| qos(own.1.class))));
        if !keys.is_sorted() {
            self.sort_by(keys);
        }
    }

    /// Puts the entries in the order of these keys, which are in their present order, until the next
    /// [`Self::put_preemptors_first`].
    pub(crate) fn sort_by<K: PartialOrd>(&mut self, keys: Vec<K>) {
        let mut keyed: Vec<_> = keys.into_iter().zip(self.loose.drain(..)).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        self.loose.extend(keyed.into_iter().map(|own| own.1));
        self.is_rearranged = true;
    }
}

impl Index<Spot> for WaitingList {
    type Output = Entry;

    #[inline(always)]
    fn index(&self, spot: Spot) -> &Entry {
        match self.line(spot) {
            Some(line) => &line.jobs[spot.position],
            None => &self.loose[spot.position.index as usize],
        }
    }
}
