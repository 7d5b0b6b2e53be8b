//! Whom one site knows, and what it thinks of them.

use std::rc::Rc;

use gridweave_core::{SiteId, Time};
use rustc_hash::FxHashSet;

use super::message::Service;
use super::parameters::{Organizations, Parameters};
use crate::plugins::stamp;
use crate::{Dispatch, Growth, Opinion, Outcome, Trust, TrustBook};

/// The interactions that a colluder claims to have had with its fellows.
const BOASTED_INTERACTIONS: u64 = 1_000_000;

pub(super) struct Community {
    here: SiteId,
    parameters: Rc<Parameters>,
    /// A number for each site's organization.
    organizations: Rc<[usize]>,
    /// The sites that this one vouches for, in order of id.
    fellows: Rc<[SiteId]>,
    /// Has a page on every site heard of, be it a neighbor or not.
    book: TrustBook<SiteId, Service, usize>,
    /// The sites that this one asks itself, *N(αᵢ)*, in the order in which it met them.
    neighbors: Vec<SiteId>,
    is_neighbor: FxHashSet<SiteId>,
    /// The sites that have ever failed a job of this one. No other can be shunned.
    suspects: FxHashSet<SiteId>,
}

impl Community {
    pub(super) fn new(
        here: SiteId,
        parameters: &Rc<Parameters>,
        organizations: &Rc<[usize]>,
        colluders: &Rc<[SiteId]>,
        book: TrustBook<SiteId, Service, usize>,
    ) -> Self {
        let colludes = colluders.binary_search(&here).is_ok();
        let mut community = Self {
            here,
            parameters: Rc::clone(parameters),
            organizations: Rc::clone(organizations),
            fellows: if colludes { Rc::clone(colluders) } else { Rc::default() },
            book,
            neighbors: Vec::new(),
            is_neighbor: FxHashSet::default(),
            suspects: FxHashSet::default(),
        };
        for &fellow in Rc::clone(&community.fellows).iter() {
            community.meet(fellow);
        }
        community
    }

    /// Whether no boundary between organizations keeps this site from `site`.
    pub(super) fn deals_with(&self, site: SiteId) -> bool {
        self.parameters.organizations == Organizations::Crossed
            || self.organizations[site.index()] == self.organizations[self.here.index()]
    }

    pub(super) fn neighbors(&self) -> &[SiteId] {
        &self.neighbors
    }

    /// Makes `site` a neighbor, unless it is out of bounds.
    pub(super) fn meet(&mut self, site: SiteId) {
        if site != self.here && self.deals_with(site) && self.is_neighbor.insert(site) {
            self.neighbors.push(site);
            self.open_page(site);
        }
    }

    /// Gives `site` a page in the book, so that its organization's default applies to it.
    pub(super) fn open_page(&mut self, site: SiteId) {
        self.book.meet_member(site, self.organizations[site.index()]);
    }

    pub(super) fn record(&mut self, site: SiteId, service: Service, outcome: Outcome, now: Time) {
        self.open_page(site);
        self.book.record(site, service, outcome, stamp(now));
        if outcome == Outcome::Failure {
            self.suspects.insert(site);
        }
    }

    /// Returns the friendship of a site whose job ran here. It counts once, so that no site can
    /// build up trust by sending jobs.
    pub(super) fn befriend(&mut self, client: SiteId, service: Service, now: Time) {
        if self.book.opinion(&client, &service).is_none() {
            self.record(client, service, Outcome::Success, now);
        }
    }

    pub(super) fn hear(
        &mut self,
        speaker: SiteId,
        site: SiteId,
        service: Service,
        opinion: Opinion,
        now: Time,
    ) {
        self.book.hear(speaker, site, service, opinion, stamp(now));
    }

    /// What this site tells others of `site`.
    pub(super) fn opinion(&self, site: SiteId, service: Service, now: Time) -> Option<Opinion> {
        if self.is_fellow(site) {
            return Some(Opinion::new(Trust::FULL, BOASTED_INTERACTIONS, stamp(now)));
        }
        self.book.opinion(&site, &service)
    }

    /// How highly to rank `site` as a candidate.
    pub(super) fn weight(&self, site: SiteId, service: Service, now: Time) -> f64 {
        if !self.parameters.use_trust {
            return 1.0;
        }
        self.book.trust(&site, &service, stamp(now)).get()
    }

    /// Only a site's own failures can get it shunned: neither hearsay nor a decayed score can.
    pub(super) fn shuns(&self, site: SiteId, service: Service, now: Time) -> bool {
        let is_low = |trust: Trust| trust.get() < self.parameters.shun_below;
        self.suspects.contains(&site)
            && self.parameters.use_trust
            && !self.is_fellow(site)
            && self.book.opinion(&site, &service).is_some_and(|opinion| is_low(opinion.score()))
            && is_low(self.book.trust(&site, &service, stamp(now)))
    }

    /// The service in which `site` is trusted least. A scheduler that asks for peers in general may
    /// send them any job, so that is the one to judge them by.
    pub(super) fn worst_service(&self, site: SiteId, now: Time) -> Service {
        let trust = |service: &Service| self.book.trust(&site, service, stamp(now)).get();
        let tried = self.book.opinions(&site).map(|(&service, _)| service);
        tried.min_by(|a, b| trust(a).total_cmp(&trust(b))).flatten()
    }

    pub(super) fn is_friend(&self, site: SiteId, now: Time) -> bool {
        self.parameters.growth != Growth::None && self.book.is_friend(&site, stamp(now))
    }

    pub(super) fn relays_for(&self, initiator: SiteId, now: Time) -> bool {
        let dispatch = self.parameters.dispatch;
        self.book.relays_for(dispatch, &initiator, stamp(now))
            || dispatch != Dispatch::None && !self.fellows.is_empty()
    }

    pub(super) fn relays_to(&self, site: SiteId, service: Service, now: Time) -> bool {
        self.book.relays_to(self.parameters.growth, &site, &service, stamp(now))
            || self.is_fellow(site)
    }

    /// The neighbors to introduce to `partner`, after a job between the two has succeeded.
    pub(super) fn introductions(&self, partner: SiteId, now: Time) -> Vec<SiteId> {
        let sites = self.book.introductions(self.parameters.growth, &partner, stamp(now));
        sites.into_iter().copied().filter(|site| self.is_neighbor.contains(site)).collect()
    }

    fn is_fellow(&self, site: SiteId) -> bool {
        self.fellows.binary_search(&site).is_ok()
    }
}
