//! Items that are due soon, in buckets of time.

use fixedbitset::FixedBitSet;

use crate::model::{Span, Time};

const BUCKETS: usize = 1024;

/// The buckets after the open one, whose items the caller holds.
#[derive(Debug)]
pub(super) struct Wheel<T> {
    /// A bucket spans two to this power of microseconds.
    shift: u32,
    open: u64,
    buckets: Vec<Vec<T>>,
    filled: FixedBitSet,
    len: usize,
}

impl<T> Wheel<T> {
    /// A wheel that reaches at least `reach` ahead.
    pub(super) fn new(reach: Span) -> Self {
        Self {
            shift: (reach.as_micros() / BUCKETS as u64 + 1).next_power_of_two().ilog2(),
            open: 0,
            buckets: (0..BUCKETS).map(|_| Vec::new()).collect(),
            filled: FixedBitSet::with_capacity(BUCKETS),
            len: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Opens the bucket of `time`. The wheel must be empty.
    #[inline]
    pub(super) fn open_at(&mut self, time: Time) {
        self.open = time.as_micros() >> self.shift;
    }

    /// Whether `time` is after the open bucket.
    #[inline]
    pub(super) fn is_ahead(&self, time: Time) -> bool {
        time.as_micros() >> self.shift > self.open
    }

    /// Keeps an item that is ahead, or gives it back if it is beyond the wheel's reach.
    #[inline]
    pub(super) fn add(&mut self, time: Time, item: T) -> Option<T> {
        let bucket = time.as_micros() >> self.shift;
        if bucket - self.open >= BUCKETS as u64 {
            return Some(item);
        }
        self.buckets[bucket as usize % BUCKETS].push(item);
        self.filled.insert(bucket as usize % BUCKETS);
        self.len += 1;
        None
    }

    /// Opens the next bucket that has items. The caller must take them all.
    #[inline]
    pub(super) fn open_next(&mut self) -> Option<&mut Vec<T>> {
        const BITS: usize = usize::BITS as usize;
        if self.len == 0 {
            return None;
        }
        loop {
            let index = self.open as usize % BUCKETS;
            let ahead = self.filled.as_slice()[index / BITS] >> (index % BITS);
            if ahead == 0 {
                self.open += (BITS - index % BITS) as u64;
                continue;
            }
            self.open += u64::from(ahead.trailing_zeros());
            let index = self.open as usize % BUCKETS;
            self.filled.remove(index);
            self.len -= self.buckets[index].len();
            return Some(&mut self.buckets[index]);
        }
    }
}
