//! The way into a site's queue under the terms of sharing.
//!
//! A guest first waits for its input, and only then in the queue, which keeps the cap. To policies it is
//! queued all along.

use rustc_hash::FxHashMap;

use super::transfers::{Lane, Transfers};
use crate::agenda::Event;
use crate::federation::Federation;
use crate::jobs::Hold;
use crate::model::{Bytes, Job, JobId, SiteId, Span};
use crate::queue::{Inbound, Load};

/// What comes to stand in a queue under a job's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entrant {
    Job,
    Copy { has_input: bool },
    Pilot { duration: Span },
}

/// One site's guests.
#[derive(Debug, Clone, Default)]
struct Guests {
    /// Those whose input is on the way, and their sum.
    staging: FxHashMap<JobId, (Entrant, Load)>,
    inbound: Load,
    /// How many are in its queue or run there.
    admitted: u32,
}

#[derive(Debug)]
pub(crate) struct Admission {
    /// Empty in a world that has no terms of sharing.
    sites: Vec<Guests>,
    transfers: Transfers,
}

impl Admission {
    pub(crate) fn new(fed: &Federation) -> Self {
        let sites = if fed.world.has_terms() { fed.world.sites().len() } else { 0 };
        Self { sites: vec![Guests::default(); sites], transfers: Transfers::default() }
    }

    /// The guests of a site, if that job is one and the world has terms.
    #[inline]
    fn beside(&mut self, fed: &Federation, site: SiteId, job: JobId) -> Option<&mut Guests> {
        self.sites.get_mut(site.index()).filter(|_| fed.world.job(job).home() != site)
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
        assert!(job.is_movable(), "a pinned job left home");
        let load = Load::of(job.cores().0, duration(fed, site, job, who).as_micros());
        let is_staging = self.fetch_input(fed, site, id, who);
        let guests = &mut self.sites[site.index()];
        if is_staging {
            guests.staging.insert(id, (who, load));
            guests.inbound.add(load);
        } else {
            guests.admitted += 1;
            push(fed, site, id, who);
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
        let staged = self.sites[site.index()].unstage(id);
        let who = staged.unwrap_or(Entrant::Job);
        if who == Entrant::Job {
            fed.jobs[id].add_transfer(Some(site), taken);
        }
        fed.jobs.count_transfer(fed.world.job(id), taken);
        tell(fed, site, id, who, || format!("its input arrived after {taken}"));
        if staged.is_some() {
            self.sites[site.index()].admitted += 1;
            push(fed, site, id, who);
        }
        staged.is_some()
    }

    pub(crate) fn is_staging(&self, site: SiteId, job: JobId) -> bool {
        self.sites.get(site.index()).is_some_and(|guests| guests.staging.contains_key(&job))
    }

    pub(crate) fn is_transferring(&self) -> bool {
        !self.transfers.is_empty()
    }

    /// Links have broken or healed.
    pub(crate) fn follow_links(&mut self, fed: &mut Federation) {
        self.transfers.follow(|lane| fed.links.is_broken(lane.from, lane.to), &mut fed.agenda);
    }

    /// A job, or a stand-in for it, no longer waits for a site's queue.
    #[inline]
    pub(crate) fn leave(&mut self, fed: &mut Federation, site: SiteId, id: JobId) {
        if let Some(who) = self.beside(fed, site, id).and_then(|guests| guests.unstage(id)) {
            self.cancel_input(fed, site, id, who);
            fed.mark_changed(site);
        } else {
            fed.sites.queue(site).withdraw(id, fed.agenda.now());
            self.depart(fed, site, id);
        }
    }

    /// A job or a stand-in is gone from a site's queue, or from its cores.
    #[inline]
    pub(crate) fn depart(&mut self, fed: &mut Federation, site: SiteId, job: JobId) {
        self.beside(fed, site, job).into_iter().for_each(|guests| guests.admitted -= 1);
        fed.mark_changed(site);
    }

    /// A stand-in gives its cores back.
    pub(super) fn release(&mut self, fed: &mut Federation, site: SiteId, job: JobId, hold: Hold) {
        fed.sites.queue(site).finish(job, hold.expected_end, fed.agenda.now());
        fed.sites.queue(site).take_allocation(job, false);
        self.depart(fed, site, job);
    }

    /// Whether any guest is in the site's queue or runs there, in a world that has terms.
    #[inline]
    pub(crate) fn has_guests(&self, site: SiteId) -> bool {
        self.sites.get(site.index()).is_some_and(|guests| guests.admitted > 0)
    }

    #[inline]
    pub(crate) fn inbound(&self, site: SiteId) -> Inbound {
        self.sites.get(site.index()).map_or_else(Inbound::default, |guests| Inbound {
            host: Some(site),
            guests: guests.inbound,
            transfers: self.transfers.crowd(site),
        })
    }
}

impl Guests {
    fn unstage(&mut self, job: JobId) -> Option<Entrant> {
        let (who, load) = self.staging.remove(&job)?;
        self.inbound.remove(load);
        Some(who)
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

/// How long it is expected to run.
#[inline(always)]
fn duration(fed: &Federation, site: SiteId, job: Job<'_>, who: Entrant) -> Span {
    match who {
        Entrant::Pilot { duration } => duration,
        _ => fed.jobs.time_to_run(&fed.world, (job, site), job.estimate(), fed.now()),
    }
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
