//! One node's trust in the others.

use std::collections::BTreeMap;

use crate::experience::Experience;
use crate::peer::{Basis, Peer};
use crate::{Opinion, Outcome, Settings, Suitability, Timestamp, Trust};

/// What one node knows of other nodes `N`, for each service `S`.
///
/// `O` names virtual organizations. Use `()` for services or organizations if you have none.
/// Nodes are always listed in their own order, so results do not depend on a hash.
#[derive(Debug, Clone, PartialEq)]
pub struct TrustBook<N, S = (), O = ()> {
    pub(crate) settings: Settings<S, O>,
    pub(crate) peers: BTreeMap<N, Peer<N, S, O>>,
}

impl<N, S, O> Default for TrustBook<N, S, O> {
    fn default() -> Self {
        Self { settings: Settings::default(), peers: BTreeMap::new() }
    }
}

impl<N: Ord, S: Ord, O: Ord> TrustBook<N, S, O> {
    /// A book that knows nobody.
    pub fn new(settings: Settings<S, O>) -> Self {
        Self { settings, peers: BTreeMap::new() }
    }

    /// Adds `node` to the neighborhood, if it is not there.
    pub fn meet(&mut self, node: N) {
        self.peers.entry(node).or_default();
    }

    /// Adds `node` to the neighborhood, and notes the organization whose default applies to it.
    pub fn meet_member(&mut self, node: N, organization: O) {
        self.peers.entry(node).or_default().organization = Some(organization);
    }

    /// Drops `node` and its records, so that it is a stranger again.
    pub fn forget(&mut self, node: &N) {
        self.peers.remove(node);
    }

    /// Whether `node` is in the neighborhood.
    pub fn knows(&self, node: &N) -> bool {
        self.peers.contains_key(node)
    }

    /// Every known node: *N(αᵢ)* in section 2.1.1.
    pub fn neighborhood(&self) -> impl ExactSizeIterator<Item = &N> {
        self.peers.keys()
    }

    /// Notes how an interaction with `node` ended, and meets the node if it is new.
    ///
    /// The paper has no rule for this. Ours makes the score
    /// (successes + 2 × initial trust) / (successes + failures + 2).
    pub fn record(&mut self, node: N, service: S, outcome: Outcome, now: Timestamp) {
        let peer = self.peers.entry(node).or_default();
        let default = self.settings.default_for(peer.organization.as_ref());
        let decay = self.settings.decay;
        let basis = peer.basis_mut(service, now);
        if let Basis::Hearsay(hearsay) = basis {
            *basis = Basis::Experience(Experience::new(hearsay.trust(default, decay, now), now));
        }
        if let Basis::Experience(experience) = basis {
            experience.record(outcome, default, decay, now);
        }
    }

    /// Takes a neighbor's opinion of `node` into the initial trust of section 2.1.2, and meets
    /// the node if it is new.
    ///
    /// The opinion is scaled by the present trust in `neighbor` for the same service, weighted by
    /// its interactions and decayed by this book's half-life. It replaces that neighbor's earlier
    /// one. Returns whether it counted: it does not if `neighbor` is unknown or speaks of itself,
    /// or if this book has its own experience of the node's service.
    pub fn hear(
        &mut self,
        neighbor: N,
        node: N,
        service: S,
        opinion: Opinion,
        now: Timestamp,
    ) -> bool {
        if neighbor == node || self.opinion(&node, &service).is_some() {
            return false;
        }
        let Some(speaker) = self.peers.get(&neighbor) else { return false };
        let credit = speaker.trust(&service, &self.settings, now);
        let weight = opinion.interactions().min(self.settings.max_opinion_weight);
        let said = Opinion::new(opinion.score(), weight, opinion.last_interaction());
        if let Basis::Hearsay(hearsay) = self.peers.entry(node).or_default().basis_mut(service, now)
        {
            hearsay.hear(neighbor, credit, said, self.settings.decay, now);
        }
        true
    }

    /// What to tell a neighbor who asks about `node`. Hearsay is never passed on.
    pub fn opinion(&self, node: &N, service: &S) -> Option<Opinion> {
        self.peers.get(node)?.record(service)?.opinion()
    }

    /// The opinion of each service of `node` that this book has experience of.
    pub fn opinions<'a>(
        &'a self,
        node: &N,
    ) -> impl Iterator<Item = (&'a S, Opinion)> + use<'a, N, S, O> {
        let records = self.peers.get(node).into_iter().flat_map(|peer| &peer.records);
        records.filter_map(|record| Some((&record.service, record.opinion()?)))
    }

    /// The critical friend trust score, *CFTS<sub>x</sub>*. A stranger gets the default.
    pub fn trust(&self, node: &N, service: &S, now: Timestamp) -> Trust {
        match self.peers.get(node) {
            Some(peer) => peer.trust(service, &self.settings, now),
            None => self.settings.default_for(None),
        }
    }

    /// Whether `node` is known and its score is strictly above the service's threshold.
    pub fn is_friend_for(&self, node: &N, service: &S, now: Timestamp) -> bool {
        self.peers.get(node).is_some_and(|peer| peer.is_friend_for(service, &self.settings, now))
    }

    /// Whether `node` is a critical friend for any service on record. A neighbor with no record
    /// is one if its default is above the general threshold.
    pub fn is_friend(&self, node: &N, now: Timestamp) -> bool {
        self.peers.get(node).is_some_and(|peer| peer.is_friend(&self.settings, now))
    }

    /// The critical friends for one service: *CFN<sub>x</sub>* in section 2.2.
    pub fn friends_for(&self, service: &S, now: Timestamp) -> impl Iterator<Item = &N> {
        let peers = self.peers.iter();
        peers
            .filter(move |(_, peer)| peer.is_friend_for(service, &self.settings, now))
            .map(|(node, _)| node)
    }

    /// The critical friends for any service: *CFN* in section 2.2.
    pub fn friends(&self, now: Timestamp) -> impl Iterator<Item = &N> {
        let peers = self.peers.iter();
        peers.filter(move |(_, peer)| peer.is_friend(&self.settings, now)).map(|(node, _)| node)
    }

    /// The offer with the highest trusted suitability (section 2.5), and that value.
    /// The first wins a tie.
    pub fn choose(
        &self,
        offers: impl IntoIterator<Item = (N, Suitability)>,
        service: &S,
        now: Timestamp,
    ) -> Option<(N, Suitability)> {
        let trusted = offers.into_iter().map(|(node, suitability)| {
            let trusted = self.trust(&node, service, now) * suitability;
            (node, trusted)
        });
        trusted.reduce(|best, offer| if offer.1 > best.1 { offer } else { best })
    }
}
