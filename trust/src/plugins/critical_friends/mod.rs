//! The `critical-friends` Discovery.
//!
//! It sends the REQUESTs itself, because relaying one takes the responder's trust book. So its
//! candidates come with their present load, and any scheduler gains from the relays.

mod community;
mod consultation;
mod growth;
mod message;
mod parameters;
mod relay;
mod sample;
mod search;
mod seen;

use std::collections::BTreeMap;
use std::rc::Rc;

use gridweave_core::{
    Attempt, Candidate, Discovery, DiscoveryContext, Ending, Job, Query, Report, SiteId, Time,
};
use rustc_hash::FxHashSet;

use community::{Community, Service};
use message::Message;
use parameters::Parameters;
use search::Search;
use seen::Seen;

gridweave_core::register!(discovery, "critical-friends", Parameters, build = Parameters::build);

type Context<'a> = DiscoveryContext<'a, CriticalFriends>;

struct CriticalFriends {
    parameters: Rc<Parameters>,
    community: Community,
    /// By number, so the oldest is first.
    searches: BTreeMap<u64, Search>,
    searches_begun: u64,
    is_timer_set: bool,
    seen: Seen,
    /// The sites that friends have been asked about, or need not be.
    vetted: FxHashSet<(SiteId, Service)>,
    /// The best of the sites that accepted in the last search.
    accepted_last: Vec<SiteId>,
    /// The receivers of the request being sent. It is kept for its memory.
    chosen: Vec<SiteId>,
    /// When each site last crashed with a job of this one.
    crashes: BTreeMap<SiteId, Time>,
    site_count: usize,
    requests: u64,
    relays: u64,
}

impl CriticalFriends {
    fn new(parameters: Rc<Parameters>, community: Community) -> Self {
        Self {
            parameters,
            community,
            searches: BTreeMap::new(),
            searches_begun: 0,
            is_timer_set: false,
            seen: Seen::default(),
            vetted: FxHashSet::default(),
            accepted_last: Vec::new(),
            chosen: Vec::new(),
            crashes: BTreeMap::new(),
            site_count: 0,
            requests: 0,
            relays: 0,
        }
    }

    /// Weights the candidates by trust, and puts the most trusted first.
    fn rank(&self, candidates: &mut [Candidate], service: Service, now: Time) {
        for candidate in candidates.iter_mut() {
            candidate.weight = self.community.weight(candidate.site, service, now);
        }
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }
}

impl Discovery for CriticalFriends {
    type Message = Message;
    type Timer = ();

    fn on_start(&mut self, cx: &mut Context<'_>) {
        self.site_count = cx.roster().count();
        self.read_information_system(cx);
    }

    fn discover(&mut self, cx: &mut Context<'_>, query: Query) {
        if let Some(job) = query.job() {
            return self.begin_search(cx, query, cx.job(job));
        }
        // A community can grow to the whole grid, and a scheduler may ask this again and again.
        let limit = self.parameters.neighbors.max(self.parameters.fanout) as usize;
        let neighbors = sample::scattered(self.community.neighbors(), cx.rng());
        let (community, now) = (&self.community, cx.now());
        let trusted = neighbors.filter_map(|site| {
            let service = community.worst_service(site, now);
            let peer = Candidate::new(site).with_weight(community.weight(site, service, now));
            (!community.shuns(site, service, now)).then_some(peer)
        });
        let mut peers: Vec<_> = trusted.take(limit).collect();
        peers.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        cx.answer(query, peers);
    }

    fn lends_to(&self, peer: SiteId) -> bool {
        self.community.deals_with(peer)
    }

    fn borrows_from(&self, job: Job<'_>, peer: SiteId, now: Time) -> bool {
        !self.community.shuns(peer, job.service(), now)
    }

    fn on_message(&mut self, cx: &mut Context<'_>, from: SiteId, message: Message) {
        match message {
            Message::Request(request) => self.on_request(cx, from, request),
            Message::Response(response) => self.on_response(cx, from, response),
            Message::Introduce(sites) => sites.into_iter().for_each(|s| self.community.meet(s)),
            Message::Consult { search, service, strangers } => {
                let opinions = self.opinions_of(&strangers, service, cx.now());
                let entries = opinions.len();
                cx.send_entries(from, Message::Opinions { search, service, opinions }, entries);
            }
            Message::Opinions { search, service, opinions } => {
                for (site, opinion) in opinions {
                    self.community.hear(from, site, service, opinion, cx.now());
                }
                self.on_opinions(cx, search);
            }
        }
    }

    fn on_timer(&mut self, cx: &mut Context<'_>, (): ()) {
        self.finish_overdue_searches(cx);
    }

    fn on_hosted(&mut self, cx: &mut Context<'_>, job: Job<'_>, attempt: &Attempt) {
        if attempt.ending == Ending::Completed && job.home() != cx.here() {
            self.befriend_client(cx, job);
        }
    }

    fn on_outcome(&mut self, cx: &mut Context<'_>, job: Job<'_>, attempt: &Attempt) {
        self.judge_host(cx, job, attempt);
    }

    fn report(&self, report: &mut Report) {
        let neighbors = self.community.neighbors();
        let friends =
            neighbors.iter().filter(|&&site| self.community.is_friend(site, report.now()));
        let friends = friends.count();
        let share = |count: usize| count as f64 / self.site_count as f64;
        report.sum("requests", self.requests as f64);
        report.sum("relays", self.relays as f64);
        report.mean("network_coverage", share(neighbors.len()));
        report.mean("cfc_coverage", share(friends));
    }
}
