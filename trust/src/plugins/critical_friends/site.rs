//! What one site remembers, and how it ranks what it has found.

use std::collections::BTreeMap;
use std::rc::Rc;

use gridweave_core::{Candidate, Query, SiteId, Time};
use rustc_hash::FxHashSet;

use super::community::Community;
use super::message::Service;
use super::parameters::{MAX_HOPS, Parameters};
use super::seen::Seen;

pub(super) struct CriticalFriends {
    pub(super) parameters: Rc<Parameters>,
    pub(super) community: Community,
    /// By number, so the oldest is first.
    pub(super) searches: BTreeMap<u64, Search>,
    pub(super) searches_begun: u64,
    pub(super) is_timer_set: bool,
    pub(super) seen: Seen,
    /// The sites that friends have been asked about, or need not be.
    pub(super) vetted: FxHashSet<(SiteId, Service)>,
    /// The best of the sites that accepted in the last search.
    pub(super) accepted_last: Vec<SiteId>,
    /// The receivers of the request being sent. It is kept for its memory.
    pub(super) chosen: Vec<SiteId>,
    /// When each site last crashed with a job of this one.
    pub(super) crashes: BTreeMap<SiteId, Time>,
    pub(super) site_count: usize,
    pub(super) requests: u64,
    pub(super) relays: u64,
}

/// A search that awaits responses.
pub(super) struct Search {
    pub(super) query: Query,
    pub(super) deadline: Time,
    /// Requests sent less responses received, by depth. A response can overtake that of the site
    /// that relayed to it, so one total could pass through zero too early.
    pub(super) awaited: [i32; MAX_HOPS],
    pub(super) awaited_opinions: usize,
    pub(super) found: Vec<Candidate>,
}

impl CriticalFriends {
    pub(super) fn new(parameters: Rc<Parameters>, community: Community) -> Self {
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
    pub(super) fn rank(&self, candidates: &mut [Candidate], service: Service, now: Time) {
        for candidate in candidates.iter_mut() {
            candidate.weight = self.community.weight(candidate.site, service, now);
        }
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }
}
