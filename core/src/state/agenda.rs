//! What is due when.

use std::cmp::{Ordering, Reverse};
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
    #[inline]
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

    #[inline]
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<Event> {
        let in_lane = self.lane.front().filter(|entry| entry.time <= now);
        let in_heap = self.heap.peek().filter(|entry| entry.time <= now);
        let entry = match (in_lane, in_heap) {
            (None, None) => None,
            (Some(a), Some(b)) if b.sequence < a.sequence => self.heap.pop(),
            (Some(_), _) => self.lane.pop_front(),
            (None, Some(_)) => self.heap.pop(),
        };
        if let Some(wheel) = &mut self.wheel
            && self.lane.is_empty()
            && let Some(bucket) = wheel.open_next()
        {
            bucket.sort_unstable_by_key(Entry::key);
            self.lane.extend(bucket.drain(..));
        }
        entry.map(|entry| entry.event)
    }
}

/// When running jobs end. The entry of a job that was killed stays, and its ticket is stale.
#[derive(Debug, Default)]
pub(crate) struct Ends(QuaternaryHeap<Reverse<u128>>);

impl Ends {
    #[inline]
    pub(crate) fn add(&mut self, time: Time, job: JobId, ticket: u32) {
        let time = u128::from(time.as_micros());
        self.0.push(Reverse(time << 64 | (job.index() as u128) << 32 | u128::from(ticket)));
    }

    #[inline]
    pub(crate) fn next_time(&self) -> Option<Time> {
        self.0.peek().map(|Reverse(key)| Time::from_micros((key >> 64) as u64))
    }

    #[inline]
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<(JobId, u32)> {
        self.next_time().filter(|&time| time <= now)?;
        self.0.pop().map(|Reverse(key)| (JobId::new((key >> 32) as u32 as usize), key as u32))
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
