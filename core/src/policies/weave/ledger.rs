//! A site's estimate of the waiting that sharing has saved its own jobs, less what it has cost them.

use std::collections::BTreeMap;

use crate::{Attempt, Cores, Ending, Job, JobId, Span, Status, Time};

#[derive(Default)]
pub(super) struct Ledger {
    /// In seconds of waiting, up to `as_of`.
    balance: f64,
    as_of: Time,
    /// How many jobs fewer wait now than would alone.
    rate: f64,
    /// The guests that run here, by their start.
    guests: BTreeMap<(Time, JobId), Cores>,
    guest_cores: Cores,
    /// This site's jobs that are elsewhere.
    away: BTreeMap<JobId, Cores>,
    away_cores: u64,
}

impl Ledger {
    pub(super) fn guest_cores(&self) -> Cores {
        self.guest_cores
    }

    pub(super) fn guest_starts(&mut self, job: Job<'_>, now: Time) {
        self.guests.insert((now, job.id()), job.cores());
        self.guest_cores += job.cores();
    }

    pub(super) fn guest_stops(&mut self, job: Job<'_>, attempt: &Attempt) {
        self.guest_cores -= self.guests.remove(&(attempt.start, job.id())).unwrap_or_default();
    }

    pub(super) fn job_leaves(&mut self, job: Job<'_>) {
        if self.away.insert(job.id(), job.cores()).is_none() {
            self.away_cores += u64::from(job.cores().0);
        }
    }

    pub(super) fn job_returns(&mut self, job: Job<'_>, attempt: &Attempt) {
        if let Some(cores) = self.away.remove(&job.id()) {
            self.away_cores -= u64::from(cores.0);
            if attempt.ending == Ending::Evicted {
                self.balance -= (attempt.end - attempt.start).as_secs_f64();
            }
        }
    }

    /// Own jobs that run beyond the site's cores would wait if it were alone. Those at the head of
    /// `waiting` that fit within its cores would run.
    pub(super) fn update(&mut self, status: &Status, waiting: impl Iterator<Item = Cores>) {
        self.balance += self.rate * (status.as_of - self.as_of).as_secs_f64();
        self.as_of = status.as_of;
        let own = u64::from((status.cores - status.free - self.guest_cores).0) + self.away_cores;
        self.rate = match u64::from(status.cores.0).checked_sub(own) {
            None => {
                (own - u64::from(status.cores.0)) as f64 * self.away.len() as f64
                    / self.away_cores as f64
            }
            Some(_) if self.guests.is_empty() => 0.0,
            Some(room) => {
                let take = |room: &mut u64, cores: Cores| {
                    room.checked_sub(cores.0.into()).map(|left| *room = left)
                };
                -(waiting.scan(room, take).count() as f64)
            }
        };
    }

    /// The newest guests that hold the `lacking` cores, unless they have run for over `most` in all.
    pub(super) fn fresh_guests(&self, mut lacking: Cores, most: Span) -> Option<Vec<JobId>> {
        let (mut lost, mut chosen) = (Span::ZERO, Vec::new());
        for (&(start, job), &cores) in self.guests.iter().rev() {
            lost += self.as_of - start;
            if lacking == Cores(0) || lost > most {
                break;
            }
            lacking -= cores;
            chosen.push(job);
        }
        (lacking == Cores(0)).then_some(chosen)
    }

    /// The newest guests that hold twice the `lacking` cores, or none if the site is in credit or they
    /// all hold too few. On nodes, the first that hold enough may not be in the right place.
    pub(super) fn evictable(&self, lacking: Cores) -> Vec<JobId> {
        if self.balance > 0.0 || self.guest_cores < lacking {
            return Vec::new();
        }
        let mut wanted = 2 * i64::from(lacking.0.max(1));
        let newest = self.guests.iter().rev().take_while(|(_, cores)| {
            let is_wanted = wanted > 0;
            wanted -= i64::from(cores.0);
            is_wanted
        });
        newest.map(|(&(_, job), _)| job).collect()
    }
}
