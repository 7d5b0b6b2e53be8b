//! Which links work, which are thought to, and when a message arrives.
//!
//! An outage from `t0` to `t1` breaks its links from `t0` until `t1 + detection`, and both ends know
//! of it from `t0 + detection` until then. So a link never loses a message after its ends have been
//! told that it is back.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::agenda::{Agenda, Event};
use super::link_order::LinkOrder;
use crate::metrics::Messages;
use crate::model::{Fault, FaultKind, Network, Role, SiteId, Span, Time, World};

/// A set of outages, which may overlap.
#[derive(Debug)]
struct Cuts {
    count: usize,
    /// For each site, how many of its crashes are in the set.
    crashes: Vec<u32>,
    partitions: Vec<Fault>,
}

impl Cuts {
    fn new(sites: usize) -> Self {
        Self { count: 0, crashes: vec![0; sites], partitions: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn add(&mut self, fault: &Fault) {
        self.count += 1;
        match fault.kind {
            FaultKind::Crash(site) => self.crashes[site.index()] += 1,
            _ => self.partitions.push(fault.clone()),
        }
    }

    fn remove(&mut self, fault: &Fault) {
        self.count -= 1;
        if let FaultKind::Crash(site) = fault.kind {
            self.crashes[site.index()] -= 1;
        } else if let Some(index) = self.partitions.iter().position(|other| other == fault) {
            self.partitions.swap_remove(index);
        }
    }

    #[inline]
    fn separate(&self, a: SiteId, b: SiteId) -> bool {
        self.count > 0
            && a != b
            && (self.crashes[a.index()] > 0
                || self.crashes[b.index()] > 0
                || self.partitions.iter().any(|fault| fault.separates(a, b)))
    }
}

#[derive(Debug)]
pub(crate) struct Links {
    network: Network,
    broken: Cuts,
    known: Cuts,
    jitter: Xoshiro256PlusPlus,
    order: LinkOrder,
    /// News that must not be lost, with its sender, until its link heals.
    parked: Vec<(SiteId, Event)>,
    answer_timeout: Span,
    /// For each site, a number for its scheduler. Empty if all run the same.
    camps: Vec<usize>,
    /// The messages of each role.
    sent: [u64; 3],
    /// The entries that messages carried beyond the first of each.
    further_entries: u64,
}

impl Links {
    pub(crate) fn new(world: &World, jitter: Xoshiro256PlusPlus) -> Self {
        let (network, sites) = (world.network().clone(), world.sites().len());
        Self {
            answer_timeout: network.detection + network.longest_round_trip(),
            network,
            broken: Cuts::new(sites),
            known: Cuts::new(sites),
            jitter,
            order: LinkOrder::default(),
            parked: Vec::new(),
            camps: Vec::new(),
            sent: [0; 3],
            further_entries: 0,
        }
    }

    #[inline]
    pub(crate) fn seems_up(&self, a: SiteId, b: SiteId) -> bool {
        !self.known.separate(a, b)
    }

    pub(crate) fn is_broken(&self, a: SiteId, b: SiteId) -> bool {
        self.broken.separate(a, b)
    }

    pub(crate) fn set_camps(&mut self, camps: Vec<usize>) {
        self.camps = camps;
    }

    /// Whether two sites run different schedulers, which cannot read each other's messages.
    #[inline]
    pub(crate) fn are_strangers(&self, a: SiteId, b: SiteId) -> bool {
        let camps = self.camps.get(a.index()).zip(self.camps.get(b.index()));
        camps.is_some_and(|(a, b)| a != b)
    }

    #[inline]
    pub(crate) fn are_all_whole(&self) -> bool {
        self.broken.is_empty()
    }

    /// How long a site waits for an answer that does not come.
    pub(crate) fn answer_timeout(&self) -> Span {
        self.answer_timeout
    }

    /// An outage begins.
    pub(crate) fn cut(&mut self, fault: &Fault) {
        self.broken.add(fault);
    }

    /// Both ends of each link hear of an outage.
    pub(crate) fn notice(&mut self, fault: &Fault) {
        self.known.add(fault);
    }

    /// An outage's links work again, and the news that waited for them leaves.
    pub(crate) fn heal(&mut self, fault: &Fault, now: Time, agenda: &mut Agenda) {
        self.broken.remove(fault);
        self.known.remove(fault);
        let mut parked = std::mem::take(&mut self.parked);
        parked.retain(|&(from, Event { site, kind })| {
            let arrival = self.arrival(now, from, site);
            arrival.inspect(|&arrival| agenda.add(arrival, site, kind)).is_none()
        });
        self.parked = parked;
    }

    /// How many of the outages that are known cut the link between two sites.
    #[inline]
    pub(crate) fn known_cuts(&self, a: SiteId, b: SiteId) -> usize {
        let Cuts { crashes, partitions, .. } = &self.known;
        (crashes[a.index()] + crashes[b.index()]) as usize
            + partitions.iter().filter(|fault| fault.separates(a, b)).count()
    }

    /// Counts a message, and gives the time of its arrival unless it is lost.
    #[inline]
    pub(crate) fn transmit(
        &mut self,
        role: Role,
        from: SiteId,
        to: SiteId,
        now: Time,
    ) -> Option<Time> {
        if from == to {
            return Some(now);
        }
        let is_site = to.index() < self.known.crashes.len();
        assert!(is_site, "addressed {to:?}, which is no site of the world");
        self.count(role, 1);
        self.arrival(now, from, to)
    }

    /// Keeps a message that was lost, to send it again, uncounted, when its link heals.
    pub(crate) fn park(&mut self, from: SiteId, event: Event) {
        self.parked.push((from, event));
    }

    #[inline]
    pub(crate) fn count(&mut self, role: Role, messages: u64) {
        self.sent[role as usize] += messages;
    }

    /// A message that is counted carries that many entries.
    #[inline]
    pub(crate) fn count_entries(&mut self, entries: u64) {
        self.further_entries += entries.saturating_sub(1);
    }

    pub(crate) fn messages(&self) -> Messages {
        let [scheduler, discovery, mutex] = self.sent;
        let total = scheduler + discovery + mutex;
        Messages { total, scheduler, discovery, mutex, entries: total + self.further_entries }
    }

    /// When a message that is sent `now` to another site arrives, unless it is lost.
    #[inline]
    fn arrival(&mut self, now: Time, from: SiteId, to: SiteId) -> Option<Time> {
        if self.broken.separate(from, to) {
            return None;
        }
        let network = &self.network;
        let arrival = now + network.latency_between(from, to);
        if network.jitter.is_zero() {
            return Some(arrival);
        }
        let jitter = Span::from_micros(self.jitter.random_range(0..=network.jitter.as_micros()));
        Some(self.order.delay((from, to), now, arrival + jitter))
    }
}
