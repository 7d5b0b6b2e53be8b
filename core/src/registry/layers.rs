//! All sites' instances of one policy behind one trait object.
//!
//! The layer owns its messages and timers, and events name them by slot. So policies have their own
//! types with no downcast and no allocation per message.

use std::any::Any;

use crate::api::env::{Env, Mail, tag_of};
use crate::api::heed::Heed;
use crate::api::{Context, Discovery, MutexPolicy, Report, Scheduler};
use crate::model::{Attempt, Job, JobId, Plays, Role, SiteId, Time, roles};
use crate::state::{Candidate, Directory, Placement, Query, Reply};

pub(crate) struct Instances<P, M, T> {
    policies: Vec<P>,
    mail: Mail<M, T>,
}

impl<P, M, T> Instances<P, M, T> {
    fn new(policies: Vec<P>) -> Self {
        Self { policies, mail: Mail::new() }
    }

    #[inline]
    fn at<'a, R>(&'a mut self, env: Env<'a>, role: Role) -> (&'a mut P, Context<'a, R, M, T>) {
        (&mut self.policies[env.site.index()], Context::new(env, role, &mut self.mail))
    }
}

/// A call that all three roles take.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Signal {
    Start,
    Message { from: SiteId, slot: u32 },
    Timer { slot: u32 },
    Restart,
    Link { peer: SiteId, is_up: bool },
}

impl Signal {
    /// The tag of the one layer that it is for, if it is not for all.
    pub(super) fn tag(self) -> Option<u8> {
        match self {
            Self::Message { slot, .. } | Self::Timer { slot } => Some(tag_of(slot)),
            Self::Start | Self::Restart | Self::Link { .. } => None,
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

/// What schedulers and discovery policies both hear of a job.
#[derive(Clone, Copy)]
pub(crate) enum News<'a> {
    Hosted(&'a Attempt),
    Outcome(&'a Attempt),
}

macro_rules! layer_methods {
    () => {
        fn signal(&mut self, env: Env<'_>, signal: Signal);
        /// Asks the instances whose sites' indexes `is_used` accepts.
        fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool);

        /// The links on which the policy may act when they go that way.
        fn heed(&self, is_up: bool) -> Heed;
        /// Takes one site's instance from another layer of the same policy.
        fn adopt(&mut self, site: SiteId, other: &mut dyn Any);
    };
    ($role:expr) => {
        fn signal(&mut self, env: Env<'_>, signal: Signal) {
            let (policy, mut cx) = self.at(env, $role);
            match signal {
                Signal::Start => policy.on_start(&mut cx),
                Signal::Message { from, slot } => {
                    let message = cx.mail.take_message(slot);
                    policy.on_message(&mut cx, from, message);
                }
                Signal::Timer { slot } => {
                    let timer = cx.mail.take_timer(slot);
                    policy.on_timer(&mut cx, timer);
                }
                Signal::Restart => policy.on_restart(&mut cx),
                Signal::Link { peer, is_up: true } => policy.on_reachable(&mut cx, peer),
                Signal::Link { peer, is_up: false } => policy.on_unreachable(&mut cx, peer),
            }
        }

        fn report(&self, report: &mut Report, is_used: &dyn Fn(usize) -> bool) {
            let used = self.policies.iter().enumerate().filter(|&(site, _)| is_used(site));
            used.for_each(|(_, policy)| policy.report(report));
        }

        fn heed(&self, is_up: bool) -> Heed {
            match self.mail.heeds[usize::from(is_up)] {
                Some((policy, heed)) if policy == std::any::TypeId::of::<P>() => heed,
                _ => Heed::EveryLink,
            }
        }

        fn adopt(&mut self, site: SiteId, other: &mut dyn Any) {
            let other = other.downcast_mut::<Self>().expect("a factory builds one type");
            std::mem::swap(&mut self.policies[site.index()], &mut other.policies[site.index()]);
        }
    };
}

pub(crate) trait SchedulerLayer: Any {
    layer_methods!();
    /// Sets the number that tells its slots from those of other layers. One that has no mail needs none.
    fn set_tag(&mut self, _tag: u8) {}
    fn decide(&mut self, env: Env<'_>, job: Job<'_>, question: Question<'_>) -> Placement;
    fn admit(&mut self, env: Env<'_>, job: Job<'_>, from: SiteId) -> bool;
    /// Forgets what was attached to a job's offer.
    fn drop_terms(&mut self, job: JobId);
    /// Whether the last decision was left to a scheduler that this one wraps.
    fn take_delegation(&mut self) -> bool {
        false
    }
    fn on_accepted(&mut self, env: Env<'_>, job: Job<'_>, reply: &Reply);
    fn on_started(&mut self, env: Env<'_>, job: Job<'_>);
    fn on_news(&mut self, env: Env<'_>, job: Job<'_>, news: News<'_>);
    fn on_change(&mut self, env: Env<'_>);
    fn on_peers(&mut self, env: Env<'_>, peers: &[Candidate]);
}

impl<P: Scheduler> SchedulerLayer for Instances<P, P::Message, P::Timer> {
    layer_methods!(Role::Scheduler);

    fn set_tag(&mut self, tag: u8) {
        self.mail.tag = tag;
    }

    fn decide(&mut self, env: Env<'_>, job: Job<'_>, question: Question<'_>) -> Placement {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        match question {
            Question::Job => policy.on_job(&mut cx, job),
            Question::Choice(candidates) => policy.place(&mut cx, job, candidates),
            Question::Refusal(reply) => {
                cx.mail.take_terms(job.id());
                policy.on_refused(&mut cx, job, reply)
            }
        }
    }

    fn admit(&mut self, env: Env<'_>, job: Job<'_>, from: SiteId) -> bool {
        let terms = self.mail.take_terms(job.id());
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        cx.mail.admitting = Some(job.id());
        let admits = policy.admit(&mut cx, job, from, terms);
        cx.mail.admitting = None;
        admits
    }

    fn drop_terms(&mut self, job: JobId) {
        self.mail.take_terms(job);
    }

    fn take_delegation(&mut self) -> bool {
        std::mem::take(&mut self.mail.has_delegated)
    }

    fn on_accepted(&mut self, env: Env<'_>, job: Job<'_>, reply: &Reply) {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        policy.on_accepted(&mut cx, job, reply);
    }

    fn on_started(&mut self, env: Env<'_>, job: Job<'_>) {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        policy.on_started(&mut cx, job);
    }

    fn on_news(&mut self, env: Env<'_>, job: Job<'_>, news: News<'_>) {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        match news {
            News::Hosted(attempt) => policy.on_hosted(&mut cx, job, attempt),
            News::Outcome(attempt) => {
                cx.mail.take_terms(job.id());
                policy.on_outcome(&mut cx, job, attempt);
            }
        }
    }

    fn on_change(&mut self, env: Env<'_>) {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        policy.on_change(&mut cx);
    }

    fn on_peers(&mut self, env: Env<'_>, peers: &[Candidate]) {
        let (policy, mut cx) = self.at(env, Role::Scheduler);
        policy.on_peers(&mut cx, peers);
    }
}

pub(crate) trait DiscoveryLayer: Any {
    layer_methods!();
    /// Sets the number that tells its slots from those of other layers. One that has no mail needs none.
    fn set_tag(&mut self, _tag: u8) {}
    fn discover(&mut self, env: Env<'_>, query: Query);
    fn lends_to(&self, site: SiteId, home: SiteId) -> bool;
    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool;
    fn on_directory(&mut self, env: Env<'_>, slot: u32, directory: &Directory);
    fn on_reply(&mut self, env: Env<'_>, job: Job<'_>, reply: &Reply);
    fn on_news(&mut self, env: Env<'_>, job: Job<'_>, news: News<'_>);
    fn on_change(&mut self, env: Env<'_>);
}

impl<P: Discovery> DiscoveryLayer for Instances<P, P::Message, P::Timer> {
    layer_methods!(Role::Discovery);

    fn set_tag(&mut self, tag: u8) {
        self.mail.tag = tag;
    }

    fn discover(&mut self, env: Env<'_>, query: Query) {
        let (policy, mut cx) = self.at(env, Role::Discovery);
        policy.discover(&mut cx, query);
    }

    fn lends_to(&self, site: SiteId, home: SiteId) -> bool {
        self.policies[site.index()].lends_to(home)
    }

    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        self.policies[site.index()].borrows_from(job, host, now)
    }

    fn on_directory(&mut self, env: Env<'_>, slot: u32, directory: &Directory) {
        let token = self.mail.take_timer(slot);
        let (policy, mut cx) = self.at(env, Role::Discovery);
        policy.on_directory(&mut cx, token, directory);
    }

    fn on_reply(&mut self, env: Env<'_>, job: Job<'_>, reply: &Reply) {
        let (policy, mut cx) = self.at(env, Role::Discovery);
        policy.on_reply(&mut cx, job, reply);
    }

    fn on_news(&mut self, env: Env<'_>, job: Job<'_>, news: News<'_>) {
        let (policy, mut cx) = self.at(env, Role::Discovery);
        match news {
            News::Hosted(attempt) => policy.on_hosted(&mut cx, job, attempt),
            News::Outcome(attempt) => policy.on_outcome(&mut cx, job, attempt),
        }
    }

    fn on_change(&mut self, env: Env<'_>) {
        let (policy, mut cx) = self.at(env, Role::Discovery);
        policy.on_change(&mut cx);
    }
}

pub(crate) trait MutexLayer: Any {
    layer_methods!();
    fn acquire(&mut self, env: Env<'_>, job: Job<'_>);
    fn release(&mut self, env: Env<'_>, job: Job<'_>);
}

impl<P: MutexPolicy> MutexLayer for Instances<P, P::Message, P::Timer> {
    layer_methods!(Role::Mutex);

    fn acquire(&mut self, env: Env<'_>, job: Job<'_>) {
        let (policy, mut cx) = self.at(env, Role::Mutex);
        policy.acquire(&mut cx, job);
    }

    fn release(&mut self, env: Env<'_>, job: Job<'_>) {
        let (policy, mut cx) = self.at(env, Role::Mutex);
        policy.release(&mut cx, job);
    }
}

impl<P: Scheduler> Plays<roles::scheduler> for P {
    const USES_DISCOVERY: bool = P::USES_DISCOVERY;

    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        Box::new(Box::new(Instances::new(instances)) as Box<dyn SchedulerLayer>)
    }
}

impl<P: Discovery> Plays<roles::discovery> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        Box::new(Box::new(Instances::new(instances)) as Box<dyn DiscoveryLayer>)
    }
}

impl<P: MutexPolicy> Plays<roles::mutex> for P {
    const SUPPORTS_SEATS: bool = P::SUPPORTS_SEATS;

    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        Box::new(Box::new(Instances::new(instances)) as Box<dyn MutexLayer>)
    }
}
