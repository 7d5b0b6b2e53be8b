//! The main loop.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::agenda::{Event, EventKind};
use super::error::panic_text;
use super::kernel::Step;
use super::layers::{News, Signal};
use super::outages::Timeline;
use super::watchdog::Watchdog;
use super::{DiscoveryLayer, Env, Kernel, Layers, MutexLayer, SchedulerLayer};
use crate::{
    BreachKind, Cores, Directory, Job, JobId, Options, Outcome, Policies, Role, RunError, SiteId,
    Time, World,
};

/// Runs `policies` on `world` until every job has ended.
///
/// The same arguments give the same outcome on any machine and in any build. A policy that breaks a
/// rule, stalls or panics gives an error that names it.
pub fn simulate(
    world: &World,
    policies: &Policies,
    options: &Options<'_>,
) -> Result<Outcome, RunError> {
    let layers = Layers::build(world, policies, options.seed)?;
    let mut engine = Engine {
        world,
        policies,
        options,
        kernel: Kernel::new(world, options, layers.discovery.is_some()),
        layers,
        active: None,
        directory: Directory::new(),
        timeline: Timeline::new(world),
        watchdog: Watchdog::default(),
        widest_sites: world.widest_site_by_needs(),
    };
    let run = || engine.run().map(|()| engine.layers.report(engine.kernel.now, &mut engine.active));
    let reports = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        Err(engine.breach(BreachKind::Panic, engine.active, Vec::new(), panic_text(&*payload)))
    });
    engine.trace_stories();
    let Kernel { mut tally, story, messages, used_randomness, .. } = engine.kernel;
    Ok(Outcome {
        records: tally.take_records(),
        detail: tally.take_detail(),
        metrics: tally.into_metrics(world, policies, options.seed, messages, reports?),
        story: story.lines,
        warnings: engine.layers.warnings,
        used_randomness,
    })
}

/// The kernel and the policies: everything that calls a policy is a method of this.
pub(super) struct Engine<'a> {
    pub(super) world: &'a World,
    pub(super) policies: &'a Policies,
    pub(super) options: &'a Options<'a>,
    pub(super) kernel: Kernel,
    pub(super) layers: Layers,
    /// The role whose code runs, to blame for a panic.
    pub(super) active: Option<Role>,
    pub(super) directory: Directory,
    pub(super) timeline: Timeline,
    pub(super) watchdog: Watchdog,
    pub(super) widest_sites: Vec<Cores>,
}

/// The lending that roles other than the scheduler are handed, and never consult.
const NO_LENDING: &Option<Box<dyn DiscoveryLayer>> = &None;

impl<'a> Engine<'a> {
    fn run(&mut self) -> Result<(), RunError> {
        let Some(first) = self.next_submission() else { return Ok(()) };
        self.kernel.now = self.timeline.next_time().map_or(first, |outage| outage.min(first));
        for site in (0..self.world.sites().len()).map(SiteId::new) {
            self.signal_all(site, Signal::Start);
        }
        loop {
            self.run_instant()?;
            if self.kernel.jobs.count() == 0 && self.next_submission().is_none() {
                return self.check_violation();
            }
            let Some(next) = self.next_time() else { return Err(self.stall()) };
            let kernel = &mut self.kernel;
            let waiting = kernel.jobs.count() - kernel.running_jobs;
            kernel.tally.advance(next, kernel.busy_cores, waiting as u64);
            kernel.now = next;
        }
    }

    /// Ends, then faults, then messages and timers, then submissions, then one pass over each queue.
    #[inline]
    fn run_instant(&mut self) -> Result<(), RunError> {
        let now = self.kernel.now;
        while let Some((job, ticket)) = self.kernel.ends.pop_due(now) {
            if self.kernel.jobs.is_current(job, ticket) {
                self.kernel.stop(job);
                self.kernel.steps.push_back(Step::Ended(job));
            }
        }
        self.take_steps()?;
        while let Some(change) = self.timeline.pop_due(now) {
            self.change_links(change)?;
        }
        self.deliver_due()?;
        while self.next_submission().is_some_and(|submit| submit <= now) {
            self.submit(self.world.job(JobId::new(self.kernel.jobs.submitted())));
            self.take_steps()?;
        }
        self.deliver_due()?;
        while let Some(site) = self.kernel.changed.pop_front() {
            self.announce_change(site)?;
        }
        if !self.kernel.story.unsent.is_empty() {
            self.trace_stories();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn next_submission(&self) -> Option<Time> {
        self.world.stored_jobs().get(self.kernel.jobs.submitted()).map(|job| job.submit)
    }

    #[inline]
    fn next_time(&self) -> Option<Time> {
        let earlier = |a: Option<Time>, b: Option<Time>| match (a, b) {
            (Some(a), Some(b)) => Some(a.min(b)),
            _ => a.or(b),
        };
        let next = earlier(self.kernel.agenda.next_time(), self.kernel.ends.next_time());
        earlier(next, earlier(self.next_submission(), self.timeline.next_time()))
    }

    #[inline]
    fn deliver_due(&mut self) -> Result<(), RunError> {
        while let Some(event) = self.kernel.agenda.pop_due(self.kernel.now) {
            self.deliver(event);
            self.take_steps()?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn deliver(&mut self, Event { site, kind }: Event) {
        match kind {
            EventKind::QueryAlarm => self.kernel.expire_queries(),
            EventKind::ProbesArrive { slot } => self.kernel.answer_probes(site, slot),
            EventKind::Offer { job, from } => self.receive_offer(self.world.job(job), from, site),
            _ if self.kernel.is_down(site) => self.kernel.sites[site.index()].deferred.push(kind),
            EventKind::Message { role, from, slot } => {
                self.signal(role, site, Signal::Message { from, slot });
            }
            EventKind::Timer { role, slot } => self.signal(role, site, Signal::Timer { slot }),
            EventKind::BackgroundTimer { role, slot, changes } => {
                let state = &mut self.kernel.sites[site.index()];
                if state.changes == changes && state.waiting == 0 {
                    state.sleeping.push((role, slot));
                } else {
                    self.signal(role, site, Signal::Timer { slot });
                }
            }
            EventKind::Link { peer, is_up } => self.signal_all(site, Signal::Link { peer, is_up }),
            EventKind::DirectoryAnswer { slot } => {
                self.update_directory();
                self.watchdog.calls[Role::Discovery as usize] += 1;
                let directory = std::mem::replace(&mut self.directory, Directory::new());
                self.discovery(site, |layer, env| layer.on_directory(env, slot, &directory));
                self.directory = directory;
            }
            EventKind::SearchOverdue { job, ticket } => {
                self.kernel.give_up(site, Some(job), ticket)
            }
            EventKind::PeersOverdue { ticket } => self.kernel.give_up(site, None, ticket),
            EventKind::ProbesReturn { slot } => self.kernel.finish_probes(slot),
            EventKind::Submit { job } => self.begin(self.world.job(job)),
            EventKind::Retry { job, ticket } => self.kernel.retry(job, ticket),
            EventKind::Reply { job, slot } => self.receive_reply(self.world.job(job), site, slot),
            EventKind::Killed { job, slot } => {
                let attempt = self.kernel.killed.remove(slot as usize);
                self.spread(site, self.world.job(job), News::Hosted(&attempt));
            }
            EventKind::Outcome { job } => self.receive_outcome(self.world.job(job)),
        }
    }

    /// Makes every call that is due, and those that these make due.
    #[inline]
    pub(super) fn take_steps(&mut self) -> Result<(), RunError> {
        self.tick()?;
        if self.kernel.steps.is_empty() { Ok(()) } else { self.take_due_steps() }
    }

    fn take_due_steps(&mut self) -> Result<(), RunError> {
        while let Some(step) = self.kernel.steps.pop_front() {
            match step {
                Step::Ready(job) => self.hand_to_scheduler(self.world.job(job)),
                Step::Ask(query) => self.ask(query),
                Step::Choose { job, ticket, list } => self.choose(job, ticket, list),
                Step::Peers { site, list } => self.hand_over_peers(site, list),
                Step::Started { job, site } => {
                    let job = self.world.job(job);
                    self.scheduler(site, |layer, env| layer.on_started(env, job));
                }
                Step::Ended(job) => self.report_end(self.world.job(job)),
            }
            self.tick()?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn scheduler<R>(
        &mut self,
        site: SiteId,
        call: impl FnOnce(&mut dyn SchedulerLayer, Env<'_>) -> R,
    ) -> R {
        self.active = Some(Role::Scheduler);
        let lending = &self.layers.discovery;
        let env = Env { world: self.world, kernel: &mut self.kernel, lending, site };
        let result = call(&mut *self.layers.scheduler, env);
        self.active = None;
        result
    }

    #[inline]
    pub(super) fn discovery(
        &mut self,
        site: SiteId,
        call: impl FnOnce(&mut dyn DiscoveryLayer, Env<'_>),
    ) {
        if let Some(layer) = &mut self.layers.discovery {
            self.active = Some(Role::Discovery);
            let kernel = &mut self.kernel;
            call(&mut **layer, Env { world: self.world, kernel, lending: NO_LENDING, site });
            self.active = None;
        }
    }

    #[inline]
    pub(super) fn mutex(&mut self, site: SiteId, call: impl FnOnce(&mut dyn MutexLayer, Env<'_>)) {
        if let Some(layer) = &mut self.layers.mutex {
            self.active = Some(Role::Mutex);
            let kernel = &mut self.kernel;
            call(&mut **layer, Env { world: self.world, kernel, lending: NO_LENDING, site });
            self.active = None;
        }
    }

    #[inline]
    fn signal(&mut self, role: Role, site: SiteId, signal: Signal) {
        self.watchdog.calls[role as usize] += 1;
        match role {
            Role::Scheduler => self.scheduler(site, |layer, env| layer.signal(env, signal)),
            Role::Discovery => self.discovery(site, |layer, env| layer.signal(env, signal)),
            Role::Mutex => self.mutex(site, |layer, env| layer.signal(env, signal)),
        }
    }

    pub(super) fn signal_all(&mut self, site: SiteId, signal: Signal) {
        for role in [Role::Mutex, Role::Discovery, Role::Scheduler] {
            self.signal(role, site, signal);
        }
    }

    /// Discovery hears first, so that what the scheduler then asks of it is up to date.
    #[inline]
    pub(super) fn spread(&mut self, site: SiteId, job: Job<'a>, news: News<'_>) {
        self.discovery(site, |layer, env| layer.on_news(env, job, news));
        self.scheduler(site, |layer, env| layer.on_news(env, job, news));
    }
}
