//! A site's account of the waiting that sharing has saved its own jobs, less what it has cost them.
//!
//! A replay of the site's history gives the balance. Replays are dear, so between them the site keeps a
//! cautious tally.

use std::collections::BTreeMap;

use super::history::History;
use super::message::Cx;
use super::stake::Stake;
use crate::{Attempt, Cores, Ending, Job, JobId, Reply, Span, Status, Time};

/// The waiting that a site puts up with for each of its jobs, so that it evicts nobody for a trifle.
const TOLERANCE_S: f64 = 12.0;
/// The share of its waiting alone that it will risk besides.
const LEEWAY: f64 = 0.05;
/// The history is replayed again when it has grown by this factor: in debt, and in credit.
const GROWTH: (f64, f64) = (1.1, 2.0);

#[derive(Default)]
pub(super) struct Ledger {
    history: History,
    /// The history's events at the last replay.
    replayed: usize,
    /// The waiting alone that it showed.
    alone_s: f64,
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
    jobs: u32,
}

impl Ledger {
    pub(super) fn guest_cores(&self) -> Cores {
        self.guest_cores
    }

    pub(super) fn job_comes(&mut self, cx: &Cx, job: Job<'_>) {
        if job.fits(cx.site()) {
            self.history.job_comes(job, cx.now());
        }
        self.jobs += 1;
        self.balance += TOLERANCE_S;
    }

    /// A job of this site or another starts here.
    pub(super) fn job_starts(&mut self, cx: &Cx, job: Job<'_>) {
        let (site, now) = (cx.site(), cx.now());
        if job.home() == cx.here() {
            return self.history.job_starts(job, now, site.speed * site.availability_at(now));
        }
        self.guests.insert((now, job.id()), job.cores());
        self.guest_cores += job.cores();
    }

    pub(super) fn guest_stops(&mut self, job: Job<'_>, attempt: &Attempt) {
        self.guest_cores -= self.guests.remove(&(attempt.start, job.id())).unwrap_or_default();
    }

    pub(super) fn job_leaves(&mut self, cx: &Cx, job: Job<'_>, reply: &Reply) {
        let speed = reply.status.map_or(1.0, |status| status.speed);
        self.history.job_starts(job, cx.now(), speed / cx.site().sharing.remote_slowdown);
        if self.away.insert(job.id(), job.cores()).is_none() {
            self.away_cores += u64::from(job.cores().0);
        }
    }

    pub(super) fn job_ends(&mut self, job: Job<'_>, attempt: &Attempt) {
        self.history.job_ends(job, attempt);
        if let Some(cores) = self.away.remove(&job.id()) {
            self.away_cores -= u64::from(cores.0);
            if attempt.ending == Ending::Evicted {
                self.balance -= (attempt.end - attempt.start).as_secs_f64();
            }
        }
    }

    /// Own jobs that run beyond the site's cores would wait if it were alone, and the `delayed` would not.
    pub(super) fn update(&mut self, status: &Status, delayed: usize) {
        self.balance += self.rate * (status.as_of - self.as_of).as_secs_f64();
        self.as_of = status.as_of;
        let excess = self.away_cores.saturating_sub((self.guest_cores + status.free).0.into());
        let spared = excess as f64 * self.away.len() as f64 / self.away_cores.max(1) as f64;
        // Alone, the jobs that are away might have been in the guests' place.
        let blame = if self.away_cores >= self.guest_cores.0.into() { 0.25 } else { 1.0 };
        self.rate = spared - blame * delayed as f64;
    }

    /// Corrects the balance by a replay, if enough has happened since the last. All the replays of a run
    /// are then a few times the work of one.
    pub(super) fn audit(&mut self, cx: &Cx) {
        let growth = if self.balance > 0.0 { GROWTH.1 } else { GROWTH.0 };
        if (self.history.events() as f64) < growth * self.replayed as f64 {
            return;
        }
        self.replayed = self.history.events();
        if let Some(alone_s) = self.history.waiting_alone_s(cx) {
            self.alone_s = alone_s;
            self.balance =
                alone_s + TOLERANCE_S * f64::from(self.jobs) - self.history.waiting_s(cx.now());
        }
    }

    pub(super) fn stake(&self) -> Stake {
        // A wait behind guests is never sure, since the site may evict them.
        let accuracy = if self.guests.is_empty() { self.history.accuracy() } else { 0.0 };
        Stake::new(self.balance.max(0.0) + LEEWAY * self.alone_s, accuracy)
    }

    /// How long the credit lasts at this rate, to the second. It is none if the site is not losing.
    pub(super) fn credit(&self) -> Option<Span> {
        let seconds = || (self.balance / -self.rate).clamp(0.0, u32::MAX.into()) as u64;
        (self.rate < 0.0).then(|| Span::from_secs(seconds()))
    }

    /// The newest guests that have together run for at `most` so long, with their cores.
    pub(super) fn fresh_guests(&self, most: Span) -> impl Iterator<Item = (JobId, Cores)> {
        self.guests.iter().rev().scan(Span::ZERO, move |lost, (&(start, job), &cores)| {
            *lost += self.as_of - start;
            (*lost <= most).then_some((job, cores))
        })
    }

    /// The last start of a guest that still runs.
    pub(super) fn newest_guest(&self) -> Option<Time> {
        self.guests.last_key_value().map(|(&(start, _), _)| start)
    }

    /// The newest first.
    pub(super) fn guests(&self) -> Vec<JobId> {
        self.guests.keys().rev().map(|&(_, job)| job).collect()
    }
}
