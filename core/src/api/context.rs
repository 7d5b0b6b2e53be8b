//! What every policy may see and do.

use std::fmt;
use std::marker::PhantomData;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::env::{Env, Lending, Mail};
use super::heed::Heed;
use super::roster::Roster;
use crate::model::{Job, JobId, Role, Site, SiteId, Span, Time, World};
use crate::moves::running;
use crate::queue::Status;
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::hearsay::{Hearsay, Trespass};

/// A policy's view of its own site, and its means to act.
///
/// It is named through [`SchedulerContext`](crate::SchedulerContext),
/// [`DiscoveryContext`](crate::DiscoveryContext) and [`MutexContext`](crate::MutexContext), each of
/// which has these methods and those of its role. `M` and `T` are the policy's message and timer.
pub struct Context<'a, R, M, T> {
    pub(super) world: &'a World,
    pub(super) state: &'a mut State,
    pub(super) lending: &'a dyn Lending,
    pub(crate) mail: &'a mut Mail<M, T>,
    pub(super) here: SiteId,
    role: Role,
    marker: PhantomData<R>,
}

impl<'a, R, M, T> Context<'a, R, M, T> {
    #[inline]
    pub(crate) fn new(env: Env<'a>, role: Role, mail: &'a mut Mail<M, T>) -> Self {
        let Env { world, state, lending, site } = env;
        Self { world, state, lending, mail, here: site, role, marker: PhantomData }
    }

    /// The simulated time.
    #[inline]
    pub fn now(&self) -> Time {
        self.state.now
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
        assert!(self.state.jobs.was_submitted(id), "asked for a job that is not yet submitted");
        let job = self.world.job(id);
        self.audit(id, "job", |hearsay| hearsay.can_know(self.here, job, self.now()));
        job
    }

    /// Tells the conformance kit, if it is watching, of a call about a job that `may` does not allow.
    #[inline]
    fn audit(&self, job: JobId, call: &'static str, may: impl FnOnce(&Hearsay) -> bool) {
        if let Some(hearsay) = self.state.hearsay.as_deref().filter(|hearsay| !may(hearsay)) {
            hearsay.report(Trespass {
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
        self.audit(job, call, |_| self.state.jobs.get(job).is_none_or(|live| live.at == self.here));
    }

    /// The random stream of this site and role. No other source of chance repeats with the seed.
    #[inline]
    pub fn rng(&mut self) -> &mut Xoshiro256PlusPlus {
        self.state.chance.of_policy(self.here, self.role)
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
        if self.is_stranger(to) {
            self.state.links.count(self.role, 1);
            self.state.trace.send(self.state.now, self.role, [Some(self.here), Some(to)], None);
            let noticed = self.now() + self.state.links.answer_timeout();
            self.state.agenda.add(noticed, self.here, EventKind::Bounce { peer: to });
        } else if let Some(arrival) = self.state.transmit(self.role, self.here, to) {
            let slot = self.mail.keep_message(message);
            let kind = EventKind::Message { role: self.role, from: self.here, slot };
            self.state.agenda.add_soon(arrival, to, kind);
        }
    }

    /// Like [`send`](Self::send), for a message that lists that many sites, jobs or other entries.
    /// Results add them up under `messages.entries`.
    #[inline]
    pub fn send_entries(&mut self, to: SiteId, message: M, entries: usize) {
        if to != self.here {
            self.state.links.count_entries(entries as u64);
        }
        self.send(to, message);
    }

    /// Says what the message that was just sent is, in a [trace](crate::Options::trace). It is formatted
    /// only then, so pass `format_args!`.
    #[inline]
    pub fn describe(&mut self, text: impl fmt::Display) {
        self.state.trace.describe(None, text);
    }

    /// Has `on_timer` called after `delay`. Timers cannot be cancelled: ignore a stale one.
    pub fn set_timer(&mut self, delay: Span, timer: T) {
        let slot = self.mail.keep_timer(timer);
        self.state.agenda.add(
            self.now() + delay,
            self.here,
            EventKind::Timer { role: self.role, slot },
        );
    }

    /// Like [`set_timer`](Self::set_timer), for upkeep that an idle site can do without.
    ///
    /// If no job waits here when it falls due, and none has come, started or ended here since it
    /// was set, it sleeps until one does. So periodic work costs nothing in a log's quiet months.
    pub fn set_background_timer(&mut self, delay: Span, timer: T) {
        let slot = self.mail.keep_timer(timer);
        let (role, changes) = (self.role, self.state.sites.changes(self.here));
        let kind = EventKind::BackgroundTimer { role, slot, changes };
        self.state.agenda.add(self.now() + delay, self.here, kind);
    }

    /// Says that no instance of `P`, now or later, acts on any other links that go that way.
    pub(crate) fn heed<P: 'static>(&mut self, is_up: bool, heed: Heed) {
        // A policy that wraps another hands it its own context.
        self.mail.heeds[usize::from(is_up)] = Some((std::any::TypeId::of::<P>(), heed));
    }

    /// Whether the link to `peer` is up, as far as this site has heard. To a scheduler, a site that runs
    /// another scheduler never is, though it answers offers and probes.
    #[inline]
    pub fn is_reachable(&self, peer: SiteId) -> bool {
        self.state.links.seems_up(self.here, peer) && !self.is_stranger(peer)
    }

    #[inline]
    fn is_stranger(&self, peer: SiteId) -> bool {
        self.role == Role::Scheduler && self.state.links.are_strangers(self.here, peer)
    }

    /// This site's true load, once every job that can start now has started.
    ///
    /// At a site with a cluster or a queue order, reading starts no job. One that has come in this
    /// instant is counted as running if there is room for it.
    pub fn status(&mut self) -> Status {
        running::status(self.state, self.here)
    }

    /// The load to tell peers: the true one, unless a fault makes this site overstate its offers.
    pub fn advertised_status(&mut self) -> Status {
        running::advertised_status(self.state, self.here)
    }

    /// Whether a fault makes this site overstate its offers now.
    pub fn overstates(&self) -> bool {
        self.state.sites.overstates(self.here, self.now())
    }

    /// Adds a line to a job's story, which `--explain` and `-v` show. It is formatted only then, so
    /// pass `format_args!`.
    #[inline]
    pub fn note(&mut self, job: JobId, text: impl fmt::Display) {
        let role = self.role;
        self.state.tell(job, self.here, |_| format!("{role}: {text}"));
    }
}
