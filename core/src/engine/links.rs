//! Which links work, which are thought to, and when a message arrives.
//!
//! An outage from `t0` to `t1` breaks its links from `t0` until `t1 + detection`, and both ends know
//! of it from `t0 + detection` until then. So a link never loses a message after its ends have been
//! told that it is back.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use crate::{Fault, FaultKind, Network, SiteId, Span, Time};

/// A set of outages, which may overlap.
#[derive(Debug)]
pub(super) struct Cuts {
    count: usize,
    /// For each site, how many of its crashes are in the set.
    crashes: Vec<u32>,
    partitions: Vec<Fault>,
}

impl Cuts {
    fn new(sites: usize) -> Self {
        Self { count: 0, crashes: vec![0; sites], partitions: Vec::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, fault: &Fault) {
        self.count += 1;
        match fault.kind {
            FaultKind::Crash(site) => self.crashes[site.index()] += 1,
            _ => self.partitions.push(fault.clone()),
        }
    }

    pub(super) fn remove(&mut self, fault: &Fault) {
        self.count -= 1;
        if let FaultKind::Crash(site) = fault.kind {
            self.crashes[site.index()] -= 1;
        } else if let Some(index) = self.partitions.iter().position(|other| other == fault) {
            self.partitions.swap_remove(index);
        }
    }

    #[inline]
    pub(super) fn separate(&self, a: SiteId, b: SiteId) -> bool {
        self.count > 0
            && a != b
            && (self.crashes[a.index()] > 0
                || self.crashes[b.index()] > 0
                || self.partitions.iter().any(|fault| fault.separates(a, b)))
    }
}

#[derive(Debug)]
pub(crate) struct Links {
    pub(super) broken: Cuts,
    pub(super) known: Cuts,
    jitter: Xoshiro256PlusPlus,
    /// With jitter, the latest arrival on each link that was used lately, which keeps its order.
    last_arrivals: FxHashMap<(SiteId, SiteId), Time>,
    prune_at: usize,
}

impl Links {
    pub(super) fn new(sites: usize, jitter: Xoshiro256PlusPlus) -> Self {
        let (broken, known) = (Cuts::new(sites), Cuts::new(sites));
        Self { broken, known, jitter, last_arrivals: FxHashMap::default(), prune_at: 0 }
    }

    #[inline]
    pub(crate) fn seems_up(&self, a: SiteId, b: SiteId) -> bool {
        !self.known.separate(a, b)
    }

    /// When a message that is sent `now` to another site arrives, unless it is lost.
    #[inline]
    pub(super) fn arrival(
        &mut self,
        network: &Network,
        now: Time,
        from: SiteId,
        to: SiteId,
    ) -> Option<Time> {
        if self.broken.separate(from, to) {
            return None;
        }
        let arrival = now + network.latency_between(from, to);
        if network.jitter.is_zero() {
            return Some(arrival);
        }
        let jitter = Span::from_micros(self.jitter.random_range(0..=network.jitter.as_micros()));
        Some(self.keep_order(now, (from, to), arrival + jitter))
    }

    fn keep_order(&mut self, now: Time, link: (SiteId, SiteId), arrival: Time) -> Time {
        if self.last_arrivals.len() >= self.prune_at {
            self.last_arrivals.retain(|_, last| *last > now);
            self.prune_at = 4 * self.last_arrivals.len() + 64;
        }
        let last = self.last_arrivals.entry(link).or_insert(arrival);
        *last = arrival.max(*last);
        *last
    }
}
