//! Pilots: guests that hold cores for their home, and run its jobs on them.
//!
//! A pilot stands in its host's queue under the id of the job that it is modelled on, and asks for what
//! that job asks for. The jobs inside it are in no queue.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::copies::Hold;
use crate::model::{Allocation, Cores, JobId, SiteId, Span, Time};

/// The metric that counts the core-seconds that pilots held with no job on them.
pub(crate) const IDLE_METRIC: &str = "idle_pilot_core_s";

/// How long a pilot stays.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lease {
    /// It leaves if it has had no job this long after its start...
    pub(crate) first_idle: Span,
    /// ...or has been empty this long since its last.
    pub(crate) next_idle: Span,
    /// It takes no job once it has run this long, and leaves when it is empty.
    pub(crate) retire: Span,
}

/// One home's pilots at one host.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Census {
    pub(crate) queued: u32,
    /// Those that run and have no job.
    pub(crate) idle: u32,
}

#[derive(Debug)]
pub(crate) struct Pilot {
    pub(crate) lease: Lease,
    /// None while it queues.
    pub(crate) hold: Option<Hold>,
    pub(crate) allocation: Option<Allocation>,
    /// The jobs that run in it, or will when their input has come.
    pub(crate) jobs: Vec<JobId>,
    /// The cores that are promised to none of them.
    pub(crate) room: Cores,
    /// When it leaves unless it has a job.
    pub(crate) leaves_at: Time,
}

impl Pilot {
    /// The cores that it has for a further job.
    pub(crate) fn room_at(&self, now: Time) -> Cores {
        self.hold
            .filter(|hold| now < hold.start + self.lease.retire)
            .map_or(Cores(0), |_| self.room)
    }
}

/// A job's place in a pilot.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Seat {
    pub(crate) pilot: JobId,
    /// The room that it takes.
    pub(crate) cores: Cores,
}

#[derive(Debug, Default)]
pub(crate) struct Pilots {
    all: BTreeMap<Key, Pilot>,
    pub(crate) seats: FxHashMap<JobId, Seat>,
    /// For each host, the pilots whose room has changed since its scheduler last asked.
    pub(crate) news: FxHashMap<SiteId, Vec<JobId>>,
    /// None until a pilot has started.
    meter: Option<IdleMeter>,
}

/// The cores that pilots hold with no job on them.
#[derive(Debug, Clone, Copy, Default)]
struct IdleMeter {
    cores: u64,
    since: Time,
    core_micros: u128,
}

/// A pilot's host, its home and its id.
pub(crate) type Key = (SiteId, SiteId, JobId);

impl Pilots {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Pilot> {
        self.all.get(&key)
    }

    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut Pilot> {
        self.all.get_mut(&key)
    }

    pub(crate) fn insert(&mut self, key: Key, pilot: Pilot) {
        self.all.insert(key, pilot);
    }

    pub(crate) fn remove(&mut self, key: Key) -> Option<Pilot> {
        self.all.remove(&key)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Key, &Pilot)> {
        self.all.iter()
    }

    /// One home's pilots at one host.
    pub(crate) fn of(&self, host: SiteId, home: SiteId) -> impl Iterator<Item = (&Key, &Pilot)> {
        self.all.range((host, home, JobId::new(0))..=(host, home, JobId::new(usize::MAX)))
    }

    #[inline]
    pub(crate) fn seat(&self, job: JobId) -> Option<Seat> {
        if self.seats.is_empty() { None } else { self.seats.get(&job).copied() }
    }

    /// From `now` on, `more` cores are idle and `fewer` are not.
    pub(crate) fn count_idle(&mut self, more: Cores, fewer: Cores, now: Time) {
        let meter = self.meter.get_or_insert_default();
        meter.core_micros += u128::from(meter.cores) * u128::from((now - meter.since).as_micros());
        meter.cores = meter.cores + u64::from(more.0) - u64::from(fewer.0);
        meter.since = now;
    }

    /// The idle core-seconds until `now`, if any pilot ever started.
    pub(crate) fn idle_core_s(&mut self, now: Time) -> Option<f64> {
        self.meter?;
        self.count_idle(Cores(0), Cores(0), now);
        self.meter.map(|meter| meter.core_micros as f64 / 1e6)
    }
}
