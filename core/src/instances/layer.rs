//! All sites' instances of one policy behind one trait object.
//!
//! The layer owns its messages and timers, and events name them by slot. So policies have their own
//! types with no downcast and no allocation per message.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use crate::api::call::{Call, Decision, Mail, Partners, tag_of};
use crate::api::{
    Context, Discovering, Discovery, Locking, MutexPolicy, Report, Scheduler, Scheduling,
};
use crate::model::{Attempt, Job, JobId, Plays, Role, SiteId, Time, roles};
use crate::network::Directory;
use crate::placing::{Candidate, Placement, Query, Reply};

/// A call of a hook that gives nothing back. A role that has no such hook ignores it.
#[derive(Clone, Copy)]
pub(crate) enum Notice<'a> {
    Start,
    Message { from: SiteId, slot: u32 },
    Timer { slot: u32 },
    Restart,
    Link { peer: SiteId, is_up: bool },
    Change,
    Started(JobId),
    Hosted(JobId, &'a Attempt),
    Outcome(JobId, &'a Attempt),
    Reply(JobId, &'a Reply),
    Peers(&'a [Candidate]),
    Discover(&'a Query),
    Directory(u32, &'a Directory),
    Acquire(JobId),
    Release(JobId),
}

impl Notice<'_> {
    /// The tag of the one layer that it is for, if it is not for all.
    pub(super) fn tag(self) -> Option<u8> {
        match self {
            Self::Message { slot, .. } | Self::Timer { slot } | Self::Directory(slot, _) => {
                Some(tag_of(slot))
            }
            Self::Discover(query) => Some(query.policy),
            _ => None,
        }
    }
}

/// A call that a scheduler answers with a placement.
#[derive(Clone, Copy)]
pub(crate) enum Question<'a> {
    Job,
    Choice(&'a [Candidate]),
    Refusal(&'a Reply),
}

/// Which links a policy may act on. An outage concerns every pair of sites across it, so the engine
/// leaves out the calls about which all policies are known to do nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LinkInterest {
    pub(crate) all: bool,
    /// The links that have this site at one end.
    pub(crate) hub: Option<SiteId>,
    /// The links on which a message has been sent.
    pub(crate) contacts: bool,
}

impl LinkInterest {
    /// What covers both.
    pub(crate) fn with(self, other: Self) -> Self {
        let hub = self.hub.or(other.hub);
        let all = self.all || other.all || other.hub.is_some() && other.hub != hub;
        Self { all, hub, contacts: self.contacts || other.contacts }
    }
}

pub(crate) trait Layer: Any {
    fn notify(&mut self, call: Call<'_>, notice: Notice<'_>);
    /// Asks the instances whose sites' indexes `is_used` accepts.
    fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool);
    /// The links on which the policy may act when they go that way.
    fn link_interest(&self, is_up: bool) -> LinkInterest;

    /// Takes one site's instance from another layer of the same policy.
    fn adopt(&mut self, _site: SiteId, _other: &mut dyn Any) {
        unreachable!("instances are exchanged before their layers are mixed or chained")
    }

    /// Sets the number that tells its slots from those of other layers. One that has no mail needs none.
    fn set_tag(&mut self, _tag: u8) {}
}

/// Each decision comes with who makes it if the scheduler delegates.
pub(crate) trait SchedulerLayer: Layer {
    fn decide(
        &mut self,
        call: Call<'_>,
        job: JobId,
        question: Question<'_>,
        delegate: &mut dyn FnMut(Call<'_>) -> Placement,
    ) -> Placement;
    fn admit(
        &mut self,
        call: Call<'_>,
        job: JobId,
        from: SiteId,
        delegate: &mut dyn FnMut(Call<'_>) -> bool,
    ) -> bool;
    /// Forgets what was attached to a job's offer.
    fn drop_terms(&mut self, job: JobId);
}

pub(crate) trait DiscoveryLayer: Layer + Partners {}

impl<L: Layer + Partners> DiscoveryLayer for L {}

/// The instances of the policy `P`, whose contexts are marked with `R`.
struct Instances<R, P, M, T> {
    policies: Vec<P>,
    mail: Mail<M, T>,
    /// The hub that all of them name.
    hub: Option<SiteId>,
    role: PhantomData<R>,
}

impl<R, P, M, T> Instances<R, P, M, T> {
    fn new(policies: Vec<P>, hub_of: fn(&P) -> Option<SiteId>) -> Box<Self> {
        let hub = policies.iter().map(hub_of).reduce(|a, b| a.filter(|_| a == b)).flatten();
        Box::new(Self { policies, mail: Mail::new(), hub, role: PhantomData })
    }
}

/// Implements [`Layer`] for a role, with the hooks that all roles have and then those that are listed.
macro_rules! layer {
    ($trait:ident, $mark:ident, $role:expr, |$policy:ident, $cx:ident, $job:ident| $($notice:pat => $hook:expr,)*) => {
        impl<P: $trait> Layer for Instances<$mark, P, P::Message, P::Timer> {
            fn notify(&mut self, call: Call<'_>, notice: Notice<'_>) {
                let ($policy, world) = (&mut self.policies[call.site.index()], call.world);
                let $job = |id| world.job(id);
                let $cx = &mut Context::new(call, $role, &mut self.mail, Decision::None);
                match notice {
                    Notice::Start => $policy.on_start($cx),
                    Notice::Message { from, slot } => {
                        let message = $cx.mail.messages.take(slot);
                        $policy.on_message($cx, from, message);
                    }
                    Notice::Timer { slot } => {
                        let timer = $cx.mail.timers.take(slot);
                        $policy.on_timer($cx, timer);
                    }
                    Notice::Restart => $policy.on_restart($cx),
                    Notice::Link { peer, is_up: true } => $policy.on_reachable($cx, peer),
                    Notice::Link { peer, is_up: false } => $policy.on_unreachable($cx, peer),
                    $($notice => $hook,)*
                    _ => {}
                }
            }

            fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
                let used = self.policies.iter().enumerate().filter(|&(site, _)| is_used(site));
                used.for_each(|(_, policy)| policy.report(report));
            }

            fn link_interest(&self, is_up: bool) -> LinkInterest {
                if self.mail.ignoring[usize::from(is_up)] == Some(TypeId::of::<P>()) {
                    return LinkInterest::default();
                }
                let (hub, contacts) = (self.hub, P::MINDS_ONLY_CONTACTS);
                LinkInterest { all: hub.is_none() && !contacts, hub, contacts }
            }

            fn adopt(&mut self, site: SiteId, other: &mut dyn Any) {
                let other = other.downcast_mut::<Self>().expect("a factory builds one type");
                std::mem::swap(&mut self.policies[site.index()], &mut other.policies[site.index()]);
                self.hub = self.hub.filter(|_| self.hub == other.hub);
            }

            fn set_tag(&mut self, tag: u8) {
                self.mail.tag = tag;
            }
        }
    };
}

layer! { Scheduler, Scheduling, Role::Scheduler, |policy, cx, job|
    Notice::Change => policy.on_change(cx),
    Notice::Started(id) => policy.on_started(cx, job(id)),
    Notice::Hosted(id, attempt) => policy.on_hosted(cx, job(id), attempt),
    Notice::Outcome(id, attempt) => {
        cx.mail.take_terms(id);
        policy.on_outcome(cx, job(id), attempt)
    },
    Notice::Reply(id, reply) => policy.on_accepted(cx, job(id), reply),
    Notice::Peers(peers) => policy.on_peers(cx, peers),
}

layer! { Discovery, Discovering, Role::Discovery, |policy, cx, job|
    Notice::Change => policy.on_change(cx),
    Notice::Hosted(id, attempt) => policy.on_hosted(cx, job(id), attempt),
    Notice::Outcome(id, attempt) => policy.on_outcome(cx, job(id), attempt),
    Notice::Reply(id, reply) => policy.on_reply(cx, job(id), reply),
    Notice::Discover(&query) => policy.discover(cx, query),
    Notice::Directory(slot, directory) => {
        let token = cx.mail.timers.take(slot);
        policy.on_directory(cx, token, directory)
    },
}

layer! { MutexPolicy, Locking, Role::Mutex, |policy, cx, job|
    Notice::Acquire(id) => policy.acquire(cx, job(id)),
    Notice::Release(id) => policy.release(cx, job(id)),
}

impl<P: Scheduler> SchedulerLayer for Instances<Scheduling, P, P::Message, P::Timer> {
    fn decide(
        &mut self,
        call: Call<'_>,
        job: JobId,
        question: Question<'_>,
        delegate: &mut dyn FnMut(Call<'_>) -> Placement,
    ) -> Placement {
        let (policy, job) = (&mut self.policies[call.site.index()], call.world.job(job));
        let cx =
            &mut Context::new(call, Role::Scheduler, &mut self.mail, Decision::Placement(delegate));
        match question {
            Question::Job => policy.on_job(cx, job),
            Question::Choice(candidates) => policy.place(cx, job, candidates),
            Question::Refusal(reply) => {
                cx.mail.take_terms(job.id());
                policy.on_refused(cx, job, reply)
            }
        }
    }

    fn admit(
        &mut self,
        call: Call<'_>,
        id: JobId,
        from: SiteId,
        delegate: &mut dyn FnMut(Call<'_>) -> bool,
    ) -> bool {
        let (policy, job) = (&mut self.policies[call.site.index()], call.world.job(id));
        let (terms, decision) = (self.mail.take_terms(id), Decision::Admission(id, delegate));
        policy.admit(
            &mut Context::new(call, Role::Scheduler, &mut self.mail, decision),
            job,
            from,
            terms,
        )
    }

    fn drop_terms(&mut self, job: JobId) {
        self.mail.take_terms(job);
    }
}

impl<P: Discovery> Partners for Instances<Discovering, P, P::Message, P::Timer> {
    fn lends_to(&self, site: SiteId, home: SiteId) -> bool {
        self.policies[site.index()].lends_to(home)
    }

    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        self.policies[site.index()].borrows_from(job, host, now)
    }
}

impl<P: Scheduler> Plays<roles::scheduler> for P {
    const USES_DISCOVERY: bool = P::USES_DISCOVERY;

    fn erase(policies: Vec<Self>) -> Box<dyn Any> {
        Box::new(Instances::new(policies, P::hub) as Box<dyn SchedulerLayer>)
    }
}

impl<P: Discovery> Plays<roles::discovery> for P {
    fn erase(policies: Vec<Self>) -> Box<dyn Any> {
        let layer = Instances::<Discovering, P, P::Message, P::Timer>::new(policies, P::hub);
        Box::new(layer as Box<dyn DiscoveryLayer>)
    }
}

impl<P: MutexPolicy> Plays<roles::mutex> for P {
    const SUPPORTS_SEATS: bool = P::SUPPORTS_SEATS;

    fn erase(policies: Vec<Self>) -> Box<dyn Any> {
        let layer = Instances::<Locking, P, P::Message, P::Timer>::new(policies, P::hub);
        Box::new(layer as Box<dyn Layer>)
    }
}
