//! What a site does with the jobs that it has: queueing, starting and stopping them.
//!
//! This is where the queue's decisions meet the guests. What a queue starts or stops under an id may be
//! the job, a copy of it or a pilot, and a job may run in the queue's cores or in a pilot's.

use std::cmp::Reverse;

use rand::RngExt;
use slab::Slab;

use crate::agenda::{Event, Step};
use crate::federation::Federation;
use crate::guests::{Admission, Copies, Entrant, Note, PilotCount, Pilots};
use crate::jobs::{Hold, Stage};
use crate::model::{Attempt, Ending, JobId, SiteId, Span};
use crate::queue::{Claimants, Decisions, Inbound, Load, Status, Stop, Waiting};

/// Why a guest is sent home when its host and its home are no longer both members.
pub(crate) const PARTED: &str = "one of the two sites has left";

#[derive(Debug)]
pub(crate) struct Hosts {
    admission: Admission,
    copies: Copies,
    pilots: Pilots,
    /// The attempts that a crash killed, until their sites restart and learn of it.
    killed: Slab<Attempt>,
    /// For what a pass decides, so that no pass allocates.
    buffer: Decisions,
}

/// Jobs that wait.
impl Hosts {
    pub(crate) fn new(fed: &Federation) -> Self {
        let (copies, pilots, killed, buffer) = Default::default();
        Self { admission: Admission::new(fed), copies, pilots, killed, buffer }
    }

    #[inline]
    pub(crate) fn admission(&mut self) -> &mut Admission {
        &mut self.admission
    }

    /// The copies, and the way into a queue that their steps need.
    pub(crate) fn copies(&mut self) -> (&mut Copies, &mut Admission) {
        (&mut self.copies, &mut self.admission)
    }

    /// The pilots, and the way into a queue that their steps need.
    pub(crate) fn pilots(&mut self) -> (&mut Pilots, &mut Admission) {
        (&mut self.pilots, &mut self.admission)
    }

    pub(crate) fn count_pilots(&self, host: SiteId, home: SiteId) -> PilotCount {
        self.pilots.count(host, home)
    }

    /// Whether what a site's queue knows by that id is a copy or a pilot.
    #[inline]
    fn is_stand_in(&self, fed: &Federation, site: SiteId, job: JobId) -> bool {
        self.copies.is_at(site, job) || self.pilots.is_at(fed, site, job)
    }

    /// Whether a site has the job itself or a stand-in, so that it can take nothing else under that id.
    pub(crate) fn is_taken(&self, fed: &Federation, site: SiteId, job: JobId) -> bool {
        self.is_stand_in(fed, site, job)
            || fed.jobs.get(job).is_some_and(|live| live.site() == site)
    }

    /// Whether a job that counts as queued at a site is in its queue, and waits for neither its input nor a pilot.
    pub(crate) fn is_in_queue(&self, site: SiteId, job: JobId) -> bool {
        !self.pilots.is_seated(job) && !self.admission.is_staging(site, job)
    }

    /// Has a job wait at the site that has it: for the queue or, if it has a seat, for its pilot.
    #[inline(always)]
    pub(crate) fn enqueue(&mut self, fed: &mut Federation, job: JobId) {
        let site = fed.jobs.enqueue(job);
        self.copies.discard(fed, &mut self.admission, site, job);
        if self.pilots.is_seated(job) {
            if !self.admission.fetch_input(fed, site, job, Entrant::Job) {
                self.board(fed, site, job);
            }
            return;
        }
        if self.pilots.is_at(fed, site, job) {
            self.interrupt(fed, site, job, Stop::Requeue);
            self.pilots.withdraw(fed, &mut self.admission, site, job);
        }
        self.admission.arrive(fed, site, job, Entrant::Job);
    }

    /// Takes a job out of the queue, if it is there, and revokes its copies. Gives whether it was there.
    #[inline(always)]
    pub(crate) fn withdraw(&mut self, fed: &mut Federation, job: JobId) -> bool {
        self.copies.revoke(fed, job);
        let is_queued = fed.jobs[job].stage() == Stage::Queued;
        if is_queued {
            fed.jobs.withdraw(job, fed.agenda.now());
            self.give_up_place(fed, job);
        }
        is_queued
    }

    fn give_up_place(&mut self, fed: &mut Federation, job: JobId) {
        let site = fed.jobs[job].site();
        if self.pilots.is_seated(job) {
            self.admission.cancel_input(fed, site, job, Entrant::Job);
            self.pilots.unseat(fed, site, job);
        } else {
            self.admission.leave(fed, site, job);
        }
    }

    /// Lets in the guests whose input has come over a link.
    pub(crate) fn receive_inputs(
        &mut self,
        fed: &mut Federation,
        [from, site]: [SiteId; 2],
        ticket: u32,
    ) {
        for (job, taken) in self.admission.take_inputs(fed, [from, site], ticket) {
            self.copies.receive_input(site, job, taken);
            if !self.admission.receive_input(fed, site, job, taken) {
                self.board(fed, site, job);
            }
            fed.mark_changed(site);
        }
    }

    /// A site leaves the federation. Its guests that wait go home, and so do its own jobs that wait
    /// elsewhere. Those that run are left to end. Gives the refusals of copies that homes are to hear.
    pub(crate) fn dismiss(&mut self, fed: &mut Federation, site: SiteId) -> Vec<Note> {
        let parted = fed.jobs.iter().filter(|&(job, live)| {
            live.stage() == Stage::Queued
                && (live.site() == site) != (fed.world.job(job).home() == site)
        });
        for job in parted.map(|(job, _)| job).collect::<Vec<_>>() {
            self.give_up_place(fed, job);
            fed.send_home(job, PARTED);
        }
        let refusals = self.copies.dismiss(fed, &mut self.admission, site);
        self.pilots.dismiss(fed, &mut self.admission, site);
        refusals
    }

    /// A site's load as its own jobs meet it.
    pub(crate) fn status(&self, fed: &mut Federation, site: SiteId) -> Status {
        let status = fed.sites.queue(site).status(fed.world.site(site), fed.agenda.now());
        Inbound { guests: Load::default(), ..self.admission.inbound(site) }.count_in(status)
    }

    /// What a site tells guests of its load.
    #[inline]
    pub(crate) fn advertised_status(&self, fed: &mut Federation, site: SiteId) -> Status {
        let (host, inbound, now) = (fed.world.site(site), self.admission.inbound(site), fed.now());
        if fed.sites.overstates(site, now) {
            return Inbound { host: inbound.host, ..Inbound::default() }
                .count_in(Status::of_idle(host, now));
        }
        fed.sites.queue(site).status_for_guests(host, &inbound, now)
    }

    /// What a site tells one job that fits it, its own or a guest.
    #[inline]
    pub(crate) fn status_for(&self, fed: &mut Federation, site: SiteId, job: JobId) -> Status {
        let (job, now) = (fed.world.job(job), fed.now());
        let inbound = (job.home() != site).then(|| self.admission.inbound(site));
        if inbound.is_some() && fed.sites.overstates(site, now) {
            return self.advertised_status(fed, site);
        }
        fed.sites.queue(site).status_for(fed.world.site(site), job, inbound.as_ref(), now)
    }
}

/// Jobs that start.
impl Hosts {
    /// Starts every job that can start at the site. Gives whether a pass was due.
    #[inline]
    pub(crate) fn pass(&mut self, fed: &mut Federation, site: SiteId) -> bool {
        if !fed.sites.take_pass(site) {
            return false;
        }
        // Else the pass might give away the cores that an overdue job needs besides the guests'.
        while self.admission.has_guests(site) && self.reclaim(fed, site) {}
        let mut decisions = std::mem::take(&mut self.buffer);
        if let Some(time) = fed.sites.queue(site).pass(fed.agenda.now(), &mut decisions) {
            fed.agenda.add(time, site, Event::Pass);
        }
        self.carry_out(fed, site, &decisions);
        decisions.clear();
        self.buffer = decisions;
        // A job may be overdue as it comes, and only a pass lets it into the queue.
        if self.admission.has_guests(site) {
            self.reclaim(fed, site);
        }
        true
    }

    /// The first few of a site's own jobs that have waited for `patience`, and would start but for its guests.
    pub(crate) fn kept_out(fed: &mut Federation, site: SiteId, patience: Span) -> Vec<JobId> {
        let (world, jobs, now) = (&fed.world, &fed.jobs, fed.now());
        let is_own = &|job| world.job(job).home() == site;
        let is_due = &|job| jobs[job].ready(world.job(job)) + patience <= now;
        fed.sites.queue(site).claimants(Claimants { is_own, is_due }, now)
    }

    /// Starts one of the site's own jobs that guests have kept waiting too long, at the cost of the
    /// newest. Gives whether there was one.
    fn reclaim(&mut self, fed: &mut Federation, site: SiteId) -> bool {
        let Some(patience) = fed.world.site(site).sharing.reclaim_after else { return false };
        let claimants = Self::kept_out(fed, site, patience);
        if claimants.is_empty() {
            return false;
        }
        let mut guests = fed.sites.queue(site).running_jobs();
        guests.retain(|&job| fed.world.job(job).home() != site);
        guests.sort_by_cached_key(|&job| {
            let hold =
                self.hold_of_stand_in(fed, site, job).unwrap_or_else(|| fed.jobs[job].hold());
            Reverse((hold.start, job))
        });
        claimants.into_iter().any(|job| self.start_by_evicting(fed, site, job, &guests))
    }

    /// Starts a job that waits in a site's queue, if stopping some of `victims` makes room.
    pub(crate) fn start_by_evicting(
        &mut self,
        fed: &mut Federation,
        site: SiteId,
        job: JobId,
        victims: &[JobId],
    ) -> bool {
        let (mut decisions, now) = (Decisions::default(), fed.now());
        let has_started =
            fed.sites.queue(site).start_by_evicting(job, victims, now, &mut decisions);
        if has_started || !decisions.stopped.is_empty() {
            self.carry_out(fed, site, &decisions);
            fed.mark_changed(site);
        }
        has_started
    }

    #[inline(always)]
    fn carry_out(&mut self, fed: &mut Federation, site: SiteId, decisions: &Decisions) {
        for &(job, why) in &decisions.stopped {
            if self.is_stand_in(fed, site, job) {
                self.stop_stand_in(fed, site, job, why);
            } else {
                self.evict(fed, job, why);
            }
        }
        if !decisions.resumed.is_empty() || !decisions.suspended.is_empty() {
            self.pause(fed, site, decisions);
        }
        fed.jobs.prefetch(decisions.started.iter().map(|waiting| waiting.job));
        for &Waiting { job, cores, duration } in &decisions.started {
            let hold = Hold { cores, start: fed.now(), expected_end: fed.now() + duration };
            if self.is_stand_in(fed, site, job) {
                self.copies.start(fed, site, job, hold);
                self.pilots.start(fed, site, job, hold);
            } else {
                self.start(fed, site, job, hold);
            }
        }
    }

    /// Lets suspended jobs go on, and suspends others. A stand-in has no progress to keep.
    #[cold]
    fn pause(&mut self, fed: &mut Federation, site: SiteId, decisions: &Decisions) {
        let now = fed.now();
        for &job in &decisions.resumed {
            if !self.is_stand_in(fed, site, job) {
                fed.jobs.resume(job, now);
            }
        }
        for &job in &decisions.suspended {
            if !self.is_stand_in(fed, site, job) {
                fed.jobs.suspend(job, now);
            }
        }
    }

    /// A job comes to the host of its copy with the grant of its start. Gives whether it started, on the
    /// cores that the copy holds.
    pub(crate) fn take_over(&mut self, fed: &mut Federation, site: SiteId, job: JobId) -> bool {
        let Some(hold) = self.copies.take_over(fed, site, job) else { return false };
        fed.jobs.enqueue(job);
        self.start(fed, site, job, hold);
        fed.mark_changed(site);
        true
    }

    /// Starts a job that has its seat in a pilot, and its input.
    fn board(&mut self, fed: &mut Federation, site: SiteId, job: JobId) {
        let hold = self.pilots.board(fed, job);
        self.start(fed, site, job, hold);
        fed.mark_changed(site);
    }

    #[inline]
    fn start(&mut self, fed: &mut Federation, site: SiteId, id: JobId, hold: Hold) {
        self.copies.revoke(fed, id);
        let (job, now) = (fed.world.job(id), fed.now());
        let start = fed.sites.queue(site).ready(self.pilots.seat_of(id).unwrap_or(id), now);
        let (mut work, mut ending) = (fed.world.runtime(id), Ending::Completed);
        let failure_rate = fed.sites.failure_rate(site, now);
        if failure_rate > 0.0 && job.home() != site {
            let mut rng = fed.chance.of_failure(id, fed.jobs[id].resubmissions());
            if rng.random::<f64>() < failure_rate {
                (work, ending) = (work.mul_f64(rng.random()), Ending::Failed);
            }
        }
        let end = start + fed.jobs.time_to_run(&fed.world, (job, site), work, start);
        fed.jobs.start(job, site, Hold { start, ..hold }, (end, ending), &mut fed.agenda);
        fed.sites.mark_start(site);
    }
}

/// Jobs that stop.
impl Hosts {
    /// Frees a running job's cores and ends its attempt: at its time or, for the reason given, before.
    #[inline(always)]
    pub(crate) fn stop(&mut self, fed: &mut Federation, job: JobId, why: Option<Stop>) -> Attempt {
        let live = &fed.jobs[job];
        if !self.pilots.is_seated(job) {
            let (queue, now) = (fed.sites.queue(live.site()), fed.agenda.now());
            if why.is_none() {
                queue.learn_from(job, now);
            }
            queue.finish(job, live.hold().expected_end, now);
        }
        self.close_attempt(fed, job, why)
    }

    /// Ends the attempt of a job whose cores have been taken away.
    fn evict(&mut self, fed: &mut Federation, job: JobId, why: Stop) {
        self.close_attempt(fed, job, Some(why));
        fed.agenda.add_step(Step::Ended(job));
    }

    #[inline]
    fn close_attempt(&mut self, fed: &mut Federation, job: JobId, why: Option<Stop>) -> Attempt {
        let attempt = fed.jobs.stop(&fed.world, job, why, fed.agenda.now());
        let held = if self.pilots.is_seated(job) {
            self.pilots.alight(fed, job)
        } else {
            let held =
                fed.sites.queue(attempt.site).take_allocation(job, fed.jobs.tally.keeps_records());
            self.admission.depart(fed, attempt.site, job);
            held
        };
        if let Some(held) = held {
            fed.jobs.tally.add_allocation(job, &attempt, held);
        }
        attempt
    }

    fn hold_of_stand_in(&self, fed: &Federation, site: SiteId, job: JobId) -> Option<Hold> {
        self.copies.hold_of(site, job).or_else(|| self.pilots.hold_of(fed, site, job))
    }

    /// Takes a running stand-in's cores away, as its queue might have.
    fn interrupt(&mut self, fed: &mut Federation, site: SiteId, job: JobId, why: Stop) {
        if let Some(hold) = self.hold_of_stand_in(fed, site, job) {
            fed.sites.queue(site).finish(job, hold.expected_end, fed.agenda.now());
            self.stop_stand_in(fed, site, job, why);
        }
    }

    /// A stand-in has lost its cores. A copy queues again. A pilot's jobs stop or, if they still wait for
    /// their input, go home.
    fn stop_stand_in(&mut self, fed: &mut Federation, site: SiteId, id: JobId, why: Stop) {
        for job in self.running_in_pilot(fed, site, id) {
            self.evict(fed, job, why);
        }
        for job in self.pilots.jobs_in(fed, site, id) {
            self.give_up_place(fed, job);
            fed.send_home(job, "its pilot has gone");
        }
        self.pilots.remove(fed, site, id);
        fed.sites.queue(site).take_allocation(id, false);
        self.admission.depart(fed, site, id);
        self.copies.enqueue(fed, &mut self.admission, site, id);
    }

    fn running_in_pilot(&self, fed: &Federation, site: SiteId, id: JobId) -> Vec<JobId> {
        let mut jobs = self.pilots.jobs_in(fed, site, id);
        jobs.retain(|&job| fed.jobs.is_at(job, Stage::Running, site));
        jobs
    }

    /// Takes a site down, and kills the jobs that run there.
    pub(crate) fn crash(&mut self, fed: &mut Federation, site: SiteId) {
        fed.sites.crash(site);
        let running = fed.sites.queue(site).running_jobs().into_iter();
        let (stand_ins, mut jobs): (Vec<_>, Vec<_>) =
            running.partition(|&job| self.is_stand_in(fed, site, job));
        jobs.extend(stand_ins.iter().flat_map(|&id| self.running_in_pilot(fed, site, id)));
        let noticed = fed.now() + fed.world.network().detection;
        for job in jobs {
            let attempt = self.stop(fed, job, Some(Stop::Outage));
            fed.sites.defer(site, Event::Killed { job, slot: self.killed.insert(attempt) as u32 });
            fed.agenda.add(noticed, fed.world.job(job).home(), Event::Outcome { job });
        }
        for id in stand_ins {
            self.interrupt(fed, site, id, Stop::Outage);
        }
    }

    pub(crate) fn take_killed(&mut self, slot: u32) -> Attempt {
        self.killed.remove(slot as usize)
    }
}
