//! Going through the waiting jobs in their order, wherever they are kept.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use either::Either;

use super::entry::{Entry, Standing};
use super::waiting_list::{Spot, WaitingList};
use crate::model::Span;

/// A merge of the loose entries and the lines. It borrows nothing, so that jobs can start along the way.
#[derive(Debug, Default)]
pub(crate) struct Walk {
    /// How many of the loose entries, and of the lines' first jobs, it has given.
    loose: usize,
    heads: usize,
    /// The next job of each line that it has begun, but for that of the last job given.
    begun: BinaryHeap<Reverse<(Standing, Spot)>>,
    /// That job, and the longest of its line that is still wanted.
    last: Option<(Spot, Span)>,
    /// How many of the jobs behind it in its chunk are wanted, and known to be next.
    in_a_row: u32,
}

impl Walk {
    #[inline]
    pub(crate) fn restart(&mut self) {
        (self.loose, self.heads, self.last, self.in_a_row) = (0, 0, None, 0);
        self.begun.clear();
    }

    #[inline(always)]
    pub(crate) fn next(&mut self, list: &WaitingList) -> Option<Spot> {
        list.count_looks(1);
        match &mut self.last {
            _ if list.heads.is_empty() => self.next_loose(list),
            Some((spot, _)) if self.in_a_row > 0 => {
                (spot.position.index, self.in_a_row) = (spot.position.index + 1, self.in_a_row - 1);
                Some(*spot)
            }
            _ => self.merge(list),
        }
    }

    /// Says that no job like the last one matters if it is longer than this, or at all. Such jobs may still come.
    #[inline]
    pub(crate) fn skip_longer(&mut self, longest: Option<Span>) {
        (self.last, self.in_a_row) = (self.last.map(|last| last.0).zip(longest), 0);
    }

    #[inline]
    fn next_loose(&mut self, list: &WaitingList) -> Option<Spot> {
        let spot = (self.loose < list.loose.len()).then(|| Spot::loose(self.loose))?;
        self.loose += 1;
        Some(spot)
    }

    #[inline(never)]
    fn merge(&mut self, list: &WaitingList) -> Option<Spot> {
        let own = self.last.take().and_then(|(last, longest)| {
            let line = list.line(last)?;
            let position = line.find(line.jobs.after(last.position), &(Span::ZERO..=longest))?;
            let spot = Spot { position, ..last };
            Some((list.standing(spot), spot))
        });
        let loose = list.loose.get(self.loose).map_or(Standing::LAST, Entry::standing);
        let (head, line) = list.heads.get(self.heads).copied().unwrap_or((Standing::LAST, 0));
        let begun = self.begun.peek().map_or(Standing::LAST, |next| next.0.0);
        let unbegun = loose.min(head);
        let spot = match own {
            Some((standing, spot)) if standing < begun.min(unbegun) => {
                let last = list.lines[spot.line as usize].jobs.last_in_chunk(spot.position);
                if list.standing(Spot { position: last, ..spot }) < begun.min(unbegun) {
                    self.in_a_row = last.index - spot.position.index;
                }
                spot
            }
            Some(own) if begun < unbegun => {
                std::mem::replace(&mut *self.begun.peek_mut()?, Reverse(own)).0.1
            }
            None if begun < unbegun => self.begun.pop()?.0.1,
            _ => {
                self.begun.extend(own.map(Reverse));
                if loose <= head {
                    return self.next_loose(list);
                }
                self.heads += 1;
                Spot::head(line)
            }
        };
        self.last = Some((spot, Span::FOR_EVER));
        Some(spot)
    }
}

impl WaitingList {
    /// All entries, in order.
    #[inline]
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        match self.heads.is_empty() {
            true => Either::Left(self.loose.iter()),
            false => Either::Right(Merged {
                list: self,
                left: self.len(),
                front: Walk::default(),
                back: BinaryHeap::new(),
            }),
        }
    }

    /// The entry before this one in its line, or among the loose ones.
    fn before(&self, spot: Spot) -> Option<(Standing, Spot)> {
        let spot = match self.line(spot) {
            Some(line) => Spot { position: line.jobs.before(spot.position)?, ..spot },
            None => Spot::loose(spot.position.index.checked_sub(1)? as usize),
        };
        Some((self.standing(spot), spot))
    }
}

struct Merged<'a> {
    list: &'a WaitingList,
    left: usize,
    front: Walk,
    /// The last entry of each line that has yet to be given, once one has been asked for.
    back: BinaryHeap<(Standing, Spot)>,
}

impl<'a> Iterator for Merged<'a> {
    type Item = &'a Entry;

    fn next(&mut self) -> Option<&'a Entry> {
        self.left = self.left.checked_sub(1)?;
        Some(&self.list[self.front.next(self.list)?])
    }
}

impl<'a> DoubleEndedIterator for Merged<'a> {
    fn next_back(&mut self) -> Option<&'a Entry> {
        let list = self.list;
        self.left = self.left.checked_sub(1)?;
        if self.back.is_empty() {
            let lines = list.lines.iter();
            let ends =
                lines.map(|(line, own)| Spot { line: line as u32, position: own.jobs.end() });
            let ends = ends.chain([Spot::loose(list.loose.len())]);
            self.back.extend(ends.filter_map(|end| list.before(end)));
        }
        let (_, spot) = self.back.pop()?;
        self.back.extend(list.before(spot));
        Some(&list[spot])
    }
}
