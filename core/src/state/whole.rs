//! The parts of a run's state, side by side.

use std::collections::VecDeque;

use slab::Slab;

use super::agenda::{Agenda, Event, EventKind};
use super::chance::Chance;
use super::copies::Copies;
use super::directory::Publications;
use super::ends::Ends;
use super::gates::Gates;
use super::guests::Guests;
use super::hearsay::Hearsay;
use super::jobs::Jobs;
use super::links::Links;
use super::locks::Locks;
use super::offers::Reply;
use super::pilots::Pilots;
use super::searches::Searches;
use super::sites::{Orders, Sites};
use super::steps::Step;
use super::story::{Story, StoryLine};
use super::trace::Trace;
use super::transfers::Transfers;
use crate::metrics::Tally;
use crate::model::{JobId, Role, SiteId, Time, World};

/// All of a run's state but the policies'. What needs several of its parts is in `moves`.
#[derive(Debug)]
pub(crate) struct State {
    pub(crate) world: World,
    pub(crate) now: Time,
    pub(crate) uses_discovery: bool,
    pub(crate) has_filters: bool,
    /// Counts submissions, starts, ends and steps of faults.
    pub(crate) progress: u64,
    /// Whether there has ever been a copy or a pilot. Until then, nothing looks for one.
    pub(crate) has_stand_ins: bool,

    pub(crate) agenda: Agenda,
    pub(crate) ends: Ends,
    pub(crate) steps: VecDeque<Step>,
    pub(crate) replies: Slab<Reply>,
    pub(crate) publications: Publications,

    pub(crate) sites: Sites,
    pub(crate) jobs: Jobs,
    pub(crate) gates: Gates,
    pub(crate) guests: Guests,
    pub(crate) transfers: Transfers,
    pub(crate) copies: Copies,
    pub(crate) pilots: Pilots,
    pub(crate) links: Links,
    pub(crate) locks: Locks,
    pub(crate) searches: Searches,
    pub(crate) chance: Chance,

    pub(crate) tally: Tally,
    pub(crate) story: Story,
    pub(crate) trace: Trace,
    pub(crate) hearsay: Option<Box<Hearsay>>,
}

impl State {
    pub(crate) fn new(
        world: &World,
        seed: u64,
        uses_discovery: bool,
        orders: Orders,
        tally: Tally,
        story: Story,
    ) -> Self {
        let chance = Chance::new(world, seed);
        let mut agenda = Agenda::new(world.network());
        for (index, site) in world.sites().iter().enumerate() {
            site.leaves.inspect(|&time| agenda.add(time, SiteId::new(index), EventKind::Leave));
        }
        Self {
            world: world.clone(),
            now: Time::ZERO,
            uses_discovery,
            has_filters: false,
            trace: Trace::default(),
            progress: 0,
            has_stand_ins: false,
            agenda,
            ends: Ends::new(),
            steps: VecDeque::new(),
            replies: Slab::new(),
            publications: Publications::default(),
            sites: Sites::new(world, orders),
            gates: Gates::new(world),
            guests: Guests::new(world),
            transfers: Transfers::default(),
            copies: Copies::default(),
            pilots: Pilots::default(),
            jobs: Jobs::default(),
            links: Links::new(world, chance.of_jitter()),
            locks: Locks::new(world),
            searches: Searches::new(world),
            chance,
            tally,
            story,
            hearsay: None,
        }
    }

    /// Adds a line to a job's story, if anybody follows it.
    #[inline]
    pub(crate) fn tell(&mut self, job: JobId, site: SiteId, text: impl FnOnce(&World) -> String) {
        if self.story.follows(job) {
            self.story.add(job, StoryLine { at: self.now, site, text: text(&self.world) });
        }
    }

    #[inline]
    pub(crate) fn mark_changed(&mut self, site: SiteId) {
        self.sites.mark_changed(site, self.now, &mut self.agenda);
    }

    #[inline]
    pub(crate) fn stir(&mut self, site: SiteId) {
        self.sites.stir(site, self.now, &mut self.agenda);
    }

    /// Counts a message, and gives the time of its arrival unless it is lost.
    #[inline]
    pub(crate) fn transmit(&mut self, role: Role, from: SiteId, to: SiteId) -> Option<Time> {
        let arrival = self.links.transmit(role, from, to, self.now);
        self.trace.send(self.now, role, [Some(from), Some(to)], arrival);
        let arrival = arrival?;
        if let Some(hearsay) = &mut self.hearsay {
            hearsay.carry(from, to, self.now, arrival, self.jobs.submitted());
        }
        Some(arrival)
    }

    /// Sends the engine's own news, which waits for a broken link to heal and is counted once.
    pub(crate) fn send_reliably(&mut self, from: SiteId, to: SiteId, kind: EventKind) {
        match self.transmit(Role::Scheduler, from, to) {
            Some(arrival) => self.agenda.add_soon(arrival, to, kind),
            None => self.links.park(from, Event { site: to, kind }),
        }
        if let EventKind::Outcome { job } = kind {
            self.trace.describe(Some(job), "outcome");
        }
    }

    /// The next job that ends now, and the ticket that it had when it started.
    #[inline]
    pub(crate) fn pop_end(&mut self) -> Option<(JobId, u32)> {
        let Self { ends, jobs, world, now, .. } = self;
        ends.pop_due(*now, |job| {
            std::hint::black_box(world.stored_jobs()[job.index()].home);
            jobs.warm([job].into_iter());
        })
    }

    /// When the next job is submitted, if any is left.
    #[inline]
    pub(crate) fn next_submission(&self) -> Option<Time> {
        self.world.stored_jobs().get(self.jobs.submitted()).map(|job| job.submit)
    }
}
