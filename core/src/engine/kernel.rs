//! All of a run's state but the policies', and the services that every role has.

use std::collections::VecDeque;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use slab::Slab;

use super::agenda::{Agenda, Ends, Event, EventKind};
use super::directory::Publication;
use super::jobs::Jobs;
use super::links::Links;
use super::locks::Violation;
use super::search::Searches;
use super::story::Story;
use crate::metrics::Tally;
use crate::queue::{Queue, Waiting};
use crate::{
    Attempt, Fault, FaultKind, JobId, Options, Query, Reply, Role, SiteId, Span, Time, World,
};

/// A call that one policy's action has made due at another, or at itself, in this same instant.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    /// The job holds its locks, and its scheduler is to hear of it.
    Ready(JobId),
    Ask(Query),
    Choose {
        job: JobId,
        ticket: u32,
        list: usize,
    },
    Peers {
        site: SiteId,
        list: usize,
    },
    Started {
        job: JobId,
        site: SiteId,
    },
    /// The job has stopped running or was rejected, and its home is to hear of it.
    Ended(JobId),
}

#[derive(Debug)]
pub(super) struct SiteState {
    pub(super) queue: Queue,
    /// How many crashes hold it down.
    pub(super) crashes: u32,
    /// The jobs that are here and not running, in the queue or out of it.
    pub(super) waiting: u32,
    /// Counts the jobs that came, started or ended here.
    pub(super) changes: u32,
    pub(super) needs_pass: bool,
    /// Whether it is in the kernel's list of sites to tell of a change.
    pub(super) is_changed: bool,
    /// Background timers that wait for a change.
    pub(super) sleeping: Vec<(Role, u32)>,
    /// Events that wait for the restart.
    pub(super) deferred: Vec<EventKind>,
    pub(super) dishonesty: Vec<Fault>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub(super) world: World,
    pub(super) seed: u64,
    pub(crate) now: Time,
    pub(super) uses_discovery: bool,

    pub(super) agenda: Agenda,
    pub(super) ends: Ends,
    pub(super) steps: VecDeque<Step>,
    pub(super) changed: VecDeque<SiteId>,

    pub(super) sites: Vec<SiteState>,
    pub(crate) jobs: Jobs,
    pub(crate) links: Links,
    pub(super) searches: Searches,
    pub(super) holders: Vec<Option<JobId>>,
    pub(super) publications: VecDeque<Publication>,
    pub(super) replies: Slab<Reply>,
    pub(super) killed: Slab<Attempt>,
    /// News that must not be lost, with its sender, until its link heals.
    pub(super) parked: Vec<(SiteId, Event)>,
    /// How long a site waits for an answer that does not come.
    pub(super) answer_timeout: Span,
    streams: Vec<Option<Xoshiro256PlusPlus>>,
    /// A buffer for the jobs that a pass starts.
    pub(super) started: Vec<Waiting>,

    pub(super) busy_cores: u64,
    pub(super) running_jobs: usize,
    /// Counts submissions, starts, ends and steps of faults.
    pub(super) progress: u64,
    pub(super) messages: [u64; 3],
    pub(super) used_randomness: bool,
    pub(super) violation: Option<Violation>,
    pub(super) tally: Tally,
    pub(super) story: Story,
}

impl Kernel {
    pub(super) fn new(world: &World, options: &Options<'_>, uses_discovery: bool) -> Self {
        let network = world.network();
        let mut sites: Vec<SiteState> = world.sites().iter().map(SiteState::new).collect();
        for fault in world.faults() {
            if let FaultKind::Dishonest { site, .. } = fault.kind {
                sites[site.index()].dishonesty.push(fault.clone());
            }
        }
        Self {
            world: world.clone(),
            seed: options.seed,
            now: Time::ZERO,
            uses_discovery,
            agenda: Agenda::default(),
            ends: Ends::default(),
            steps: VecDeque::new(),
            changed: VecDeque::new(),
            jobs: Jobs::default(),
            links: Links::new(sites.len(), stream(options.seed, Chance::Jitter, 0)),
            searches: Searches::new(world),
            holders: vec![None; world.lock_count()],
            publications: VecDeque::new(),
            replies: Slab::new(),
            killed: Slab::new(),
            parked: Vec::new(),
            answer_timeout: network.detection + network.longest_round_trip(),
            streams: vec![None; Role::ALL.len() * sites.len()],
            started: Vec::new(),
            sites,
            busy_cores: 0,
            running_jobs: 0,
            progress: 0,
            messages: [0; 3],
            used_randomness: !network.jitter.is_zero(),
            violation: None,
            tally: Tally::new(world, options),
            story: Story::new(options.explain),
        }
    }

    #[inline]
    pub(crate) fn rng(&mut self, site: SiteId, role: Role) -> &mut Xoshiro256PlusPlus {
        self.used_randomness = true;
        let index = site.index() * Role::ALL.len() + role as usize;
        self.streams[index].get_or_insert_with(|| stream(self.seed, Chance::Policy, index as u64))
    }

    /// Counts a message, and gives the time of its arrival unless it is lost.
    #[inline]
    pub(crate) fn transmit(&mut self, role: Role, from: SiteId, to: SiteId) -> Option<Time> {
        if from == to {
            return Some(self.now);
        }
        assert!(to.index() < self.sites.len(), "addressed {to:?}, which is no site of the world");
        self.messages[role as usize] += 1;
        self.links.arrival(self.world.network(), self.now, from, to)
    }

    #[inline]
    pub(crate) fn post(
        &mut self,
        role: Role,
        from: SiteId,
        to: SiteId,
        arrival: Time,
        slot: usize,
    ) {
        self.agenda.add_soon(arrival, to, EventKind::Message { role, from, slot: slot as u32 });
    }

    /// Sends the engine's own news, which waits for a broken link to heal and is counted once.
    pub(super) fn send_reliably(&mut self, from: SiteId, to: SiteId, kind: EventKind) {
        match self.transmit(Role::Scheduler, from, to) {
            Some(arrival) => self.agenda.add_soon(arrival, to, kind),
            None => self.parked.push((from, Event { site: to, kind })),
        }
    }

    pub(super) fn resend_parked(&mut self) {
        self.parked.retain(|&(from, Event { site, kind })| {
            let arrival = self.links.arrival(self.world.network(), self.now, from, site);
            arrival.inspect(|&arrival| self.agenda.add(arrival, site, kind)).is_none()
        });
    }

    pub(crate) fn set_timer(&mut self, role: Role, site: SiteId, delay: Span, slot: usize) {
        self.agenda.add(self.now + delay, site, EventKind::Timer { role, slot: slot as u32 });
    }

    pub(crate) fn set_background_timer(
        &mut self,
        role: Role,
        site: SiteId,
        delay: Span,
        slot: usize,
    ) {
        let (slot, changes) = (slot as u32, self.sites[site.index()].changes);
        self.agenda.add(self.now + delay, site, EventKind::BackgroundTimer { role, slot, changes });
    }

    /// A job has come to the site, or started or ended there, so its background timers wake.
    #[inline]
    pub(super) fn stir(&mut self, site: SiteId) {
        let state = &mut self.sites[site.index()];
        state.changes = state.changes.wrapping_add(1);
        if !state.sleeping.is_empty() {
            for (role, slot) in state.sleeping.drain(..) {
                self.agenda.add(self.now, site, EventKind::Timer { role, slot });
            }
        }
    }

    #[inline]
    pub(super) fn is_down(&self, site: SiteId) -> bool {
        !self.links.broken.is_empty() && self.sites[site.index()].crashes > 0
    }
}

impl SiteState {
    fn new(site: &crate::Site) -> Self {
        Self {
            queue: Queue::new(site),
            crashes: 0,
            waiting: 0,
            changes: 0,
            needs_pass: false,
            is_changed: false,
            sleeping: Vec::new(),
            deferred: Vec::new(),
            dishonesty: Vec::new(),
        }
    }
}

/// What a random stream is for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Chance {
    Policy,
    Jitter,
    Failure,
}

/// One of the independent streams that a seed gives.
pub(super) fn stream(seed: u64, chance: Chance, index: u64) -> Xoshiro256PlusPlus {
    let scramble = |value: u64| rand::Rng::next_u64(&mut Xoshiro256PlusPlus::seed_from_u64(value));
    Xoshiro256PlusPlus::seed_from_u64(scramble(scramble(seed) ^ chance as u64) ^ index)
}
