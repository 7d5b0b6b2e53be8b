//! Splitting each job's wait by its causes.
//!
//! Jobs that a queue cannot tell apart wait for the same cause at every moment, so they share one clock. A job is
//! charged what its clock has run between its coming and its going, and an instant costs as much as its changed
//! sites have clocks, however many jobs wait.

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::api::call::Engine;
use crate::jobs::Stage;
use crate::metrics::{EarlierAttempt, JobRecord};
use crate::model::{Cause, Ending, JobId, SiteId, Time, WaitCauses, World};
use crate::queue::Waiter;

/// How long some jobs have waited for each cause.
#[derive(Debug)]
struct Clock {
    /// None for a clock that never changes its cause.
    queue: Option<(SiteId, Waiter)>,
    jobs: u32,
    cause: Cause,
    since: Time,
    before: WaitCauses,
}

impl Clock {
    fn new(queue: Option<(SiteId, Waiter)>, cause: Cause, since: Time) -> Self {
        Self { queue, jobs: 0, cause, since, before: WaitCauses::default() }
    }

    fn read(&self, now: Time) -> WaitCauses {
        let mut reading = self.before;
        reading[self.cause] += now - self.since;
        reading
    }
}

#[derive(Debug)]
pub(super) struct CauseMeter {
    /// The first are those that never change, one for each cause.
    clocks: Slab<Clock>,
    /// The other clocks of each site.
    queues: Vec<FxHashMap<Waiter, usize>>,
    /// The clock of each job that waits, and what it read when the job came.
    waiting: FxHashMap<JobId, (usize, WaitCauses)>,
    totals: Vec<WaitCauses>,
    changed: Vec<SiteId>,
}

impl CauseMeter {
    pub(super) fn new(engine: &mut Engine) -> Self {
        engine.fed.jobs.take_moved();
        let world = &engine.fed.world;
        Self {
            clocks: Cause::ALL
                .map(|cause| (cause as usize, Clock::new(None, cause, Time::ZERO)))
                .into_iter()
                .collect(),
            queues: vec![FxHashMap::default(); world.sites().len()],
            waiting: FxHashMap::default(),
            totals: vec![WaitCauses::default(); world.jobs().len()],
            changed: Vec::new(),
        }
    }

    /// Something has happened at these sites in this instant.
    pub(super) fn note(&mut self, sites: &[SiteId]) {
        self.changed.extend(sites);
    }

    /// Works out why jobs wait from the end of this instant on.
    pub(super) fn end_instant(&mut self, engine: &mut Engine) {
        let (mut moved, now) = (engine.fed.jobs.take_moved(), engine.fed.now());
        moved.sort_unstable();
        moved.dedup();
        for job in moved {
            self.stop_clock(job, now);
            if let Some(index) = self.clock_of(engine, job) {
                self.clocks[index].jobs += 1;
                self.waiting.insert(job, (index, self.clocks[index].read(now)));
            }
        }
        self.changed.sort_unstable();
        self.changed.dedup();
        for site in self.changed.drain(..) {
            let sites = &mut engine.fed.sites;
            for (waiter, &index) in &self.queues[site.index()] {
                let is_down = sites.is_down(site);
                let cause =
                    if is_down { Cause::Outage } else { sites.queue(site).cause(waiter, now) };
                let clock = &mut self.clocks[index];
                if cause != clock.cause {
                    (clock.before, clock.cause, clock.since) = (clock.read(now), cause, now);
                }
            }
        }
    }

    fn stop_clock(&mut self, job: JobId, now: Time) {
        let Some((index, came)) = self.waiting.remove(&job) else { return };
        let clock = &mut self.clocks[index];
        let (went, total) = (clock.read(now), &mut self.totals[job.index()]);
        Cause::ALL.into_iter().for_each(|cause| total[cause] += went[cause] - came[cause]);
        clock.jobs -= 1;
        if let Some((site, waiter)) = clock.queue.as_ref().filter(|_| clock.jobs == 0) {
            self.queues[site.index()].remove(waiter);
            self.clocks.remove(index);
        }
    }

    /// The clock that a job now waits by, if it waits.
    fn clock_of(&mut self, Engine { fed, hosts, .. }: &mut Engine, job: JobId) -> Option<usize> {
        let (live, now) = (fed.jobs.get(job)?, fed.now());
        let site = live.site();
        let cause = match live.stage() {
            Stage::New if fed.sites.is_down(site) => Cause::Outage,
            Stage::New | Stage::Blocked => Cause::Held,
            Stage::Locking => Cause::Locks,
            Stage::Queued if hosts.is_in_queue(site, job) => {
                let waiter = fed.sites.queue(site).waiter(fed.world.job(job), now);
                self.changed.push(site);
                return Some(*self.queues[site.index()].entry(waiter).or_insert_with_key(
                    |waiter| {
                        self.clocks.insert(Clock::new(
                            Some((site, waiter.clone())),
                            Cause::Order,
                            now,
                        ))
                    },
                ));
            }
            Stage::Held | Stage::Searching | Stage::Offered | Stage::Queued => Cause::Sharing,
            Stage::Running => return None,
            Stage::Returning => {
                let attempt = live.attempt(fed.world.resubmit_limit());
                (!attempt.is_last).then(|| cause_of_loss(attempt.ending))?
            }
        };
        Some(cause as usize)
    }

    /// Each job's causes, with the runs that it lost.
    pub(super) fn finish(
        mut self,
        world: &World,
        records: &[JobRecord],
        earlier: &[EarlierAttempt],
    ) -> Vec<WaitCauses> {
        let mut saved: Vec<_> = records.iter().map(|record| record.saved).collect();
        for EarlierAttempt { job, attempt, .. } in earlier {
            let (taken, saved) = (attempt.end - attempt.start, &mut saved[job.index()]);
            self.totals[job.index()][cause_of_loss(attempt.ending)] += taken - *saved;
            *saved = *saved - taken;
        }
        // No clock runs while a job has its nodes and waits for them to boot.
        let has_elastic = world.sites().iter().any(|site| site.elastic.is_some());
        for record in if has_elastic { records } else { &[] } {
            let total = &mut self.totals[record.job.index()];
            let booting = record.wait(world.job(record.job)) - total.total();
            total[Cause::Capacity] += booting;
        }
        self.totals
    }
}

fn cause_of_loss(ending: Ending) -> Cause {
    if ending == Ending::Killed { Cause::Outage } else { Cause::Sharing }
}
