//! The links between sites.

use std::collections::BTreeMap;

use super::bytes::Bytes;
use super::ids::SiteId;
use super::time::Span;

/// How long messages take. Links keep their order, and lose messages only in a fault.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Network {
    /// One way, between any two sites and to the directory; 20 ms by default.
    pub latency: Span,
    /// Each message takes up to this much longer, uniformly at random; none by default.
    pub jitter: Span,
    /// How long after a link breaks or heals its two ends hear of it; 5 s by default.
    pub detection: Span,
    /// The bytes a second at which jobs' [inputs](crate::Request::data) go from one site to another,
    /// shared among those that are under way. With none, the default, they take no time.
    pub bandwidth: Option<Bytes>,
    pub(super) links: BTreeMap<(SiteId, SiteId), Span>,
    pub(super) bandwidths: BTreeMap<(SiteId, SiteId), Bytes>,
}

impl Default for Network {
    fn default() -> Self {
        Self::with_latency(Span::from_millis(20))
    }
}

impl Network {
    /// A network with that latency and defaults for the rest.
    pub fn with_latency(latency: Span) -> Self {
        Self {
            latency,
            jitter: Span::ZERO,
            detection: Span::from_secs(5),
            bandwidth: None,
            links: BTreeMap::new(),
            bandwidths: BTreeMap::new(),
        }
    }

    /// Gives one pair of sites a latency of its own, both ways.
    pub fn set_link(&mut self, a: SiteId, b: SiteId, latency: Span) {
        self.links.insert((a.min(b), a.max(b)), latency);
    }

    /// The pairs that have a latency of their own.
    pub fn links(&self) -> impl Iterator<Item = (SiteId, SiteId, Span)> {
        self.links.iter().map(|(&(a, b), &latency)| (a, b, latency))
    }

    /// Gives one pair of sites a bandwidth of its own, each way.
    pub fn set_bandwidth(&mut self, a: SiteId, b: SiteId, per_second: Bytes) {
        self.bandwidths.insert((a.min(b), a.max(b)), per_second);
    }

    /// The pairs that have a bandwidth of their own.
    pub fn bandwidths(&self) -> impl Iterator<Item = (SiteId, SiteId, Bytes)> {
        self.bandwidths.iter().map(|(&(a, b), &bandwidth)| (a, b, bandwidth))
    }

    pub(super) fn limits_bandwidth(&self) -> bool {
        self.bandwidth.is_some() || !self.bandwidths.is_empty()
    }

    /// The time that a message takes from one site to another, without jitter.
    #[inline]
    pub fn latency_between(&self, a: SiteId, b: SiteId) -> Span {
        if a == b {
            Span::ZERO
        } else if self.links.is_empty() {
            self.latency
        } else {
            self.links.get(&(a.min(b), a.max(b))).copied().unwrap_or(self.latency)
        }
    }

    /// The longest that a message and its answer can take.
    pub(crate) fn longest_round_trip(&self) -> Span {
        (self.links.values().copied().fold(self.latency, Span::max) + self.jitter) * 2
    }
}
