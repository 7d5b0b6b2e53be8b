//! The initiator's side of a search: whom it asks, and what it makes of the responses.

use std::collections::btree_map::Entry;

use gridweave_core::{Candidate, Job, Query, SiteId, Span};

use super::message::{Context, Message, Reach, Request, Response};
use super::parameters::MAX_HOPS;
use super::sample::scattered;
use super::site::{CriticalFriends, Search};

/// How long to wait for a response that a fault may have lost, over a link of that latency.
pub(super) fn patience(latency: Span) -> Span {
    Span::from_secs(10) + latency * (MAX_HOPS as u64 + 3)
}

impl CriticalFriends {
    pub(super) fn begin_search(&mut self, cx: &mut Context<'_>, query: Query, job: Job<'_>) {
        let reach = self.reach(cx, query, job);
        self.choose_whom_to_ask(cx, query, job, reach);
        self.searches_begun += 1;
        let number = self.searches_begun;
        let (initiator, id) = (cx.here(), job.id());
        let request =
            Request { initiator, search: number, job: id, reach, depth: 0, reference: None };
        let mut slowest = Span::ZERO;
        for &site in &self.chosen {
            cx.send(site, Message::Request(request));
            slowest = slowest.max(cx.roster().latency(initiator, site));
        }
        self.requests += self.chosen.len() as u64;

        let mut awaited = [0; MAX_HOPS];
        awaited[0] = self.chosen.len() as i32;
        let deadline = cx.now() + patience(slowest);
        let found = Vec::with_capacity(2 * self.chosen.len());
        let search = Search { query, deadline, awaited, awaited_opinions: 0, found };
        if self.chosen.is_empty() {
            return self.finish(cx, search);
        }
        self.searches.insert(number, search);
        self.watch_deadlines(cx);
    }

    fn is_last_round(&self, query: Query) -> bool {
        query.round().saturating_add(1) >= self.parameters.max_hops.into()
    }

    /// Whether the job is lost if this search finds nothing.
    fn is_last_resort(&self, cx: &Context<'_>, query: Query, job: Job<'_>) -> bool {
        self.is_last_round(query) && !job.fits(cx.site())
    }

    fn reach(&self, cx: &Context<'_>, query: Query, job: Job<'_>) -> Reach {
        match query.round().saturating_add(1).min(self.parameters.max_hops.into()) as u8 {
            1 => Reach::Friends,
            hops if self.is_last_resort(cx, query, job) => Reach::Everyone { hops },
            hops => Reach::Widened { hops },
        }
    }

    /// Fills `chosen` with all the neighbors or, if they are too many, with the sites that accepted
    /// last time, then with neighbors that fit the job, then with others, which can relay.
    fn choose_whom_to_ask(
        &mut self,
        cx: &mut Context<'_>,
        query: Query,
        job: Job<'_>,
        reach: Reach,
    ) {
        let neighbors = self.community.neighbors();
        let limit = match reach {
            Reach::Everyone { .. } => usize::MAX,
            _ => self.parameters.fanout as usize,
        };
        let shuffled = scattered(neighbors, cx.rng());
        let is_last_resort = self.is_last_resort(cx, query, job);
        let is_open = |site: SiteId| {
            cx.is_reachable(site)
                && (is_last_resort || !self.community.shuns(site, job.service(), cx.now()))
        };
        self.chosen.clear();
        if neighbors.len() <= limit {
            self.chosen.extend(shuffled.filter(|&site| is_open(site)));
            return;
        }
        let is_likely = |site| cx.roster().fits(job, site) && !cx.refusers(query).contains(&site);
        let likely = self.accepted_last.iter().copied().chain(shuffled.clone());
        for site in likely.filter(|&site| is_likely(site)).chain(shuffled) {
            if is_open(site) && !self.chosen.contains(&site) {
                self.chosen.push(site);
                if self.chosen.len() == limit {
                    break;
                }
            }
        }
    }

    pub(super) fn on_response(&mut self, cx: &mut Context<'_>, from: SiteId, response: Response) {
        let Some(search) = self.searches.get_mut(&response.search) else { return };
        let depth = usize::from(response.depth);
        search.awaited[depth] -= 1;
        if response.relayed > 0 {
            search.awaited[depth + 1] += response.relayed as i32;
        }
        let is_complete = search.awaited == [0; MAX_HOPS];
        if let (Some(status), Some(job)) = (response.status, search.query.job()) {
            search.found.push(Candidate::new(from).with_status(status));
            let service = cx.job(job).service();
            if depth > 0 && !self.vetted.contains(&(from, service)) {
                self.community.open_page(from);
                if let Some((speaker, opinion)) = response.reference {
                    self.community.hear(speaker, from, service, opinion, cx.now());
                }
            }
        }
        if is_complete && let Some(mut search) = self.searches.remove(&response.search) {
            let service = search.query.job().and_then(|job| cx.job(job).service());
            search.awaited_opinions = self.consult(cx, response.search, service, &search.found);
            if search.awaited_opinions == 0 {
                self.finish(cx, search);
            } else {
                self.searches.insert(response.search, search);
            }
        }
    }

    pub(super) fn on_opinions(&mut self, cx: &mut Context<'_>, number: u64) {
        let Entry::Occupied(mut search) = self.searches.entry(number) else { return };
        search.get_mut().awaited_opinions -= 1;
        if search.get().awaited_opinions == 0 {
            let search = search.remove();
            self.finish(cx, search);
        }
    }

    /// One timer serves all of a site's searches, since nearly all end without it.
    fn watch_deadlines(&mut self, cx: &mut Context<'_>) {
        if !self.is_timer_set
            && let Some(oldest) = self.searches.values().next()
        {
            self.is_timer_set = true;
            cx.set_timer(oldest.deadline - cx.now(), ());
        }
    }

    pub(super) fn finish_overdue_searches(&mut self, cx: &mut Context<'_>) {
        self.is_timer_set = false;
        while let Some(oldest) = self.searches.first_entry()
            && oldest.get().deadline <= cx.now()
        {
            let search = oldest.remove();
            self.finish(cx, search);
        }
        self.watch_deadlines(cx);
    }

    fn finish(&mut self, cx: &mut Context<'_>, Search { query, mut found, .. }: Search) {
        let Some(job) = query.job().map(|job| cx.job(job)) else { return };
        let (service, now) = (job.service(), cx.now());
        let is_trusted = |found: &Candidate| !self.community.shuns(found.site, service, now);
        if !self.is_last_resort(cx, query, job) || found.iter().any(is_trusted) {
            found.retain(is_trusted);
        }
        self.rank(&mut found, service, now);

        // Some of the fanout is always left for finding new sites.
        let accepted = found.iter().filter(|c| c.status.is_some_and(|s| s.starts_now(job, now)));
        let kept = self.parameters.fanout as usize / 2;
        self.accepted_last.clear();
        self.accepted_last.extend(accepted.map(|candidate| candidate.site).take(kept));

        let (round, count) = (query.round().saturating_add(1), found.len());
        cx.note(job.id(), format_args!("search {round} found {count} willing sites"));
        if self.is_last_round(query) {
            cx.answer(query, found);
        } else {
            cx.answer_partly(query, found);
        }
    }
}
