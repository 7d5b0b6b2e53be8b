//! Which links work, which are thought to, and when a message arrives.
//!
//! An outage from `t0` to `t1` breaks its links from `t0` until `t1 + detection`, and both ends know
//! of it from `t0 + detection` until then. So a link never loses a message after its ends have been
//! told that it is back.

use std::collections::BTreeSet;
use std::fmt::Display;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::knowledge::Knowledge;
use super::link_order::LinkOrder;
use super::trace::Trace;
use crate::agenda::{Agenda, Event};
use crate::metrics::Messages;
use crate::model::{Fault, FaultKind, Job, JobId, Network, Role, SiteId, Span, Time, World};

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
    /// News that must not be lost, with its sender and receiver, until its link heals.
    parked: Vec<(SiteId, SiteId, Event)>,
    answer_timeout: Span,
    /// For each site, a number for its scheduler. Empty if all run the same.
    schedulers: Vec<usize>,
    /// The messages of each role.
    sent: [u64; 3],
    /// The entries that messages carried beyond the first of each.
    further_entries: u64,
    trace: Trace,
    knowledge: Option<Box<Knowledge>>,
    /// For each site, those to or from which a message has been sent. Empty unless they are followed.
    contacts: Vec<BTreeSet<SiteId>>,
}

impl Links {
    pub(crate) fn new(
        world: &World,
        jitter: Xoshiro256PlusPlus,
        schedulers: Vec<usize>,
        trace: Trace,
    ) -> Self {
        let (network, sites) = (world.network().clone(), world.sites().len());
        Self {
            answer_timeout: network.detection + network.longest_round_trip(),
            network,
            broken: Cuts::new(sites),
            known: Cuts::new(sites),
            jitter,
            order: LinkOrder::default(),
            parked: Vec::new(),
            schedulers,
            sent: [0; 3],
            further_entries: 0,
            trace,
            knowledge: None,
            contacts: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn trace(&mut self) -> &mut Trace {
        &mut self.trace
    }

    /// Begins to follow what each site can have heard, unless there are too many.
    pub(crate) fn follow_knowledge(&mut self) {
        let sites = self.known.crashes.len();
        self.knowledge = (sites <= Knowledge::MOST_SITES).then(|| Box::new(Knowledge::new(sites)));
    }

    #[inline]
    pub(crate) fn knowledge(&self) -> Option<&Knowledge> {
        self.knowledge.as_deref()
    }

    /// Begins to follow which links are used.
    pub(crate) fn follow_contacts(&mut self) {
        self.contacts.resize_with(self.known.crashes.len(), BTreeSet::new);
    }

    pub(crate) fn contacts_of(&self, site: SiteId) -> Option<&BTreeSet<SiteId>> {
        self.contacts.get(site.index())
    }

    /// A job has been submitted, so its home's messages can tell of it.
    #[inline]
    pub(crate) fn hear_of_submission(&mut self, job: Job<'_>) {
        self.knowledge.iter_mut().for_each(|knowledge| knowledge.hear_of_submission(job));
    }

    #[inline]
    pub(crate) fn seems_up(&self, a: SiteId, b: SiteId) -> bool {
        !self.known.separate(a, b)
    }

    pub(crate) fn is_broken(&self, a: SiteId, b: SiteId) -> bool {
        self.broken.separate(a, b)
    }

    /// Whether two sites run different schedulers, which cannot read each other's messages.
    #[inline]
    pub(crate) fn are_strangers(&self, a: SiteId, b: SiteId) -> bool {
        let schedulers = self.schedulers.get(a.index()).zip(self.schedulers.get(b.index()));
        schedulers.is_some_and(|(a, b)| a != b)
    }

    #[inline]
    pub(crate) fn are_all_up(&self) -> bool {
        self.broken.count == 0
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
    pub(crate) fn heal(&mut self, fault: &Fault, agenda: &mut Agenda) {
        self.broken.remove(fault);
        self.known.remove(fault);
        let mut parked = std::mem::take(&mut self.parked);
        parked.retain(|&(from, to, event)| {
            let arrival = self.arrival(agenda.now(), from, to);
            arrival.inspect(|&arrival| agenda.add(arrival, to, event)).is_none()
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
    pub(crate) fn send(&mut self, role: Role, [from, to]: [SiteId; 2], now: Time) -> Option<Time> {
        let is_site = to.index() < self.known.crashes.len();
        assert!(is_site, "addressed {to:?}, which is no site of the world");
        let arrival = if from == to {
            Some(now)
        } else {
            self.count(role, 1);
            if self.contacts.get_mut(from.index()).is_some_and(|known| known.insert(to)) {
                self.contacts[to.index()].insert(from);
            }
            self.arrival(now, from, to)
        };
        self.trace.send(now, role, [Some(from), Some(to)], arrival);
        if let (Some(knowledge), Some(arrival)) = (&mut self.knowledge, arrival) {
            knowledge.carry(from, to, now, arrival);
        }
        arrival
    }

    /// The same for one of the engine's own messages, with its job and what a trace calls it.
    #[inline]
    pub(crate) fn send_about(
        &mut self,
        (job, text): (JobId, impl Display),
        link: [SiteId; 2],
        now: Time,
    ) -> Option<Time> {
        let arrival = self.send(Role::Scheduler, link, now);
        self.trace.describe(Some(job), text);
        arrival
    }

    /// Sends news that must not be lost. It waits for a broken link to heal, and is counted once.
    pub(crate) fn send_reliably(
        &mut self,
        subject: (JobId, impl Display),
        [from, to]: [SiteId; 2],
        event: Event,
        agenda: &mut Agenda,
    ) {
        match self.send_about(subject, [from, to], agenda.now()) {
            Some(arrival) => agenda.add_soon(arrival, to, event),
            None => self.parked.push((from, to, event)),
        }
    }

    /// Counts a scheduler's message to a stranger. Its sender hears of the loss as of a broken link.
    pub(crate) fn bounce(&mut self, [from, to]: [SiteId; 2], agenda: &mut Agenda) {
        self.count(Role::Scheduler, 1);
        self.trace.send(agenda.now(), Role::Scheduler, [Some(from), Some(to)], None);
        agenda.add(agenda.now() + self.answer_timeout, from, Event::Bounce { peer: to });
    }

    /// Counts a message to or from the directory, which is the end that is no site. Gives its arrival.
    #[inline]
    pub(super) fn send_to_directory(
        &mut self,
        ends: [Option<SiteId>; 2],
        sent: Time,
        text: &str,
    ) -> Time {
        let arrival = sent + self.network.latency;
        self.count(Role::Discovery, 1);
        self.trace.send(sent, Role::Discovery, ends, Some(arrival));
        self.trace.describe(None, text);
        arrival
    }

    /// How long the directory's answer takes.
    pub(super) fn latency(&self) -> Span {
        self.network.latency
    }

    #[inline]
    fn count(&mut self, role: Role, messages: u64) {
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
