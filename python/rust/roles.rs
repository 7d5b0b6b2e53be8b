//! A Python class as a scheduler, a discovery policy, a mutex policy or a filter.

use gridweave_core::{
    self as core, Directory, Discovery, DiscoveryContext, Filter, MutexContext, MutexPolicy,
    Report, Scheduler, SchedulerContext, SiteId, Time,
};
use pyo3::prelude::*;

use crate::context::{Object, lend};
use crate::script::Script;
use crate::values::{Attempt, Candidate, Job, Placement, Query, Reply, Status};

/// Calls a method that takes a context, if the class defines it.
macro_rules! hook {
    ($script:ident, $cx:ident, $method:literal $(, $argument:expr)*) => {{
        let context = || Python::attach(|py| $script.class.context.clone_ref(py));
        lend($cx, || $script.call($method, || (context(), $($argument,)*)))
    }};
}

/// The same for one whose result does not matter.
macro_rules! tell {
    ($($call:tt)*) => {{
        let _: Option<()> = hook!($($call)*);
    }};
}

macro_rules! common_hooks {
    ($context:ident) => {
        type Message = Object;
        type Timer = Object;

        fn on_start(&mut self, cx: &mut $context<'_, Self>) {
            tell!(self, cx, "on_start");
        }

        fn on_message(&mut self, cx: &mut $context<'_, Self>, from: SiteId, message: Object) {
            tell!(self, cx, "on_message", from.index(), message);
        }

        fn on_timer(&mut self, cx: &mut $context<'_, Self>, timer: Object) {
            tell!(self, cx, "on_timer", timer);
        }

        fn on_restart(&mut self, cx: &mut $context<'_, Self>) {
            tell!(self, cx, "on_restart");
        }

        fn on_unreachable(&mut self, cx: &mut $context<'_, Self>, peer: SiteId) {
            tell!(self, cx, "on_unreachable", peer.index());
        }

        fn on_reachable(&mut self, cx: &mut $context<'_, Self>, peer: SiteId) {
            tell!(self, cx, "on_reachable", peer.index());
        }

        fn report(&self, report: &mut Report) {
            self.add_to(report);
        }
    };
}

macro_rules! job_hooks {
    ($context:ident) => {
        fn on_hosted(
            &mut self,
            cx: &mut $context<'_, Self>,
            job: core::Job<'_>,
            attempt: &core::Attempt,
        ) {
            tell!(self, cx, "on_hosted", Job::from(job), Attempt::from(attempt));
        }

        fn on_outcome(
            &mut self,
            cx: &mut $context<'_, Self>,
            job: core::Job<'_>,
            attempt: &core::Attempt,
        ) {
            tell!(self, cx, "on_outcome", Job::from(job), Attempt::from(attempt));
        }

        fn on_change(&mut self, cx: &mut $context<'_, Self>) {
            tell!(self, cx, "on_change");
        }
    };
}

fn list(candidates: &[core::Candidate]) -> Vec<Candidate> {
    candidates.iter().map(Candidate::from).collect()
}

type Cx<'a> = SchedulerContext<'a, Script>;

impl<const USES_DISCOVERY: bool> Scheduler for Script<USES_DISCOVERY> {
    const USES_DISCOVERY: bool = USES_DISCOVERY;

    common_hooks!(SchedulerContext);
    job_hooks!(SchedulerContext);

    fn place(
        &mut self,
        cx: &mut Cx<'_>,
        job: core::Job<'_>,
        candidates: &[core::Candidate],
    ) -> core::Placement {
        hook!(self, cx, "place", Job::from(job), list(candidates))
            .map_or_else(|| cx.delegate(), |Placement(own)| own)
    }

    fn on_job(&mut self, cx: &mut Cx<'_>, job: core::Job<'_>) -> core::Placement {
        hook!(self, cx, "on_job", Job::from(job))
            .map_or_else(|| cx.delegate(), |Placement(own)| own)
    }

    fn admit(
        &mut self,
        cx: &mut Cx<'_>,
        job: core::Job<'_>,
        from: SiteId,
        terms: Option<Object>,
    ) -> bool {
        hook!(self, cx, "admit", Job::from(job), from.index(), terms)
            .unwrap_or_else(|| cx.delegate_admission())
    }

    fn on_accepted(&mut self, cx: &mut Cx<'_>, job: core::Job<'_>, reply: &core::Reply) {
        tell!(self, cx, "on_accepted", Job::from(job), Reply::from(reply));
    }

    fn on_refused(
        &mut self,
        cx: &mut Cx<'_>,
        job: core::Job<'_>,
        reply: &core::Reply,
    ) -> core::Placement {
        hook!(self, cx, "on_refused", Job::from(job), Reply::from(reply))
            .map_or_else(|| cx.delegate(), |Placement(own)| own)
    }

    fn on_started(&mut self, cx: &mut Cx<'_>, job: core::Job<'_>) {
        tell!(self, cx, "on_started", Job::from(job));
    }

    fn on_peers(&mut self, cx: &mut Cx<'_>, peers: &[core::Candidate]) {
        tell!(self, cx, "on_peers", list(peers));
    }
}

impl Discovery for Script {
    common_hooks!(DiscoveryContext);
    job_hooks!(DiscoveryContext);

    fn discover(&mut self, cx: &mut DiscoveryContext<'_, Self>, query: core::Query) {
        tell!(self, cx, "discover", Query(query));
    }

    fn lends_to(&self, peer: SiteId) -> bool {
        self.call("lends_to", || (peer.index(),)).unwrap_or(true)
    }

    fn borrows_from(&self, job: core::Job<'_>, peer: SiteId, now: Time) -> bool {
        self.call("borrows_from", || (Job::from(job), peer.index(), now.as_secs_f64()))
            .unwrap_or(true)
    }

    fn on_directory(
        &mut self,
        cx: &mut DiscoveryContext<'_, Self>,
        token: Object,
        directory: &Directory,
    ) {
        let listed = directory.listings().map(|listing| Candidate {
            site: listing.site.index(),
            status: Some(Status(listing.status)),
            weight: 1.0,
        });
        tell!(self, cx, "on_directory", token, Vec::from_iter(listed));
    }

    fn on_reply(
        &mut self,
        cx: &mut DiscoveryContext<'_, Self>,
        job: core::Job<'_>,
        reply: &core::Reply,
    ) {
        tell!(self, cx, "on_reply", Job::from(job), Reply::from(reply));
    }
}

impl MutexPolicy for Script {
    common_hooks!(MutexContext);

    fn acquire(&mut self, cx: &mut MutexContext<'_, Self>, job: core::Job<'_>) {
        tell!(self, cx, "acquire", Job::from(job));
    }

    fn release(&mut self, cx: &mut MutexContext<'_, Self>, job: core::Job<'_>) {
        tell!(self, cx, "release", Job::from(job));
    }
}

impl Filter for Script {
    fn offers_to(&self, job: core::Job<'_>, host: SiteId, now: Time) -> bool {
        self.call("offers_to", || (Job::from(job), host.index(), now.as_secs_f64())).unwrap_or(true)
    }

    fn admits(&self, home: SiteId, now: Time) -> bool {
        self.call("admits", || (home.index(), now.as_secs_f64())).unwrap_or(true)
    }

    fn on_price(&mut self, site: SiteId, price: f64) {
        self.call::<_, ()>("on_price", || (site.index(), price));
    }

    fn on_reply(&mut self, job: core::Job<'_>, reply: &core::Reply, now: Time) {
        self.call::<_, ()>("on_reply", || (Job::from(job), Reply::from(reply), now.as_secs_f64()));
    }

    fn on_started(&mut self, job: core::Job<'_>, now: Time) {
        self.call::<_, ()>("on_started", || (Job::from(job), now.as_secs_f64()));
    }

    fn on_hosted(&mut self, job: core::Job<'_>, attempt: &core::Attempt, now: Time) {
        self.call::<_, ()>("on_hosted", || {
            (Job::from(job), Attempt::from(attempt), now.as_secs_f64())
        });
    }

    fn on_outcome(&mut self, job: core::Job<'_>, attempt: &core::Attempt, now: Time) {
        self.call::<_, ()>("on_outcome", || {
            (Job::from(job), Attempt::from(attempt), now.as_secs_f64())
        });
    }

    fn report(&self, report: &mut Report) {
        self.add_to(report);
    }
}
