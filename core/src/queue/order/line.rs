//! Waiting jobs that a pass can rule out together.

use std::cell::Cell;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::aging::Aging;
use super::entry::{Entry, Standing, sortable};
use crate::model::{JobId, Span, Time};
use crate::queue::sorted::{Item, Position, SortedList};

/// The shortest and the longest of some jobs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Durations(Span, Span);

impl Durations {
    #[inline]
    fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    #[inline]
    fn overlap(self, range: &RangeInclusive<Span>) -> bool {
        self.0 <= *range.end() && *range.start() <= self.1
    }
}

/// What finds an entry in its line.
pub(super) type Ticket = (u64, JobId);

impl Item for Entry {
    type Key = Ticket;
    type Summary = Durations;
    const NOTHING: Durations = Durations(Span::FOR_EVER, Span::ZERO);

    #[inline]
    fn key(&self) -> Ticket {
        (sortable(self.rank), self.job)
    }

    #[inline]
    fn include(&self, all: &mut Durations) {
        *all = all.with(Durations(self.duration, self.duration));
    }

    #[inline]
    fn exclude(&self, all: &mut Durations, others: &[Self]) {
        let is_extreme = self.duration == all.0 || self.duration == all.1;
        if is_extreme && others.iter().all(|other| other.duration != self.duration) {
            *all = Self::summary_of(others);
        }
    }
}

/// The kind of a line's jobs, and their member if they age.
pub(super) type Label = (u32, Option<usize>);

/// Jobs of one kind, whose order among themselves never changes. It is never empty.
#[derive(Debug)]
pub(super) struct Line {
    pub(super) label: Label,
    /// None if each job keeps its own rank.
    pub(super) aging: Option<Aging>,
    pub(super) jobs: SortedList<Entry>,
    /// A removal leaves them loose, and a failed search tightens them.
    durations: Cell<Durations>,
    /// How many of its jobs have each need.
    needs: SmallVec<[(u32, u32); 2]>,
}

impl Line {
    pub(super) fn new(label: Label, aging: Option<Aging>) -> Self {
        let (jobs, durations) = (SortedList::new(), Cell::new(Entry::NOTHING));
        Self { label, aging, jobs, durations, needs: SmallVec::new() }
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        entry.include(self.durations.get_mut());
        match self.needs.iter_mut().find(|own| own.0 == entry.need) {
            Some((_, count)) => *count += 1,
            None => self.needs.push((entry.need, 1)),
        }
        self.jobs.insert(entry);
    }

    pub(super) fn remove(&mut self, ticket: Ticket) {
        let need = self.jobs.remove(ticket).expect("the job is in its line").need;
        self.needs.retain(|(own, count)| {
            *count -= u32::from(*own == need);
            *count > 0
        });
    }

    #[inline]
    pub(super) fn needs(&self) -> impl Iterator<Item = u32> {
        self.needs.iter().map(|own| own.0)
    }

    /// No job of it is longer.
    #[inline]
    pub(super) fn longest(&self) -> Span {
        self.durations.get().1
    }

    /// The rank of one of its jobs, if they were last ranked at `as_of`.
    #[inline]
    pub(super) fn rank(&self, entry: &Entry, as_of: Time) -> f64 {
        self.aging.as_ref().map_or(entry.rank, |aging| aging.rank(as_of - entry.submit))
    }

    #[inline]
    pub(super) fn standing(&self, entry: &Entry, as_of: Time) -> Standing {
        entry.standing_at(self.rank(entry, as_of))
    }

    /// The first job from that position on whose duration is within `range`.
    #[inline]
    pub(super) fn find(&self, from: Position, range: &RangeInclusive<Span>) -> Option<Position> {
        match self.jobs.get(from) {
            Some(entry) if range.contains(&entry.duration) => Some(from),
            _ if self.durations.get().overlap(range) => self.search(from, range),
            _ => None,
        }
    }

    fn search(&self, from: Position, range: &RangeInclusive<Span>) -> Option<Position> {
        let chunks = &self.jobs.chunks[..];
        let mut later = (from.chunk..).zip(&chunks[from.chunk as usize..]);
        let found = later.find_map(|(chunk, own)| {
            let skipped = if chunk == from.chunk { from.index } else { 0 };
            let jobs = own.summary.overlap(range).then(|| &own.items[skipped as usize..])?;
            let index = jobs.iter().position(|entry| range.contains(&entry.duration))?;
            Some(Position { chunk, index: skipped + index as u32 })
        });
        if found.is_none() && from.chunk == 0 {
            self.durations
                .set(chunks.iter().fold(Entry::NOTHING, |all, own| all.with(own.summary)));
        }
        found
    }

    /// From its last job backwards, the first and the last job of each stretch to which `key` gives one value.
    /// No value may come in two stretches.
    pub(super) fn stretches<K: PartialEq>(
        &self,
        key: impl Fn(&Entry) -> K,
    ) -> impl Iterator<Item = [&Entry; 2]> {
        let mut end = self.jobs.end();
        std::iter::from_fn(move || {
            let last = &self.jobs[self.jobs.before(end)?];
            let own = key(last);
            end = self.jobs.partition_point(|other| other.job < last.job && key(other) != own);
            Some([&self.jobs[end], last])
        })
    }
}
