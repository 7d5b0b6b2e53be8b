//! The main loop.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::dispatch::Dispatcher;
use super::options::{Options, Outcome};
use super::watchdog::Watchdog;
use super::{events, outages, placing};
use crate::metrics::{ByRole, Tally};
use crate::model::fit::Misfits;
use crate::model::{Job, JobId, Role, SiteId, Time, World};
use crate::moves::running;
use crate::queue::Reason;
use crate::registry::breach::panic_text;
use crate::registry::layers::Signal;
use crate::registry::team::Team;
use crate::registry::{Breach, BreachKind, Policies, Policy, RunError, orders};
use crate::state::hearsay::Hearsay;
use crate::state::jobs::Stage;
use crate::state::pilots::IDLE_METRIC;
use crate::state::steps::Step;
use crate::state::story::Story;
use crate::state::timeline::Timeline;
use crate::state::trace::Trace;
use crate::state::{State, StoryLine};

/// Runs `policies` on `world` until every job has ended.
///
/// The same arguments give the same outcome on any machine and in any build. A policy that breaks a
/// rule, stalls or panics gives an error that names it.
pub fn simulate(
    world: &World,
    policies: &Policies,
    options: &Options<'_>,
) -> Result<Outcome, RunError> {
    let mut team = Team::build(world, policies, options.seed, options.blinds)?;
    if let Some(role) = team.foreseer.filter(|_| options.audits) {
        let breach = Breach::new(BreachKind::Trespass, Some(role), policies, options.seed);
        let detail = "it read `Setup::lock_requests`, which only a mutex policy may".into();
        return Err(Box::new(Breach { detail, ..breach }).into());
    }
    let orders = orders::build(world, policies, options.seed)?;
    team.warnings.extend(ignored_gpus(world));
    let tally = Tally::new(world, options.record_jobs, options.detail);
    let story = Story::new(options.explain);
    let mut state = State::new(world, options.seed, team.discovery.is_some(), orders, tally, story);
    state.trace = Trace::new(options.trace);
    state.has_filters = !team.filters.is_empty();
    if team.discovery.is_some() {
        state.searches.links += policies.of(Role::Discovery).len() as u8 - 1;
    }
    state.links.set_camps(std::mem::take(&mut team.camps));
    let sites = world.sites().len();
    state.hearsay =
        (options.audits && sites <= Hearsay::MOST_SITES).then(|| Box::new(Hearsay::new(sites)));
    let timeline = Timeline::new(world);
    let mut engine = Engine {
        options,
        run: Dispatcher::new(world, state, team),
        watchdog: Watchdog::new(policies, options, timeline.last_time()),
        timeline,
        misfits: Misfits::new(world),
        reason: None,
    };
    let reports: std::thread::Result<Result<_, RunError>> = catch_unwind(AssertUnwindSafe(|| {
        engine.run()?;
        let Dispatcher { team, state, active, .. } = &mut engine.run;
        let mut reports = team.report(state.now, active);
        let idle = state.pilots.idle_core_s(state.now.max(world.warm_up()));
        reports.extend(idle.map(|core_s| (IDLE_METRIC.to_owned(), core_s)));
        Ok(reports)
    }));
    let reports = reports.unwrap_or_else(|payload| {
        let (culprit, at, text) = (engine.run.active, engine.run.state.now, panic_text(&*payload));
        let breach = Breach {
            at,
            detail: text,
            ..Breach::new(BreachKind::Panic, culprit, policies, options.seed)
        };
        let ordering =
            engine.run.state.sites.in_queue_policy().and_then(|site| {
                policies.at_site(Role::Priority, &world.site(site).priority).ok()?
            });
        let filter =
            engine.run.team.filters.active().map(|place| &policies.of(Role::Filter)[place]);
        Err(Box::new(ordering.iter().chain(filter).fold(breach, Breach::by)).into())
    });
    let reports = reports.map_err(|error| engine.name_scheduler(error, policies));
    engine.trace_stories();
    let State { mut tally, story, links, chance, trace, .. } = engine.run.state;
    engine.run.team.warnings.extend(trace.overflow());
    let reports = match reports {
        Err(RunError::Breach(breach)) => {
            return Err(Box::new(Breach { trace: trace.into_events(), ..*breach }).into());
        }
        reports => reports?,
    };
    let names = ByRole::from_fn(|role| policies.get(role).name().to_owned());
    let parameters = ByRole::from_fn(|role| policies.get(role).parameters().clone());
    let (records, allocations, detail) =
        (tally.take_records(), tally.take_allocations(), tally.take_detail());
    let mut metrics =
        tally.into_metrics(world, options.seed, (names, parameters), links.messages(), reports);
    metrics.priority = policies.of(Role::Priority).first().map(Policy::choice);
    metrics.filters = policies.of(Role::Filter).iter().map(Policy::choice).collect();
    metrics.fallbacks = policies.of(Role::Discovery)[1..].iter().map(Policy::choice).collect();
    Ok(Outcome {
        records,
        allocations,
        detail,
        metrics,
        story: story.into_lines(),
        trace: trace.into_events(),
        warnings: engine.run.team.warnings,
        price_readers: engine.run.team.price_readers,
        used_randomness: chance.was_used(),
    })
}

/// A warning if jobs ask for GPUs at a home that has only cores.
fn ignored_gpus(world: &World) -> Option<String> {
    if !world.has_requests() {
        return None;
    }
    let is_ignored =
        |job: &Job<'_>| job.request().gpus > 0 && world.site(job.home()).nodes().is_empty();
    let first = world.jobs().find(is_ignored)?;
    Some(format!(
        "jobs' GPUs are ignored at sites that have no `nodes`, such as {1:?}; jobs that ask for some: {0}",
        world.jobs().filter(is_ignored).count(),
        world.site(first.home()).name
    ))
}

struct Engine<'a> {
    options: &'a Options<'a>,
    run: Dispatcher<'a>,
    timeline: Timeline,
    watchdog: Watchdog<'a>,
    misfits: Misfits,
    /// Why the job that is explained was last said to wait.
    reason: Option<Reason>,
}

impl Engine<'_> {
    fn run(&mut self) -> Result<(), RunError> {
        let Some(first) = self.run.state.next_submission() else { return Ok(()) };
        self.run.state.now = self.timeline.next_time().map_or(first, |outage| outage.min(first));
        for site in (0..self.run.world.sites().len()).map(SiteId::new) {
            self.run.signal_all(site, Signal::Start);
        }
        loop {
            self.run_instant()?;
            let next = self.next_time();
            let state = &mut self.run.state;
            if state.jobs.count() == 0 && state.next_submission().is_none() {
                return self.watchdog.check_rules(state);
            }
            let Some(next) = next else { return Err(self.watchdog.stall(state)) };
            let waiting = state.jobs.count() - state.sites.running_jobs();
            state.tally.advance(next, state.sites.busy_cores(), waiting as u64);
            state.now = next;
        }
    }

    /// Ends, then faults, then messages and timers, then submissions, then one pass over each queue.
    #[inline]
    fn run_instant(&mut self) -> Result<(), RunError> {
        let (world, state) = (self.run.world, &mut self.run.state);
        let now = state.now;
        while let Some((job, ticket)) = state.pop_end() {
            if state.jobs.is_current(job, ticket) {
                running::stop(state, job);
                state.steps.push_back(Step::Ended(job));
            }
        }
        self.take_steps()?;
        while let Some(change) = self.timeline.pop_due(now) {
            outages::take(&mut self.run, &mut self.watchdog, change)?;
        }
        self.deliver_due()?;
        while self.run.state.next_submission().is_some_and(|submit| submit <= now) {
            let job = world.job(JobId::new(self.run.state.jobs.submitted()));
            placing::submit(&mut self.run, job, &self.misfits);
            self.take_steps()?;
        }
        self.deliver_due()?;
        while let Some(site) = self.run.state.sites.next_changed() {
            self.announce_change(site)?;
        }
        self.trace_stories();
        Ok(())
    }

    #[inline]
    fn next_time(&self) -> Option<Time> {
        let earlier = |a: Option<Time>, b: Option<Time>| match (a, b) {
            (Some(a), Some(b)) => Some(a.min(b)),
            _ => a.or(b),
        };
        let state = &self.run.state;
        let next = earlier(state.agenda.next_time(), state.ends.next_time());
        earlier(next, earlier(state.next_submission(), self.timeline.next_time()))
    }

    #[inline]
    fn take_steps(&mut self) -> Result<(), RunError> {
        self.watchdog.take_steps(&mut self.run)
    }

    #[inline(always)]
    fn deliver_due(&mut self) -> Result<(), RunError> {
        if self.run.state.agenda.is_due(self.run.state.now) {
            self.deliver_all_due()
        } else {
            Ok(())
        }
    }

    fn deliver_all_due(&mut self) -> Result<(), RunError> {
        while let Some(event) = self.run.state.agenda.pop_due(self.run.state.now) {
            events::deliver(&mut self.run, event);
            self.take_steps()?;
        }
        Ok(())
    }

    /// Makes a site's pass, and tells its policies of the change.
    #[inline]
    fn announce_change(&mut self, site: SiteId) -> Result<(), RunError> {
        while running::settle(&mut self.run.state, site) {
            self.take_steps()?;
        }
        if let Some(job) = self.options.explain {
            self.explain_wait(job, site);
        }
        if !self.run.state.sites.mark_told(site) || self.run.state.sites.is_down(site) {
            return Ok(());
        }
        self.run.scheduler(site, |layer, env| layer.on_change(env));
        self.run.discovery(site, |layer, env| layer.on_change(env));
        self.run.update_directory();
        self.take_steps()
    }

    /// Blames a site's own scheduler, if that is the one that broke a rule.
    #[cold]
    fn name_scheduler(&self, mut error: RunError, policies: &Policies) -> RunError {
        if let RunError::Breach(breach) = &mut error
            && let Some((Role::Scheduler, name)) = &mut breach.policy
        {
            let stuck = breach.jobs.first().filter(|_| breach.kind == BreachKind::Stall);
            let site = stuck.map_or(self.run.last_scheduled, |&job| self.run.state.jobs[job].at);
            if let Ok(Some(own)) = policies.own_scheduler(self.run.world.site(site)) {
                *name = own.name();
            }
        }
        error
    }

    /// Tells why a job waits in the site's queue, if it does and the reason is new.
    #[cold]
    fn explain_wait(&mut self, job: JobId, site: SiteId) {
        let state = &mut self.run.state;
        if !state.jobs.get(job).is_some_and(|live| live.stage == Stage::Queued && live.at == site) {
            return;
        }
        let reason = state.sites.queue(site).reason(job, state.now);
        if let Some(Reason { text, other }) = reason.as_ref().filter(|_| reason != self.reason) {
            let name =
                other.map(|other| format!(" job {}", self.options.name_of(self.run.world, other)));
            state.tell(job, site, |_| format!("waits for {text}{}", name.unwrap_or_default()));
        }
        self.reason = reason;
    }

    #[inline(always)]
    fn trace_stories(&mut self) {
        let Some(lines) = self.run.state.story.take_unsent() else { return };
        let world = self.run.world;
        for (job, StoryLine { at, site, text }) in lines {
            let (job, site) = (self.options.name_of(world, job), &world.site(site).name);
            tracing::info!(target: "gridweave::job", "{at}: job {job} at {site}: {text}");
        }
    }
}
