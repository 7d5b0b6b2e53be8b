//! The waiting jobs, in their order.

use std::cmp::Ordering;
use std::collections::VecDeque;

use crate::model::{JobId, Span};

/// A job's place in the queue. One that chose several partitions has a place for each.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) precedence: u64,
    pub(crate) rank: f64,
    /// How long it is expected to run here.
    pub(crate) duration: Span,
    pub(crate) job: JobId,
    pub(crate) slot: u32,
    pub(crate) class: u32,
    pub(crate) need: u32,
    /// Whether a limit, a license or a reservation of its own can hold it.
    pub(crate) is_conditional: bool,
    /// Whether it has started in this pass.
    pub(crate) is_gone: bool,
}

impl Entry {
    #[inline]
    fn order(&self, other: &Self) -> Ordering {
        let by_rank = self.rank.partial_cmp(&other.rank).unwrap_or(Ordering::Equal);
        other
            .precedence
            .cmp(&self.precedence)
            .then(by_rank)
            .then((self.job, self.class).cmp(&(other.job, other.class)))
    }
}

#[derive(Debug, Default)]
pub(crate) struct WaitingList {
    entries: VecDeque<Entry>,
    /// The places that have been struck out in this pass.
    gone: Vec<usize>,
}

impl WaitingList {
    #[inline]
    pub(crate) fn entries(&self) -> &VecDeque<Entry> {
        &self.entries
    }

    pub(crate) fn insert(&mut self, entry: Entry) {
        let is_last = self.entries.back().is_none_or(|last| last.order(&entry).is_lt());
        let index = if is_last {
            self.entries.len()
        } else {
            self.entries.partition_point(|other| other.order(&entry).is_lt())
        };
        self.entries.insert(index, entry);
    }

    /// Gives each entry in turn a new rank. Gives whether the order changed.
    pub(crate) fn rerank(&mut self, ranks: &[f64]) -> bool {
        let entries = self.entries.make_contiguous();
        entries.iter_mut().zip(ranks).for_each(|(entry, &rank)| entry.rank = rank);
        let is_changed = !entries.is_sorted_by(|a, b| a.order(b).is_le());
        if is_changed {
            entries.sort_by(Entry::order);
        }
        is_changed
    }

    /// The first place of a job.
    pub(crate) fn find(&self, job: JobId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.job == job)
    }

    /// Strikes out a place, and the job's others if it has any. No index changes until [`Self::close_up`].
    pub(crate) fn strike_out(&mut self, index: usize, has_others: bool) {
        let job = self.entries[index].job;
        let places = if has_others { 0..self.entries.len() } else { index..index + 1 };
        for index in places {
            if self.entries[index].job == job {
                self.entries[index].is_gone = true;
                self.gone.push(index);
            }
        }
    }

    pub(crate) fn close_up(&mut self) {
        if self.gone.len() > 8 {
            self.entries.retain(|entry| !entry.is_gone);
        } else {
            self.gone.sort_unstable();
            self.gone.iter().rev().for_each(|&index| _ = self.entries.remove(index));
        }
        self.gone.clear();
    }
}
