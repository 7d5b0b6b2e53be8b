//! The searches and probes that are under way, and their lists of candidates.

use std::collections::VecDeque;

use slab::Slab;

use super::agenda::{Agenda, EventKind};
use super::jobs::Jobs;
use super::query::{Candidate, Query};
use crate::model::{JobId, SiteId, Span, Time, World};

#[derive(Debug)]
pub(crate) struct Searches {
    timeout: Span,
    /// How many discovery policies are chained.
    pub(crate) links: u8,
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
pub(crate) struct Probes {
    pub(crate) job: JobId,
    pub(crate) ticket: u32,
    pub(crate) candidates: Vec<Candidate>,
    /// The asker waits at least until then.
    pub(crate) until: Time,
}

impl Searches {
    pub(crate) fn new(world: &World) -> Self {
        Self {
            timeout: Span::from_mins(1) + world.network().longest_round_trip() * 10,
            links: 1,
            open: VecDeque::new(),
            peer_tickets: vec![0; world.sites().len()],
            lists: Slab::new(),
            spare_lists: Vec::new(),
            probes: Slab::new(),
        }
    }

    #[inline]
    pub(crate) fn new_list(&mut self) -> Vec<Candidate> {
        self.spare_lists.pop().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn recycle(&mut self, mut list: Vec<Candidate>) {
        list.clear();
        self.spare_lists.push(list);
    }

    /// Keeps a list until a step names it by the number that this gives.
    #[inline]
    pub(crate) fn keep_list(&mut self, list: Vec<Candidate>) -> usize {
        self.lists.insert(list)
    }

    #[inline]
    pub(crate) fn take_list(&mut self, list: usize) -> Vec<Candidate> {
        self.lists.remove(list)
    }

    pub(crate) fn keep_probes(&mut self, probes: Probes) -> u32 {
        self.probes.insert(probes) as u32
    }

    pub(crate) fn take_probes(&mut self, slot: u32) -> Probes {
        self.probes.remove(slot as usize)
    }

    /// Opens a site's query for peers, unless it has one open.
    pub(crate) fn ask_for_peers(&mut self, site: SiteId, wants_busy: bool) -> Option<Query> {
        let ticket = &mut self.peer_tickets[site.index()];
        ticket.is_multiple_of(2).then(|| {
            *ticket += 1;
            Query { job: None, site, ticket: *ticket, round: 0, wants_busy, link: 0 }
        })
    }

    /// Gives a site's open query for peers a new ticket, so that a late answer to the old is ignored.
    pub(crate) fn renew_query_for_peers(&mut self, site: SiteId) -> u32 {
        let ticket = &mut self.peer_tickets[site.index()];
        *ticket = ticket.wrapping_add(2);
        *ticket
    }

    pub(crate) fn close_query_for_peers(&mut self, site: SiteId) {
        let ticket = &mut self.peer_tickets[site.index()];
        *ticket = ticket.wrapping_add(1);
    }

    #[inline]
    pub(crate) fn is_open(&self, query: Query, jobs: &Jobs) -> bool {
        match query.job {
            Some(job) => jobs.is_current(job, query.ticket),
            None => self.peer_tickets[query.site.index()] == query.ticket,
        }
    }

    /// Gives a deadline to a query that Discovery has left open.
    pub(crate) fn watch(&mut self, query: Query, now: Time, agenda: &mut Agenda) {
        let deadline = now + self.timeout;
        if self.open.is_empty() {
            agenda.add(deadline, query.site, EventKind::QueryAlarm);
        }
        self.open.push_back((deadline, query));
    }

    /// Tells each site of its overdue queries, and sets the alarm for the next.
    pub(crate) fn expire(&mut self, jobs: &Jobs, now: Time, agenda: &mut Agenda) {
        while let Some(&(deadline, query)) = self.open.front() {
            if self.is_open(query, jobs) {
                let Query { job, site, ticket, link, .. } = query;
                if deadline > now {
                    return agenda.add(deadline, site, EventKind::QueryAlarm);
                }
                let overdue = match job {
                    Some(job) => EventKind::SearchOverdue { job, ticket, link },
                    None => EventKind::PeersOverdue { ticket, link },
                };
                agenda.add(now, site, overdue);
            }
            self.open.pop_front();
        }
    }
}
