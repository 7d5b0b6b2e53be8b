//! What every policy may see and do.

use std::fmt;
use std::marker::PhantomData;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::call::{Approvals, Call, Decision, Engine, Mail};
use super::roster::Roster;
use crate::agenda::Event;
use crate::model::{Gate, Job, JobId, Role, Site, SiteId, Span, Time, World};
use crate::network::{Knowledge, Trespass};
use crate::queue::Status;

/// Marks the [`Context`] of a scheduler. Code that serves several schedulers can name it.
pub enum Scheduling {}

/// Marks the [`Context`] of a discovery policy.
pub enum Discovering {}

/// Marks the [`Context`] of a mutex policy.
pub enum Locking {}

/// A policy's view of its own site, and its means to act.
///
/// It is named through [`SchedulerContext`](crate::SchedulerContext),
/// [`DiscoveryContext`](crate::DiscoveryContext) and [`MutexContext`](crate::MutexContext), each of
/// which has these methods and those of its role. `M` and `T` are the policy's message and timer.
pub struct Context<'a, R, M, T> {
    pub(super) world: &'a World,
    pub(super) engine: &'a mut Engine,
    pub(super) approvals: &'a Approvals<'a>,
    pub(super) decision: Decision<'a>,
    pub(crate) mail: &'a mut Mail<M, T>,
    pub(super) here: SiteId,
    role: Role,
    marker: PhantomData<R>,
}

impl<'a, R, M, T> Context<'a, R, M, T> {
    #[inline]
    pub(crate) fn new(
        call: Call<'a>,
        role: Role,
        mail: &'a mut Mail<M, T>,
        decision: Decision<'a>,
    ) -> Self {
        let Call { world, engine, approvals, site: here } = call;
        Self { world, engine, approvals, decision, mail, here, role, marker: PhantomData }
    }

    /// The simulated time.
    #[inline]
    pub fn now(&self) -> Time {
        self.engine.fed.now()
    }

    /// The id of this site.
    #[inline]
    pub fn here(&self) -> SiteId {
        self.here
    }

    /// This site.
    #[inline]
    pub fn site(&self) -> &'a Site {
        self.world.site(self.here)
    }

    /// The federation's members.
    #[inline]
    pub fn roster(&self) -> Roster<'a> {
        Roster { world: self.world, now: Some(self.now()) }
    }

    /// A job that has been submitted. A message that names a job is taken to carry its description.
    ///
    /// The conformance kit reports a policy that asks for a job of which no message can have told it.
    #[inline]
    pub fn job(&self, id: JobId) -> Job<'a> {
        assert!(
            id.index() < self.engine.fed.jobs.submitted(),
            "asked for a job that is not yet submitted"
        );
        let job = self.world.job(id);
        self.audit(id, "job", |knowledge| knowledge.can_know(self.here, job, self.now()));
        job
    }

    /// What a job waits or waited for before it is placed: other jobs, a time, or its turn in an array.
    pub fn gate(&self, job: Job<'_>) -> Option<&'a Gate> {
        job.has_gate().then(|| &self.world.gates()[&job.id()])
    }

    /// Whether other jobs depend on a job, or will: its user knows that it is part of a workflow.
    pub fn has_dependents(&self, job: Job<'_>) -> bool {
        self.engine.fed.jobs.is_awaited(job.id())
    }

    /// Tells the conformance kit, if it is watching, of a call about a job that `may` does not allow.
    #[inline]
    fn audit(&self, job: JobId, call: &'static str, may: impl FnOnce(&Knowledge) -> bool) {
        if let Some(knowledge) = self.engine.fed.links.knowledge().filter(|known| !may(known)) {
            knowledge.report(Trespass {
                at: self.now(),
                role: self.role,
                site: self.here,
                job,
                call,
            });
        }
    }

    /// The same for a call that only the site that has the job may make.
    #[inline]
    pub(super) fn audit_holder(&self, job: JobId, call: &'static str) {
        self.audit(job, call, |_| {
            self.engine.fed.jobs.get(job).is_none_or(|live| live.site() == self.here)
        });
    }

    /// The random stream of this site and role. No other source of chance repeats with the seed.
    #[inline]
    pub fn rng(&mut self) -> &mut Xoshiro256PlusPlus {
        self.engine.fed.chance.of_policy(self.here, self.role)
    }

    /// One of `items`, uniformly at random.
    pub fn pick<'i, I>(&mut self, items: &'i [I]) -> Option<&'i I> {
        items.choose(self.rng())
    }

    /// Sends a counted message to this policy's instance at `to`. It is lost if the link is broken.
    ///
    /// A message to this site itself arrives in the same instant and is not counted. A scheduler's
    /// message to a site that runs another scheduler is lost, and the sender then gets
    /// [`on_unreachable`](crate::Scheduler::on_unreachable).
    #[inline]
    pub fn send(&mut self, to: SiteId, message: M) {
        let (role, from, is_stranger) = (self.role, self.here, self.is_stranger(to));
        let fed = &mut self.engine.fed;
        if is_stranger {
            fed.links.bounce([from, to], &mut fed.agenda);
        } else if let Some(arrival) = fed.links.send(role, [from, to], fed.now()) {
            let slot = self.mail.messages.keep(message, self.mail.tag);
            fed.agenda.add_soon(arrival, to, Event::Message { role, from, slot });
        }
    }

    /// Like [`send`](Self::send), for a message that lists that many sites, jobs or other entries.
    /// Results add them up under `messages.entries`.
    #[inline]
    pub fn send_entries(&mut self, to: SiteId, message: M, entries: usize) {
        if to != self.here {
            self.engine.fed.links.count_entries(entries as u64);
        }
        self.send(to, message);
    }

    /// Says what the message that was just sent is, in a [trace](crate::Options::trace). It is formatted
    /// only then, so pass `format_args!`.
    #[inline]
    pub fn describe(&mut self, text: impl fmt::Display) {
        self.engine.fed.links.trace().describe(None, text);
    }

    /// Has `on_timer` called after `delay`. Timers cannot be cancelled: ignore a stale one.
    pub fn set_timer(&mut self, delay: Span, timer: T) {
        let (role, slot) = (self.role, self.mail.timers.keep(timer, self.mail.tag));
        let due = self.now() + delay;
        self.engine.fed.agenda.add(due, self.here, Event::Timer { role, slot });
    }

    /// Like [`set_timer`](Self::set_timer), for upkeep that an idle site can do without.
    ///
    /// If no job waits here when it falls due, and none has come, started or ended here since it
    /// was set, it sleeps until one does. So periodic work costs nothing in a log's quiet months.
    pub fn set_background_timer(&mut self, delay: Span, timer: T) {
        let (role, slot) = (self.role, self.mail.timers.keep(timer, self.mail.tag));
        let event = Event::BackgroundTimer {
            role,
            slot,
            changes: self.engine.fed.sites.changes(self.here),
        };
        let due = self.now() + delay;
        self.engine.fed.agenda.add(due, self.here, event);
    }

    /// Notes that `P` has the default hook for links that go that way.
    pub(super) fn ignore_links<P: 'static>(&mut self, is_up: bool) {
        // The type matters, since a policy that is built on another may hand it its own context.
        self.mail.ignoring[usize::from(is_up)] = Some(std::any::TypeId::of::<P>());
    }

    /// Whether the link to `peer` is up, as far as this site has heard. To a scheduler, a site that runs
    /// another scheduler never is, though it answers offers and probes.
    #[inline]
    pub fn is_reachable(&self, peer: SiteId) -> bool {
        self.engine.fed.links.seems_up(self.here, peer) && !self.is_stranger(peer)
    }

    #[inline]
    fn is_stranger(&self, peer: SiteId) -> bool {
        self.role == Role::Scheduler && self.engine.fed.links.are_strangers(self.here, peer)
    }

    /// This site's true load, as its own jobs meet it. Reading it starts no job, but those that the pass of this instant is
    /// expected to start are counted as running.
    pub fn status(&mut self) -> Status {
        self.engine.hosts.status(&mut self.engine.fed, self.here)
    }

    /// The load to tell peers: what their jobs can get, under the cap and on the nodes that are open to guests.
    /// A fault can make this site overstate it.
    pub fn advertised_status(&mut self) -> Status {
        self.engine.hosts.advertised_status(&mut self.engine.fed, self.here)
    }

    /// Whether a fault makes this site overstate its offers now.
    pub fn overstates(&self) -> bool {
        self.engine.fed.sites.overstates(self.here, self.now())
    }

    /// Adds a line to a job's story, which `--explain` and `-v` show. It is formatted only then, so
    /// pass `format_args!`.
    #[inline]
    pub fn note(&mut self, job: JobId, text: impl fmt::Display) {
        let role = self.role;
        self.engine.fed.tell(job, self.here, |_| format!("{role}: {text}"));
    }
}
