//! The way into a site's queue under the terms of sharing.
//!
//! A guest first waits for its input, then in a lobby for room under the cap, and only then in the
//! queue. To policies it is queued all along. The queue itself knows nothing of the terms.

use super::transfers::{Lane, Transfers};
use super::visits::{Entrant, Phase, Visit, Visits};
use crate::agenda::Event;
use crate::federation::Federation;
use crate::jobs::Hold;
use crate::model::{Bytes, Cores, Job, JobId, SiteId, Span};
use crate::queue::GuestLoad;

#[derive(Debug)]
pub(crate) struct Admission {
    visits: Visits,
    transfers: Transfers,
}

impl Admission {
    pub(crate) fn new(fed: &Federation) -> Self {
        Self { visits: Visits::new(&fed.world), transfers: Transfers::default() }
    }

    /// A job, or a stand-in for it, comes to wait at a site that it may run at.
    #[inline]
    pub(crate) fn arrive(&mut self, fed: &mut Federation, site: SiteId, job: JobId, who: Entrant) {
        if fed.world.has_terms() {
            self.arrive_on_terms(fed, site, job, who)
        } else {
            push(fed, site, job, who)
        }
        fed.mark_changed(site);
    }

    fn arrive_on_terms(&mut self, fed: &mut Federation, site: SiteId, id: JobId, who: Entrant) {
        let (job, host, now) = (fed.world.job(id), fed.world.site(site), fed.now());
        if job.home() == site {
            let due = host.sharing.reclaim_after.map(|after| fed.jobs[id].ready(job) + after);
            due.filter(|&due| due > now).inspect(|&due| fed.agenda.add(due, site, Event::Pass));
            return push(fed, site, id, who);
        }
        let (cores, duration) = (job.most_cores(host), duration(fed, site, job, who));
        self.visits.insert(site, id, Visit { who, phase: Phase::Staging, cores, duration });
        if !self.fetch_input(fed, site, id, who) {
            self.enter_lobby(fed, site, id, who);
        }
    }

    /// Begins the transfer of a guest's input, if one is needed. Gives whether it did.
    pub(crate) fn fetch_input(
        &mut self,
        fed: &mut Federation,
        site: SiteId,
        id: JobId,
        who: Entrant,
    ) -> bool {
        let job = fed.world.job(id);
        let (lane, data) = (lane(job, site), job.request().data);
        let is_missing = data > Bytes(0)
            && matches!(who, Entrant::Job | Entrant::Copy { has_input: false })
            && fed.jobs.get(id).is_none_or(|live| !live.has_input_at(site));
        let Some(bandwidth) = job.bandwidth_to(site).filter(|_| is_missing) else { return false };
        self.transfers.open(lane, bandwidth, fed.links.is_broken(lane.from, site));
        self.transfers.begin(lane, id, data, &mut fed.agenda);
        tell(fed, site, id, who, || format!("waits for its input of {data}"));
        true
    }

    /// Stops the transfer of a guest's input.
    pub(crate) fn cancel_input(
        &mut self,
        fed: &mut Federation,
        site: SiteId,
        id: JobId,
        who: Entrant,
    ) {
        let taken = self.transfers.cancel(lane(fed.world.job(id), site), id, &mut fed.agenda);
        if who == Entrant::Job {
            fed.jobs[id].add_transfer(None, taken);
        }
    }

    /// The guests whose input arrives with that event, and how long each took.
    pub(crate) fn take_inputs(
        &mut self,
        fed: &mut Federation,
        [from, to]: [SiteId; 2],
        ticket: u32,
    ) -> Vec<(JobId, Span)> {
        self.transfers.finish(Lane { to, from }, ticket, &mut fed.agenda)
    }

    /// A guest has its input. Gives whether it is bound for the queue, and not for a pilot.
    pub(crate) fn receive_input(
        &mut self,
        fed: &mut Federation,
        site: SiteId,
        id: JobId,
        taken: Span,
    ) -> bool {
        let visit = self.visits.get(site, id).filter(|visit| visit.phase == Phase::Staging);
        let who = visit.map_or(Entrant::Job, |visit| visit.who);
        if who == Entrant::Job {
            fed.jobs[id].add_transfer(Some(site), taken);
        }
        fed.jobs.count_transfer(fed.world.job(id), taken);
        tell(fed, site, id, who, || format!("its input arrived after {taken}"));
        visit.inspect(|_| self.enter_lobby(fed, site, id, who)).is_some()
    }

    pub(crate) fn is_transferring(&self) -> bool {
        !self.transfers.is_empty()
    }

    /// Links have broken or healed.
    pub(crate) fn follow_links(&mut self, fed: &mut Federation) {
        self.transfers.follow(|lane| fed.links.is_broken(lane.from, lane.to), &mut fed.agenda);
    }

    fn enter_lobby(&mut self, fed: &mut Federation, site: SiteId, job: JobId, who: Entrant) {
        self.visits.advance(site, job, Phase::Lobby);
        self.admit(fed, site);
        if self.visits.get(site, job).is_some_and(|visit| visit.phase == Phase::Lobby) {
            tell(fed, site, job, who, || "waits for room under the cap on guests".into());
        }
    }

    fn admit(&mut self, fed: &mut Federation, site: SiteId) {
        while let Some((job, who)) = self.visits.admit_next(site, fed.world.site(site).cap()) {
            push(fed, site, job, who);
            fed.mark_changed(site);
        }
    }

    /// A job, or a stand-in for it, no longer waits for a site's queue.
    #[inline]
    pub(crate) fn leave(&mut self, fed: &mut Federation, site: SiteId, id: JobId) {
        let visit = fed.world.has_terms().then(|| self.visits.remove(site, id)).flatten();
        match visit {
            Some(Visit { phase: Phase::Staging, who, .. }) => self.cancel_input(fed, site, id, who),
            Some(Visit { phase: Phase::Lobby, .. }) => {}
            _ => fed.sites.queue(site).withdraw(id, fed.agenda.now()),
        }
        if visit.is_some() {
            self.admit(fed, site);
        }
        fed.mark_changed(site);
    }

    /// The queue has given that many cores to a job or a stand-in.
    #[inline]
    pub(crate) fn start(&mut self, fed: &mut Federation, site: SiteId, job: JobId, cores: Cores) {
        if fed.world.has_terms()
            && let Some(visit) = self.visits.remove(site, job)
        {
            assert!(fed.world.job(job).is_movable(), "a pinned job left home");
            self.visits.insert(site, job, Visit { phase: Phase::Running, cores, ..visit });
            let held = self.visits.at(site).map_or(0, |guests| guests.cores(Phase::Running));
            assert!(
                held <= fed.world.site(site).lendable_cores().0.into(),
                "guests passed the cap"
            );
            self.admit(fed, site);
        }
    }

    /// A job's or a stand-in's cores are free again.
    #[inline]
    pub(crate) fn stop(&mut self, fed: &mut Federation, site: SiteId, job: JobId) {
        if fed.world.has_terms() && self.visits.remove(site, job).is_some() {
            self.admit(fed, site);
        }
        fed.mark_changed(site);
    }

    /// A stand-in gives its cores back.
    pub(super) fn release(&mut self, fed: &mut Federation, site: SiteId, job: JobId, hold: Hold) {
        fed.sites.queue(site).finish(job, hold.expected_end, fed.agenda.now());
        fed.sites.queue(site).take_allocation(job);
        self.stop(fed, site, job);
    }

    /// Whether any guest is in the site's queue, or runs there.
    #[inline]
    pub(crate) fn has_guests(&self, site: SiteId) -> bool {
        self.visits.at(site).is_some_and(|guests| guests.admitted_cores() > 0)
    }

    /// What a site's status says of its guests.
    #[inline]
    pub(crate) fn load(&self, fed: &Federation, site: SiteId) -> GuestLoad {
        self.visits.at(site).map_or(GuestLoad::NONE, |guests| {
            let (cap, crowd) = (fed.world.site(site).cap(), self.transfers.crowd(site));
            let cores = (guests.admitted_cores(), guests.coming_cores());
            GuestLoad::new(site, cap, cores, guests.mean_stay(), crowd)
        })
    }
}

#[inline(always)]
fn push(fed: &mut Federation, site: SiteId, id: JobId, who: Entrant) {
    let job = fed.world.job(id);
    let duration = duration(fed, site, job, who);
    let eligible = fed.jobs.get(id).map_or(job.submit(), |live| live.eligible(job));
    fed.sites.queue(site).push(job, duration, eligible, fed.agenda.now());
    tell(fed, site, id, who, || "queued".into());
}

/// How long it is expected to run. A pilot may begin a job like its model just before it retires.
#[inline(always)]
fn duration(fed: &Federation, site: SiteId, job: Job<'_>, who: Entrant) -> Span {
    let lease = if let Entrant::Pilot { retire } = who { retire } else { Span::ZERO };
    lease + fed.world.site(site).time_to_run(job.work_at(site, job.estimate()), fed.now())
}

/// Adds to the story of a job, unless it is only a stand-in that waits at the site.
#[inline]
fn tell(
    fed: &mut Federation,
    site: SiteId,
    job: JobId,
    who: Entrant,
    text: impl FnOnce() -> String,
) {
    if who == Entrant::Job {
        fed.tell(job, site, |_| text());
    }
}

fn lane(job: Job<'_>, host: SiteId) -> Lane {
    Lane { to: host, from: job.home() }
}
