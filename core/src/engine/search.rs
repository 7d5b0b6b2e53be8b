//! Finding candidates: queries to Discovery, and probes for their load.

use std::collections::VecDeque;

use slab::Slab;

use super::Kernel;
use super::agenda::EventKind;
use super::jobs::Stage;
use super::kernel::Step;
use super::layers::Question;
use super::run::Engine;
use super::story;
use crate::{Candidate, JobId, Query, Role, SiteId, Span, Time, World};

#[derive(Debug)]
pub(super) struct Searches {
    timeout: Span,
    /// Queries that were left open, with their deadlines. While it has any, one alarm is set.
    open: VecDeque<(Time, Query)>,
    /// For each site, a count of its queries for peers and their answers: odd while one is open.
    peer_tickets: Vec<u32>,
    lists: Slab<Vec<Candidate>>,
    spare_lists: Vec<Vec<Candidate>>,
    probes: Slab<Probes>,
}

/// One round of probes. All are answered at the instant when the last arrives.
#[derive(Debug)]
struct Probes {
    job: JobId,
    ticket: u32,
    candidates: Vec<Candidate>,
    /// The asker waits at least until then.
    until: Time,
}

impl Searches {
    pub(super) fn new(world: &World) -> Self {
        Self {
            timeout: Span::from_mins(1) + world.network().longest_round_trip() * 10,
            open: VecDeque::new(),
            peer_tickets: vec![0; world.sites().len()],
            lists: Slab::new(),
            spare_lists: Vec::new(),
            probes: Slab::new(),
        }
    }

    #[inline]
    fn new_list(&mut self) -> Vec<Candidate> {
        self.spare_lists.pop().unwrap_or_default()
    }

    #[inline]
    fn recycle(&mut self, mut list: Vec<Candidate>) {
        list.clear();
        self.spare_lists.push(list);
    }
}

impl Kernel {
    pub(super) fn search(&mut self, job: JobId) {
        let live = &mut self.jobs[job];
        let (site, ticket, round) = (live.at, live.enter(Stage::Searching), live.search.round);
        live.search.round += 1;
        self.steps.push_back(Step::Ask(Query { job: Some(job), site, ticket, round }));
    }

    pub(crate) fn find_peers(&mut self, site: SiteId) {
        let ticket = &mut self.searches.peer_tickets[site.index()];
        if ticket.is_multiple_of(2) {
            *ticket += 1;
            self.steps.push_back(Step::Ask(Query { job: None, site, ticket: *ticket, round: 0 }));
        }
    }

    #[inline]
    pub(crate) fn is_open(&self, query: Query) -> bool {
        match query.job {
            Some(job) => self.jobs.is_current(job, query.ticket),
            None => self.searches.peer_tickets[query.site.index()] == query.ticket,
        }
    }

    #[inline]
    pub(crate) fn answer(
        &mut self,
        world: &World,
        site: SiteId,
        query: Query,
        candidates: impl IntoIterator<Item = Candidate>,
        can_widen: bool,
    ) {
        assert!(query.site == site, "answered the query of another site");
        if !self.is_open(query) {
            return;
        }
        let mut list = self.searches.new_list();
        let job = query.job.map(|job| world.job(job));
        let refusers = query.job.map_or(&[][..], |job| &self.jobs[job].search.refused_by);
        let mut was_hindered = false;
        candidates.into_iter().for_each(|candidate| {
            let peer = candidate.site;
            let Some(host) = world.sites().get(peer.index()) else {
                panic!("proposed {peer:?}, which is no site of the world");
            };
            if peer != site && job.is_none_or(|job| job.fits(host)) && !refusers.contains(&peer) {
                if self.links.seems_up(site, peer) {
                    list.push(candidate)
                } else {
                    was_hindered = true
                }
            }
        });
        self.close(query, list, can_widen, was_hindered);
    }

    fn close(&mut self, query: Query, list: Vec<Candidate>, can_widen: bool, was_hindered: bool) {
        let Query { job, site, .. } = query;
        let Some(job) = job else {
            let ticket = &mut self.searches.peer_tickets[site.index()];
            *ticket = ticket.wrapping_add(1);
            return self
                .steps
                .push_back(Step::Peers { site, list: self.searches.lists.insert(list) });
        };
        let search = &mut self.jobs[job].search;
        search.can_widen = can_widen;
        search.was_hindered |= was_hindered;
        self.present(job, "discovery found", list);
    }

    /// Has the job's scheduler choose among `list`.
    fn present(&mut self, job: JobId, source: &str, list: Vec<Candidate>) {
        let live = &mut self.jobs[job];
        let (site, ticket, now) = (live.at, live.enter(Stage::Held), self.now);
        self.tell(job, site, |world| format!("{source} {}", describe(world, job, now, &list)));
        self.steps.push_back(Step::Choose { job, ticket, list: self.searches.lists.insert(list) });
    }

    fn watch(&mut self, query: Query) {
        let deadline = self.now + self.searches.timeout;
        if self.searches.open.is_empty() {
            self.agenda.add(deadline, query.site, EventKind::QueryAlarm);
        }
        self.searches.open.push_back((deadline, query));
    }

    pub(super) fn expire_queries(&mut self) {
        while let Some(&(deadline, query)) = self.searches.open.front() {
            if self.is_open(query) {
                let Query { job, site, ticket, .. } = query;
                if deadline > self.now {
                    return self.agenda.add(deadline, site, EventKind::QueryAlarm);
                }
                let overdue = match job {
                    Some(job) => EventKind::SearchOverdue { job, ticket },
                    None => EventKind::PeersOverdue { ticket },
                };
                self.agenda.add(self.now, site, overdue);
            }
            self.searches.open.pop_front();
        }
    }

    pub(super) fn give_up(&mut self, site: SiteId, job: Option<JobId>, ticket: u32) {
        let query = Query { job, site, ticket, round: 0 };
        if self.is_open(query) {
            job.inspect(|&job| self.tell(job, site, |_| "discovery did not answer in time".into()));
            let list = self.searches.new_list();
            self.close(query, list, false, true);
        }
    }

    pub(crate) fn probe(&mut self, job: JobId, candidates: &[Candidate]) {
        self.withdraw(job);
        if !self.may_move(job) {
            return self.keep(job);
        }
        let live = &mut self.jobs[job];
        let (site, ticket) = (live.at, live.enter(Stage::Held));
        let (mut arrival, mut until) = (self.now, self.now);
        let mut reached = self.searches.new_list();
        for &candidate in candidates {
            if candidate.status.is_none() {
                let Some(time) = self.transmit(Role::Scheduler, site, candidate.site) else {
                    until = self.now + self.answer_timeout;
                    self.jobs[job].search.was_hindered = true;
                    continue;
                };
                arrival = arrival.max(time);
            }
            reached.push(candidate);
        }
        let slot = self.searches.probes.insert(Probes { job, ticket, candidates: reached, until });
        self.agenda.add_soon(arrival, site, EventKind::ProbesArrive { slot: slot as u32 });
    }

    pub(super) fn answer_probes(&mut self, asker: SiteId, slot: u32) {
        let probes = &mut self.searches.probes[slot as usize];
        let (mut candidates, mut until) = (std::mem::take(&mut probes.candidates), probes.until);
        for candidate in candidates.iter_mut().filter(|candidate| candidate.status.is_none()) {
            let is_up = !self.is_down(candidate.site);
            match is_up.then(|| self.transmit(Role::Scheduler, candidate.site, asker)).flatten() {
                Some(arrival) => {
                    candidate.status = Some(self.advertised_status(candidate.site));
                    until = until.max(arrival);
                }
                None => until = until.max(self.now + self.answer_timeout),
            }
        }
        self.searches.probes[slot as usize].candidates = candidates;
        let kind = EventKind::ProbesReturn { slot };
        if self.links.broken.is_empty() {
            self.agenda.add_soon(until.max(self.now), asker, kind);
        } else {
            self.agenda.add(until.max(self.now), asker, kind);
        }
    }

    pub(super) fn finish_probes(&mut self, slot: u32) {
        let Probes { job, ticket, mut candidates, .. } = self.searches.probes.remove(slot as usize);
        if !self.jobs.is_current(job, ticket) {
            return self.searches.recycle(candidates);
        }
        let asked = candidates.len();
        candidates.retain(|candidate| candidate.status.is_some());
        self.jobs[job].search.was_hindered |= candidates.len() < asked;
        self.present(job, "probes found", candidates);
    }
}

impl Engine<'_> {
    pub(super) fn ask(&mut self, query: Query) {
        if !self.kernel.uses_discovery {
            return self.kernel.answer(self.world, query.site, query, [], false);
        }
        if self.kernel.is_open(query) {
            self.discovery(query.site, |layer, env| layer.discover(env, query));
        }
        if self.kernel.is_open(query) {
            self.kernel.watch(query);
        }
    }

    pub(super) fn choose(&mut self, job: JobId, ticket: u32, list: usize) {
        let candidates = self.kernel.searches.lists.remove(list);
        if self.kernel.jobs.is_current(job, ticket) {
            self.decide(
                self.world.job(job),
                self.kernel.jobs[job].at,
                Question::Choice(&candidates),
            );
        }
        self.kernel.searches.recycle(candidates);
    }

    pub(super) fn hand_over_peers(&mut self, site: SiteId, list: usize) {
        let peers = self.kernel.searches.lists.remove(list);
        self.scheduler(site, |layer, env| layer.on_peers(env, &peers));
        self.kernel.searches.recycle(peers);
    }
}

fn describe(world: &World, job: JobId, now: Time, candidates: &[Candidate]) -> String {
    if candidates.is_empty() {
        return "no site".into();
    }
    story::list(candidates.iter().map(|candidate| {
        let name = &world.site(candidate.site).name;
        let Some(status) = candidate.status else { return name.clone() };
        let wait = status.expected_wait(world.job(job), now).as_secs_f64();
        format!("{name} (expected wait {})", Span::from_secs(wait as u64))
    }))
}
