//! The main loop.

use super::breach::RunError;
use super::causes::CauseMeter;
use super::dispatch::Dispatcher;
use super::options::Options;
use super::watchdog::Watchdog;
use super::{events, outages, path};
use crate::agenda::Step;
use crate::api::call::Engine;
use crate::instances::Notice;
use crate::jobs::{Stage, StoryLine};
use crate::model::fit::Misfits;
use crate::model::{JobId, Role, SiteId, Time};
use crate::network::Outages;
use crate::queue::Reason;
use crate::registry::Policies;

pub(super) struct Simulation<'a> {
    pub(super) run: Dispatcher<'a>,
    options: &'a Options<'a>,
    outages: Outages,
    watchdog: Watchdog<'a>,
    misfits: Misfits,
    /// Why the job that is explained was last said to wait.
    reason: Option<Reason>,
    pub(super) causes: Option<Box<CauseMeter>>,
}

impl<'a> Simulation<'a> {
    pub(super) fn new(
        mut run: Dispatcher<'a>,
        policies: &'a Policies,
        options: &'a Options<'a>,
    ) -> Self {
        let (outages, misfits) = (Outages::new(run.world), Misfits::new(run.world));
        let watchdog = Watchdog::new(policies, options, outages.last_time());
        let causes = options.causes.then(|| Box::new(CauseMeter::new(&mut run.engine)));
        Self { run, options, outages, watchdog, misfits, reason: None, causes }
    }

    /// Runs until every job has ended.
    pub(super) fn finish(&mut self) -> Result<(), RunError> {
        let fed = &mut self.run.engine.fed;
        let Some(first) = fed.next_submission() else { return Ok(()) };
        fed.agenda.advance(self.outages.next_time().map_or(first, |outage| outage.min(first)));
        for site in (0..self.run.world.sites().len()).map(SiteId::new) {
            self.run.signal_all(site, Notice::Start);
        }
        loop {
            self.run_instant()?;
            let next = self.next_time();
            let fed = &mut self.run.engine.fed;
            if fed.jobs.count() == 0 && fed.next_submission().is_none() {
                return self.watchdog.check_rules(&self.run.engine);
            }
            let Some(next) = next else { return Err(self.watchdog.stall(&self.run.engine)) };
            fed.jobs.advance(next);
            fed.agenda.advance(next);
        }
    }

    /// Ends, then faults, then messages and timers, then submissions, then one pass over each queue.
    #[inline]
    fn run_instant(&mut self) -> Result<(), RunError> {
        let (world, Engine { fed, hosts, .. }) = (self.run.world, &mut self.run.engine);
        let now = fed.now();
        while let Some(job) = fed.jobs.pop_due(world, now) {
            hosts.stop(fed, job, None);
            fed.agenda.add_step(Step::Ended(job));
        }
        self.take_steps()?;
        while let Some(change) = self.outages.pop_due(now) {
            if let Some(causes) = &mut self.causes {
                causes.note(world.faults()[change.fault].sites());
            }
            outages::take(&mut self.run, &mut self.watchdog, change)?;
        }
        self.deliver_due()?;
        while self.run.engine.fed.next_submission().is_some_and(|submit| submit <= now) {
            let job = world.job(JobId::new(self.run.engine.fed.jobs.submitted()));
            path::submit(&mut self.run, job, &self.misfits);
            self.take_steps()?;
        }
        self.deliver_due()?;
        while let Some(site) = self.run.engine.fed.sites.next_changed() {
            self.announce_change(site)?;
        }
        if let Some(causes) = &mut self.causes {
            causes.end_instant(&mut self.run.engine);
        }
        self.log_stories();
        Ok(())
    }

    #[inline]
    fn next_time(&self) -> Option<Time> {
        let earlier = |a: Option<Time>, b: Option<Time>| match (a, b) {
            (Some(a), Some(b)) => Some(a.min(b)),
            _ => a.or(b),
        };
        let fed = &self.run.engine.fed;
        let next = earlier(fed.agenda.next_time(), fed.jobs.next_end());
        earlier(next, earlier(fed.next_submission(), self.outages.next_time()))
    }

    #[inline]
    fn take_steps(&mut self) -> Result<(), RunError> {
        self.watchdog.take_steps(&mut self.run)
    }

    #[inline(always)]
    fn deliver_due(&mut self) -> Result<(), RunError> {
        if self.run.engine.fed.agenda.is_due() { self.deliver_all_due() } else { Ok(()) }
    }

    fn deliver_all_due(&mut self) -> Result<(), RunError> {
        while let Some((site, event)) = self.run.engine.fed.agenda.pop_due() {
            events::deliver(&mut self.run, site, event);
            self.take_steps()?;
        }
        Ok(())
    }

    /// Makes a site's pass, and tells its policies of the change.
    #[inline]
    fn announce_change(&mut self, site: SiteId) -> Result<(), RunError> {
        while self.run.engine.hosts.pass(&mut self.run.engine.fed, site) {
            self.take_steps()?;
        }
        if let Some(job) = self.options.explain {
            self.explain_wait(job, site);
        }
        if let Some(causes) = &mut self.causes {
            causes.note(&[site]);
        }
        let sites = &mut self.run.engine.fed.sites;
        if !sites.mark_told(site) || sites.is_down(site) {
            return Ok(());
        }
        self.run.notify(Role::Scheduler, site, Notice::Change);
        self.run.notify(Role::Discovery, site, Notice::Change);
        self.run.update_directories();
        self.take_steps()
    }

    /// Tells why a job waits in the site's queue, if it does and the reason is new.
    #[cold]
    fn explain_wait(&mut self, job: JobId, site: SiteId) {
        let fed = &mut self.run.engine.fed;
        if !fed.jobs.is_at(job, Stage::Queued, site) {
            return;
        }
        let reason = fed.sites.queue(site).reason(job, fed.agenda.now());
        if let Some(Reason { text, other }) = reason.as_ref().filter(|_| reason != self.reason) {
            let name =
                other.map(|other| format!(" job {}", self.options.name_of(self.run.world, other)));
            fed.tell(job, site, |_| format!("waits for {text}{}", name.unwrap_or_default()));
        }
        self.reason = reason;
    }

    /// Hands the stories' new lines to `tracing`.
    #[inline(always)]
    pub(super) fn log_stories(&mut self) {
        let Some(lines) = self.run.engine.fed.jobs.story.take_unsent() else { return };
        let world = self.run.world;
        for (job, StoryLine { at, site, text }) in lines {
            let (job, site) = (self.options.name_of(world, job), &world.site(site).name);
            tracing::info!(target: "gridweave::job", "{at}: job {job} at {site}: {text}");
        }
    }
}
