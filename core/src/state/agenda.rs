//! What is due when.

use std::cmp::Ordering;
use std::collections::VecDeque;

use dary_heap::QuaternaryHeap;

use super::wheel::Wheel;
use crate::model::{JobId, Network, Role, SiteId, Time};

/// Something that happens at a site. While the site is down, it waits for the restart.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Event {
    pub(crate) site: SiteId,
    pub(crate) kind: EventKind,
}

/// Larger payloads are in slabs, and an event holds their `slot`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum EventKind {
    Message {
        role: Role,
        from: SiteId,
        slot: u32,
    },
    Timer {
        role: Role,
        slot: u32,
    },
    /// A timer that sleeps if the site's count of changes is still `changes`.
    BackgroundTimer {
        role: Role,
        slot: u32,
        changes: u32,
    },
    Link {
        peer: SiteId,
        is_up: bool,
    },
    DirectoryAnswer {
        slot: u32,
    },
    /// The oldest open query may be overdue. It concerns no site.
    QueryAlarm,
    SearchOverdue {
        job: JobId,
        ticket: u32,
        link: u8,
    },
    PeersOverdue {
        ticket: u32,
        link: u8,
    },
    ProbesArrive {
        slot: u32,
    },
    ProbesReturn {
        slot: u32,
    },
    /// A job was submitted while its home was down, or may now pass its gate.
    Submit {
        job: JobId,
    },
    /// The site's queue asked for a pass at this time, or one of its own jobs may now evict guests.
    Pass,
    /// An input from that site has arrived, unless the link's ticket has changed.
    Transfer {
        from: SiteId,
        ticket: u32,
    },
    /// The site leaves the federation.
    Leave,
    /// The site's scheduler sent a message to one that runs another.
    Bounce {
        peer: SiteId,
    },
    /// A message about a job's copy.
    Copy {
        slot: u32,
    },
    /// The pilot may have been idle for too long.
    PilotIdle {
        pilot: JobId,
    },
    Retry {
        job: JobId,
        ticket: u32,
    },
    Offer {
        job: JobId,
        from: SiteId,
    },
    Reply {
        job: JobId,
        slot: u32,
    },
    /// The site learns that its crash killed a job.
    Killed {
        job: JobId,
        slot: u32,
    },
    Outcome {
        job: JobId,
    },
}

#[derive(Debug)]
struct Entry {
    time: Time,
    sequence: u64,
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
        Self { lane: VecDeque::new(), wheel, heap: QuaternaryHeap::new(), sequence: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.lane.len() + self.wheel.as_ref().map_or(0, Wheel::len) + self.heap.len()
    }

    #[inline]
    pub(crate) fn add(&mut self, time: Time, site: SiteId, kind: EventKind) {
        self.sequence += 1;
        self.heap.push(Entry { time, sequence: self.sequence, event: Event { site, kind } });
    }

    /// The same as `add`, and faster for an event that is a network's latency away.
    #[inline(always)]
    pub(crate) fn add_soon(&mut self, time: Time, site: SiteId, kind: EventKind) {
        self.sequence += 1;
        let entry = Entry { time, sequence: self.sequence, event: Event { site, kind } };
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
    pub(crate) fn is_due(&self, now: Time) -> bool {
        let is_due = |entry: &Entry| entry.time <= now;
        self.lane.front().is_some_and(is_due) || self.heap.peek().is_some_and(is_due)
    }

    #[inline(always)]
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<Event> {
        let in_heap = self.heap.peek().filter(|entry| entry.time <= now);
        let is_first = |entry: &&Entry| {
            entry.time <= now && in_heap.is_none_or(|other| entry.sequence < other.sequence)
        };
        let Some(&Entry { event, .. }) = self.lane.front().filter(is_first) else {
            return in_heap.is_some().then(|| self.heap.pop())?.map(|entry| entry.event);
        };
        self.lane.pop_front();
        if self.lane.is_empty() && self.wheel.is_some() {
            self.refill_lane();
        }
        Some(event)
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
                add(&mut agenda, time, site, EventKind::Pass);
                expected.insert((time, site));
                for _ in 0..pops.min(expected.len()) {
                    now = agenda.next_time().unwrap();
                    prop_assert_eq!(Some((now, agenda.pop_due(now).unwrap().site)), expected.pop_first());
                }
                prop_assert_eq!(agenda.len(), expected.len());
            }
        }
    }
}
