//! When running jobs end.

use std::cmp::Reverse;

use dary_heap::QuaternaryHeap;

use crate::model::{JobId, Time};

/// The most ends that move into the heap together, unless they are all at one time.
const BATCH: usize = 32;

/// A time, a job and its ticket as one number, which compares without a branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End(u128);

impl End {
    #[inline]
    fn micros(self) -> u64 {
        (self.0 >> 64) as u64
    }

    #[inline]
    fn job(self) -> JobId {
        JobId::new((self.0 >> 32) as u32 as usize)
    }
}

/// Ends in order of time, and then of job. That of a job that was killed stays, and its ticket is stale.
///
/// One heap of all would miss the cache at every level, so only the next few are in order.
#[derive(Debug)]
pub(crate) struct Ends {
    /// Those up to `limit`. It is empty only if there are no others.
    near: QuaternaryHeap<Reverse<End>>,
    limit: u64,
    /// The others, by the highest bit in which their time differs from `limit`.
    far: [Vec<End>; u64::BITS as usize],
    /// A bit for each of those lists that is not empty.
    filled: u64,
}

impl Ends {
    pub(crate) fn new() -> Self {
        Self { near: QuaternaryHeap::new(), limit: 0, far: [const { Vec::new() }; _], filled: 0 }
    }

    #[inline]
    pub(crate) fn add(&mut self, time: Time, job: JobId, ticket: u32) {
        if self.near.is_empty() {
            self.limit = time.as_micros();
        }
        let time = u128::from(time.as_micros());
        self.file(End(time << 64 | (job.index() as u128) << 32 | u128::from(ticket)));
    }

    #[inline]
    fn file(&mut self, end: End) {
        if end.micros() <= self.limit {
            return self.near.push(Reverse(end));
        }
        let bit = (end.micros() ^ self.limit).ilog2();
        self.far[bit as usize].push(end);
        self.filled |= 1 << bit;
    }

    #[inline]
    pub(crate) fn next_time(&self) -> Option<Time> {
        self.near.peek().map(|Reverse(end)| Time::from_micros(end.micros()))
    }

    /// The next job that ends by `now`, and its ticket. `foresee` hears of the jobs that end soon after.
    #[inline]
    pub(crate) fn pop_due(
        &mut self,
        now: Time,
        foresee: impl FnMut(JobId),
    ) -> Option<(JobId, u32)> {
        self.next_time().filter(|&time| time <= now)?;
        let Reverse(end) = self.near.pop()?;
        if self.near.is_empty() && self.filled != 0 {
            self.draw_near();
            self.near.iter().map(|Reverse(end)| end.job()).for_each(foresee);
        }
        Some((end.job(), end.0 as u32))
    }

    /// Moves `limit` into the first list. No higher bit of it changes, so the other lists stay as they are.
    fn draw_near(&mut self) {
        let bit = self.filled.trailing_zeros();
        self.filled &= self.filled - 1;
        let mut ends = std::mem::take(&mut self.far[bit as usize]);
        let times = ends.iter().map(|end| end.micros());
        let limit = if ends.len() <= BATCH { times.max() } else { times.min() };
        self.limit = limit.unwrap_or(self.limit);
        ends.drain(..).for_each(|end| self.file(end));
        self.far[bit as usize] = ends;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Span;

    proptest! {
        #[test]
        fn ends_come_in_order_of_time_and_then_of_job(
            steps in prop::collection::vec((0..300u64, 0..60u32, 0..7usize), 0..600),
            widest_shift in 1..60u32,
        ) {
            let (mut ends, mut now) = (Ends::new(), Time::ZERO);
            let mut expected = std::collections::BTreeSet::new();
            let count = steps.len();
            for (index, (delay, shift, pops)) in steps.into_iter().enumerate() {
                let time = now + Span::from_micros(delay << (shift % widest_shift));
                let job = JobId::new(index * 7 % 601);
                ends.add(time, job, index as u32);
                expected.insert((time, job, index as u32));
                let pops = if index + 1 == count { expected.len() } else { pops.saturating_sub(4) };
                for _ in 0..pops.min(expected.len()) {
                    now = ends.next_time().unwrap();
                    let (job, ticket) = ends.pop_due(now, |_| ()).unwrap();
                    prop_assert_eq!(Some((now, job, ticket)), expected.pop_first());
                }
            }
            prop_assert_eq!(ends.next_time(), None);
        }
    }
}
