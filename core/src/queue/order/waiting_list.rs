//! The waiting jobs, in their order.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::preemptors::Preemptors;
use crate::model::{Cluster, JobId, Span};

/// A job's place in the queue. One that chose several partitions has a place for each.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) precedence: u64,
    pub(crate) rank: f64,
    /// How long a gap it needs.
    pub(crate) duration: Span,
    /// Among equal ranks it stands where this job would. It is its own id, unless it was requeued.
    pub(crate) seniority: JobId,
    pub(crate) job: JobId,
    pub(crate) slot: u32,
    pub(crate) class: u32,
    pub(crate) need: u32,
    /// Whether a limit, a license, its requeueing or a reservation of its own can hold it.
    pub(crate) is_conditional: bool,
    /// Whether it is a task of an array, and whether it is a part of a heterogeneous job.
    pub(crate) is_task: bool,
    pub(crate) is_part: bool,
    /// Whether it has started in this pass.
    pub(crate) is_gone: bool,
}

impl Entry {
    #[inline]
    fn order(&self, other: &Self) -> Ordering {
        let by_rank = self.rank.partial_cmp(&other.rank).unwrap_or(Ordering::Equal);
        other.precedence.cmp(&self.precedence).then(by_rank).then(
            (self.seniority, self.job, self.class).cmp(&(other.seniority, other.job, other.class)),
        )
    }
}

#[derive(Debug)]
pub(crate) struct WaitingList {
    entries: VecDeque<Entry>,
    /// The places that have been struck out in this pass.
    gone: Vec<usize>,
    preemptors: Option<Preemptors>,
    /// Whether some job stands out of order: behind its preemptors, or by a backfill order.
    is_rearranged: bool,
}

impl WaitingList {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        let preemptors = Preemptors::new(cluster);
        Self { entries: VecDeque::new(), gone: Vec::new(), preemptors, is_rearranged: false }
    }

    /// Puts the entries in their order, with each job behind those that may preempt it. `qos` gives that of a class.
    #[inline]
    pub(crate) fn put_preemptors_first(&mut self, qos: impl Fn(u32) -> Option<usize>) {
        self.restore();
        let Some(preemptors) = &self.preemptors else { return };
        let keys =
            preemptors.keys(&self.entries.iter().map(|entry| qos(entry.class)).collect::<Vec<_>>());
        if !keys.is_sorted() {
            self.sort_by(keys);
        }
    }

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

    /// Puts the entries in the order of these keys, which are in their present order, until the next
    /// [`Self::put_preemptors_first`].
    pub(crate) fn sort_by<K: PartialOrd>(&mut self, keys: Vec<K>) {
        let mut keyed: Vec<_> = keys.into_iter().zip(self.entries.drain(..)).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        self.entries.extend(keyed.into_iter().map(|own| own.1));
        self.is_rearranged = true;
    }

    /// Puts the entries in their own order again.
    fn restore(&mut self) {
        if std::mem::take(&mut self.is_rearranged) {
            self.entries.make_contiguous().sort_by(Entry::order);
        }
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
