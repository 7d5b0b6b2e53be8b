//! The clock, and what the engine must do next: events at their times, and steps within an instant.
//!
//! A feature never calls a policy. It adds an event or a step here, which the engine takes once the
//! present call has returned. So no policy is re-entered.

mod event;
mod wheel;

use std::cmp::Ordering;
use std::collections::VecDeque;

use dary_heap::QuaternaryHeap;

pub(crate) use self::event::{Event, Step};
use self::wheel::Wheel;
use crate::model::{Network, SiteId, Time};

#[derive(Debug)]
struct Entry {
    time: Time,
    sequence: u64,
    site: SiteId,
    event: Event,
}

impl Entry {
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.time.as_micros()) << 64 | u128::from(self.sequence)
    }
}

impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Entry {}

/// Events in order of time, and within an instant in the order in which they were added.
#[derive(Debug)]
pub(crate) struct Agenda {
    now: Time,
    steps: VecDeque<Step>,
    /// Messages mostly arrive in the order in which they are sent, and then need no heap.
    lane: VecDeque<Entry>,
    /// With jitter they do not. They wait here, and enter the lane a bucket at a time.
    wheel: Option<Wheel<Entry>>,
    heap: QuaternaryHeap<Entry>,
    sequence: u64,
}

impl Agenda {
    pub(crate) fn new(network: &Network) -> Self {
        let wheel =
            (!network.jitter.is_zero()).then(|| Wheel::new(network.latency + network.jitter));
        let (steps, lane, heap) = Default::default();
        Self { now: Time::ZERO, steps, lane, wheel, heap, sequence: 0 }
    }

    #[inline]
    pub(crate) fn now(&self) -> Time {
        self.now
    }

    #[inline]
    pub(crate) fn advance(&mut self, now: Time) {
        self.now = now;
    }

    #[inline]
    pub(crate) fn add_step(&mut self, step: Step) {
        self.steps.push_back(step);
    }

    #[inline]
    pub(crate) fn has_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    #[inline]
    pub(crate) fn pop_step(&mut self) -> Option<Step> {
        self.steps.pop_front()
    }

    /// How many events are pending.
    pub(crate) fn len(&self) -> usize {
        self.lane.len() + self.wheel.as_ref().map_or(0, Wheel::len) + self.heap.len()
    }

    #[inline]
    pub(crate) fn add(&mut self, time: Time, site: SiteId, event: Event) {
        self.sequence += 1;
        self.heap.push(Entry { time, sequence: self.sequence, site, event });
    }

    /// The same as `add`, and faster for an event that is a network's latency away.
    #[inline(always)]
    pub(crate) fn add_soon(&mut self, time: Time, site: SiteId, event: Event) {
        self.sequence += 1;
        let entry = Entry { time, sequence: self.sequence, site, event };
        match (&mut self.wheel, self.lane.back()) {
            (Some(wheel), None) => wheel.open_at(time),
            (Some(wheel), _) if wheel.is_ahead(time) => {
                return wheel.add(time, entry).into_iter().for_each(|far| self.heap.push(far));
            }
            (_, Some(last)) if last.time > time => return self.heap.push(entry),
            _ => {}
        }
        self.lane.push_back(entry);
    }

    #[inline]
    pub(crate) fn next_time(&self) -> Option<Time> {
        match (self.lane.front(), self.heap.peek()) {
            (Some(a), Some(b)) => Some(a.time.min(b.time)),
            (a, b) => a.or(b).map(|entry| entry.time),
        }
    }

    #[inline(always)]
    pub(crate) fn is_due(&self) -> bool {
        let is_due = |entry: &Entry| entry.time <= self.now;
        self.lane.front().is_some_and(is_due) || self.heap.peek().is_some_and(is_due)
    }

    #[inline(always)]
    pub(crate) fn pop_due(&mut self) -> Option<(SiteId, Event)> {
        let now = self.now;
        let in_heap = self.heap.peek().filter(|entry| entry.time <= now);
        let is_first = |entry: &&Entry| {
            entry.time <= now && in_heap.is_none_or(|other| entry.sequence < other.sequence)
        };
        let Some(&Entry { site, event, .. }) = self.lane.front().filter(is_first) else {
            return in_heap
                .is_some()
                .then(|| self.heap.pop())?
                .map(|entry| (entry.site, entry.event));
        };
        self.lane.pop_front();
        if self.lane.is_empty() && self.wheel.is_some() {
            self.refill_lane();
        }
        Some((site, event))
    }

    fn refill_lane(&mut self) {
        if let Some(bucket) = self.wheel.as_mut().and_then(Wheel::open_next) {
            // Entries came in order of sequence, and a stable sort keeps that.
            bucket.sort_by_key(|entry| entry.time);
            let spent = std::mem::take(&mut self.lane).into();
            self.lane = std::mem::replace(bucket, spent).into();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Span;

    proptest! {
        #[test]
        fn events_come_in_order_of_time_and_then_of_adding(
            jitter in 0..3000u64,
            steps in prop::collection::vec((0..6000u64, any::<bool>(), 0..3usize), 0..300),
        ) {
            let mut network = Network::with_latency(Span::from_micros(10));
            network.jitter = Span::from_micros(jitter);
            let (mut agenda, mut now) = (Agenda::new(&network), Time::ZERO);
            let mut expected = std::collections::BTreeSet::new();
            for (index, (delay, is_soon, pops)) in steps.into_iter().enumerate() {
                let (time, site) = (now + Span::from_micros(delay / 8 * 8), SiteId::new(index));
                let add = if is_soon { Agenda::add_soon } else { Agenda::add };
                add(&mut agenda, time, site, Event::Pass);
                expected.insert((time, site));
                for _ in 0..pops.min(expected.len()) {
                    now = agenda.next_time().unwrap();
                    agenda.advance(now);
                    prop_assert_eq!(Some((now, agenda.pop_due().unwrap().0)), expected.pop_first());
                }
                prop_assert_eq!(agenda.len(), expected.len());
            }
        }
    }
}
