//! Asking critical friends about a site before ranking it for the first time (section 2.1.1).

use std::rc::Rc;

use gridweave_core::{Candidate, SiteId, Time};

use super::message::{Context, Message, Service};
use super::sample::scattered;
use super::site::CriticalFriends;
use crate::Opinion;

impl CriticalFriends {
    /// Asks about the strangers that a search found, and gives how many answers will come.
    pub(super) fn consult(
        &mut self,
        cx: &mut Context<'_>,
        search: u64,
        service: Service,
        found: &[Candidate],
    ) -> usize {
        if !self.parameters.use_trust || self.parameters.max_opinion_weight == 0 {
            return 0;
        }
        let now = cx.now();
        let sites = found.iter().map(|candidate| candidate.site);
        let strangers: Vec<_> = sites
            .filter(|&site| !self.vetted.contains(&(site, service)))
            .filter(|&site| self.community.opinion(site, service, now).is_none())
            .collect();
        if strangers.is_empty() {
            return 0;
        }
        let friends: Vec<_> = scattered(self.community.neighbors(), cx.rng())
            .filter(|&site| self.community.is_friend(site, now) && cx.is_reachable(site))
            .take(self.parameters.fanout as usize)
            .collect();
        if !friends.is_empty() {
            self.vetted.extend(found.iter().map(|candidate| (candidate.site, service)));
        }
        let strangers: Rc<[SiteId]> = strangers.into();
        for &friend in &friends {
            let question = Message::Consult { search, service, strangers: Rc::clone(&strangers) };
            cx.send_entries(friend, question, strangers.len());
        }
        friends.len()
    }

    pub(super) fn opinions_of(
        &self,
        sites: &[SiteId],
        service: Service,
        now: Time,
    ) -> Vec<(SiteId, Opinion)> {
        let opinion = |&site| Some((site, self.community.opinion(site, service, now)?));
        sites.iter().filter_map(opinion).collect()
    }
}
