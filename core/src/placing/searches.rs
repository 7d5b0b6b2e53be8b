//! Queries to Discovery, and their answers.

use std::collections::VecDeque;

use slab::Slab;

use super::query::{Candidate, Query};
use crate::agenda::{Event, Step};
use crate::federation::Federation;
use crate::jobs::story;
use crate::model::{JobId, SiteId, Span, Time, World};

/// What the engine must do at a [`Step::Search`].
#[derive(Debug)]
pub(crate) enum Due {
    /// Put the query to Discovery.
    Ask(Query),
    /// Have the job's scheduler choose among these, if the job still has that ticket.
    Choose { job: JobId, ticket: u32, candidates: Vec<Candidate> },
    /// Tell the site's scheduler of these peers.
    Peers(SiteId, Vec<Candidate>),
}

#[derive(Debug)]
pub(crate) struct Searches {
    timeout: Span,
    /// How many discovery policies are asked in turn. None is if the scheduler has no use for one.
    policies: u8,
    due: VecDeque<Due>,
    /// Queries that were left open, with their deadlines. While it has any, one alarm is set.
    open: VecDeque<(Time, Query)>,
    /// Those that are past their deadlines, until their sites hear of it.
    overdue: Slab<Query>,
    /// For each site, a count of its queries for peers and their answers: odd while one is open.
    peer_tickets: Vec<u32>,
    spare_lists: Vec<Vec<Candidate>>,
}

impl Searches {
    pub(crate) fn new(world: &World, policies: u8) -> Self {
        let timeout = Span::from_mins(1) + world.network().longest_round_trip() * 10;
        let (due, open, overdue, spare_lists) = Default::default();
        let peer_tickets = vec![0; world.sites().len()];
        Self { timeout, policies, due, open, overdue, peer_tickets, spare_lists }
    }

    #[inline]
    pub(crate) fn has_discovery(&self) -> bool {
        self.policies > 0
    }

    /// A job is back in its scheduler's hands, so a search is worth making again.
    #[inline]
    pub(crate) fn begin_afresh(&self, fed: &mut Federation, job: JobId) {
        fed.jobs[job].search().can_widen = self.has_discovery();
    }

    #[inline]
    pub(super) fn new_list(&mut self) -> Vec<Candidate> {
        self.spare_lists.pop().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn recycle(&mut self, mut list: Vec<Candidate>) {
        list.clear();
        self.spare_lists.push(list);
    }

    #[inline]
    fn make_due(&mut self, fed: &mut Federation, due: Due) {
        self.due.push_back(due);
        fed.agenda.add_step(Step::Search);
    }

    #[inline]
    pub(crate) fn take_due(&mut self) -> Due {
        self.due.pop_front().expect("each step has its entry")
    }

    pub(super) fn ask_for_job(&mut self, fed: &mut Federation, job: JobId) {
        let (site, ticket) = (fed.jobs[job].site(), fed.jobs.search(job));
        let search = fed.jobs[job].search();
        let round = search.round.into();
        search.round = search.round.saturating_add(1);
        let query = Query { job: Some(job), site, ticket, round, wants_busy: false, policy: 0 };
        self.make_due(fed, Due::Ask(query));
    }

    /// Opens a site's query for peers, unless it has one open.
    pub(crate) fn ask_for_peers(&mut self, fed: &mut Federation, site: SiteId, wants_busy: bool) {
        if self.peer_tickets[site.index()].is_multiple_of(2) {
            let ticket = self.advance_ticket(site, 1);
            self.make_due(
                fed,
                Due::Ask(Query { job: None, site, ticket, round: 0, wants_busy, policy: 0 }),
            );
        }
    }

    fn advance_ticket(&mut self, site: SiteId, by: u32) -> u32 {
        let ticket = &mut self.peer_tickets[site.index()];
        *ticket = ticket.wrapping_add(by);
        *ticket
    }

    #[inline]
    pub(crate) fn is_open(&self, fed: &Federation, query: Query) -> bool {
        match query.job {
            Some(job) => fed.jobs.is_current(job, query.ticket),
            None => self.peer_tickets[query.site.index()] == query.ticket,
        }
    }

    /// Ends an open query with those of `candidates` that could take its job.
    #[inline]
    pub(crate) fn answer(
        &mut self,
        fed: &mut Federation,
        query: Query,
        candidates: impl IntoIterator<Item = Candidate>,
        can_widen: bool,
    ) {
        if !self.is_open(fed, query) {
            return;
        }
        let (world, site, mut list) = (&fed.world, query.site, self.new_list());
        let job = query.job.map(|job| world.job(job));
        let refusers = query.job.map_or(&[][..], |job| fed.jobs[job].refused_by());
        let (home, mut was_hindered) = (job.map_or(site, |job| job.home()), false);
        candidates.into_iter().for_each(|mut candidate| {
            let peer = candidate.site;
            let Some(host) = world.sites().get(peer.index()) else {
                panic!("proposed {peer:?}, which is no site of the world");
            };
            let may_host = job.is_none_or(|job| job.fits(host))
                && world.are_partners(home, peer, fed.agenda.now());
            if peer != site && may_host && !refusers.contains(&peer) {
                // A load that counts nodes which the job cannot use, or overlooks its limits, would mislead.
                if let Some(job) =
                    job.filter(|_| host.cluster.is_some() && candidate.status.is_some())
                {
                    candidate.status.take_if(|_| !fed.sites.queue(peer).treats_as_any_guest(job));
                }
                if fed.links.seems_up(site, peer) {
                    list.push(candidate)
                } else {
                    was_hindered = true
                }
            }
        });
        self.close(fed, query, list, can_widen, was_hindered);
    }

    fn close(
        &mut self,
        fed: &mut Federation,
        query: Query,
        list: Vec<Candidate>,
        can_widen: bool,
        was_hindered: bool,
    ) {
        let Query { job, site, policy, .. } = query;
        job.inspect(|&job| fed.jobs[job].search().was_hindered |= was_hindered);
        if list.is_empty() && policy + 1 < self.policies {
            self.recycle(list);
            job.inspect(|&job| {
                fed.tell(job, site, |_| {
                    "discovery found no site, so the next policy is asked".into()
                })
            });
            // With a new ticket, a late answer of the last policy is ignored.
            let ticket =
                job.map_or_else(|| self.advance_ticket(site, 2), |job| fed.jobs.search(job));
            self.make_due(fed, Due::Ask(Query { ticket, policy: policy + 1, ..query }));
        } else if let Some(job) = job {
            fed.jobs[job].search().can_widen = can_widen;
            self.present(fed, job, "discovery found", list);
        } else {
            self.advance_ticket(site, 1);
            self.make_due(fed, Due::Peers(site, list));
        }
    }

    /// Has the job's scheduler choose among `candidates`.
    pub(super) fn present(
        &mut self,
        fed: &mut Federation,
        job: JobId,
        source: &str,
        candidates: Vec<Candidate>,
    ) {
        let (site, ticket, now) = (fed.jobs[job].site(), fed.jobs.hold(job), fed.now());
        fed.tell(job, site, |world| format!("{source} {}", describe(world, job, now, &candidates)));
        self.make_due(fed, Due::Choose { job, ticket, candidates });
    }

    /// Gives a deadline to a query, if Discovery has left it open.
    pub(crate) fn watch(&mut self, fed: &mut Federation, query: Query) {
        if self.is_open(fed, query) {
            let deadline = fed.now() + self.timeout;
            if self.open.is_empty() {
                fed.agenda.add(deadline, query.site, Event::QueryAlarm);
            }
            self.open.push_back((deadline, query));
        }
    }

    /// Tells each site of its overdue queries, and sets the alarm for the next.
    pub(crate) fn expire(&mut self, fed: &mut Federation) {
        while let Some(&(deadline, query)) = self.open.front() {
            if self.is_open(fed, query) {
                if deadline > fed.now() {
                    return fed.agenda.add(deadline, query.site, Event::QueryAlarm);
                }
                let slot = self.overdue.insert(query) as u32;
                fed.agenda.add(fed.now(), query.site, Event::QueryOverdue { slot });
            }
            self.open.pop_front();
        }
    }

    /// Ends an overdue query with no candidates. The next policy, if there is one, begins at its narrowest.
    pub(crate) fn give_up(&mut self, fed: &mut Federation, slot: u32) {
        let query = Query { round: 0, wants_busy: false, ..self.overdue.remove(slot as usize) };
        if self.is_open(fed, query) {
            query.job.inspect(|&job| {
                fed.tell(job, query.site, |_| "discovery did not answer in time".into())
            });
            let list = self.new_list();
            self.close(fed, query, list, false, true);
        }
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
