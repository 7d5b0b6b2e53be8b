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
mod site;

use std::collections::BTreeMap;
use std::rc::Rc;

use gridweave_core::{
    Attempt, Candidate, Discovery, Ending, Job, ParameterError, Query, Report, Setup, SiteId, Time,
};

use crate::TrustBook;
use community::Community;
use message::{Context, Message};
use parameters::Parameters;
use site::CriticalFriends;

gridweave_core::register!(discovery, "critical-friends", Parameters, build = build);

fn build(
    parameters: &Parameters,
    setup: &mut Setup,
) -> Result<Vec<CriticalFriends>, ParameterError> {
    let roster = setup.roster();
    let mut numbers = BTreeMap::new();
    let organizations: Rc<[usize]> = roster
        .sites()
        .map(|site| *numbers.entry(roster.organization(site)).or_insert(site.index()))
        .collect();
    let settings = parameters.settings(&numbers)?;
    let colluders = parameters.colluders(roster)?;
    let parameters = Rc::new(parameters.clone());
    let instance = |here| {
        let book = TrustBook::new(settings.clone());
        let community = Community::new(here, &parameters, &organizations, &colluders, book);
        CriticalFriends::new(Rc::clone(&parameters), community)
    };
    Ok(roster.sites().map(instance).collect())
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
