//! Stopping a run that would never end, and saying whose fault that is.

use std::sync::atomic::Ordering;

use super::breach::{Breach, BreachKind, RunError};
use super::dispatch::Dispatcher;
use super::events;
use super::options::Options;
use crate::api::call::Engine;
use crate::jobs::{Stage, Violation, story};
use crate::model::{JobId, Role, Time};
use crate::network::Trespass;
use crate::registry::Policies;

/// Events between two looks at the run.
const ROUND: u32 = 1024;

/// Above this many events for each site and simulated second, a run that moves no job is a storm.
const STORM_RATE: f64 = 2.0;

/// This many pending events are a storm at any time: they take a gigabyte.
const PENDING_LIMIT: u64 = 20_000_000;

/// Takes the steps of a run, and stops it once it has broken a rule or would never end.
pub(super) struct Watchdog<'a> {
    policies: &'a Policies,
    options: &'a Options<'a>,
    /// No outage begins or ends after this.
    last_outage: Option<Time>,
    outage_steps: u64,
    ticks: u32,
    /// The run's progress when a job was last seen to move, the time, and the events since.
    progress: u64,
    since: Time,
    events: u64,
}

impl<'a> Watchdog<'a> {
    pub(super) fn new(
        policies: &'a Policies,
        options: &'a Options<'a>,
        last_outage: Option<Time>,
    ) -> Self {
        let since = Time::ZERO;
        Self {
            policies,
            options,
            last_outage,
            outage_steps: 0,
            ticks: 0,
            progress: 0,
            since,
            events: 0,
        }
    }

    /// An outage has begun, become known or ended, which is progress as much as a job's move is.
    pub(super) fn count_outage_step(&mut self) {
        self.outage_steps += 1;
    }

    /// Makes every call that is due, and those that these make due.
    #[inline(always)]
    pub(super) fn take_steps(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        self.tick(run)?;
        if run.engine.fed.agenda.has_steps() { self.take_due_steps(run) } else { Ok(()) }
    }

    #[inline(never)]
    fn take_due_steps(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        while let Some(step) = run.engine.fed.agenda.pop_step() {
            events::take(run, step);
            self.tick(run)?;
        }
        Ok(())
    }

    #[inline]
    fn tick(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        self.ticks += 1;
        if self.ticks < ROUND { Ok(()) } else { self.look(run) }
    }

    #[cold]
    fn look(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        self.check_rules(&run.engine)?;
        let (fed, now) = (&run.engine.fed, run.engine.fed.now());
        let progress = fed.jobs.progress() + self.outage_steps;
        if self.options.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(RunError::Cancelled);
        }
        self.ticks = 0;
        self.events += u64::from(ROUND);
        let pending = fed.agenda.len() as u64;
        if pending > PENDING_LIMIT.min(self.options.patience) {
            return Err(self.storm(run, format!("{pending} messages and timers are pending")));
        }
        if self.progress == progress {
            if self.events < self.options.patience {
                return Ok(());
            }
            let (events, span) = (self.events, now - self.since);
            if events as f64 > STORM_RATE * run.world.sites().len() as f64 * span.as_secs_f64() {
                return Err(self.storm(run, format!("{events} events in {span} moved no job")));
            }
            let is_more_ahead = fed.jobs.is_any_running()
                || run.engine.hosts.admission().is_transferring()
                || fed.next_submission().is_some()
                || self.last_outage.is_some_and(|last| last > now);
            if !is_more_ahead {
                return Err(self.stall(&run.engine));
            }
        }
        (self.progress, self.since, self.events) = (progress, now, 0);
        run.calls = [0; 3];
        Ok(())
    }

    fn storm(&self, run: &Dispatcher<'_>, detail: String) -> RunError {
        // Calls that go round within an instant are a scheduler's, and are not counted.
        let busiest =
            Role::MESSAGING.into_iter().rev().max_by_key(|&role| run.calls[role as usize]);
        self.breach(BreachKind::Storm, busiest, run.engine.fed.now(), Vec::new(), detail)
    }

    /// Jobs remain and nothing moves them. The mutex policy is to blame only if all wait for locks.
    pub(super) fn stall(&self, engine: &Engine) -> RunError {
        if let Err(violation) = self.check_rules(engine) {
            return violation;
        }
        let (world, jobs) = (&engine.fed.world, &engine.fed.jobs);
        let unblocked = || jobs.iter().filter(|(_, live)| live.stage() != Stage::Blocked);
        let is_deadlock = unblocked().all(|(_, live)| live.stage() == Stage::Locking);
        let stuck = unblocked().filter(|(_, live)| is_deadlock || live.stage() != Stage::Locking);
        let stuck: Vec<JobId> = stuck.map(|(job, _)| job).collect();
        let names = story::list(stuck.iter().map(|&job| {
            format!(
                "job {} at {}",
                self.options.name_of(world, job),
                world.site(jobs[job].site()).name
            )
        }));
        let (role, plight) = if is_deadlock {
            (Role::Mutex, "waiting for locks that nobody holds")
        } else {
            (Role::Scheduler, "never placed")
        };
        self.breach(
            BreachKind::Stall,
            Some(role),
            engine.fed.now(),
            stuck,
            format!("{plight}: {names}"),
        )
    }

    pub(super) fn check_rules(&self, engine: &Engine) -> Result<(), RunError> {
        self.check_locks(engine)?;
        let world = &engine.fed.world;
        let trespass = engine.fed.links.knowledge().and_then(|known| known.first_trespass());
        let Some(Trespass { at, role, site, job, call }) = trespass else { return Ok(()) };
        let (name, site) = (self.options.name_of(world, job), &world.site(site).name);
        let why =
            if call == "job" { "no message can have told of it" } else { "another site has it" };
        let detail = format!("at {site} it called `{call}` for job {name}, though {why}");
        Err(self.breach(BreachKind::Trespass, Some(role), at, vec![job], detail))
    }

    fn check_locks(&self, engine: &Engine) -> Result<(), RunError> {
        let Some(Violation { at, job, clash }) = engine.locks.violation() else { return Ok(()) };
        let world = &engine.fed.world;
        let name = self.options.name_of(world, job);
        let (kind, jobs, detail) = match clash {
            Some((lock, holder)) => {
                let (seats, lock) = (world.seats(lock), world.lock_name(lock));
                let holder_name = self.options.name_of(world, holder);
                let detail = match seats {
                    1 => format!("job {name} was given `{lock}`, which job {holder_name} holds"),
                    _ => format!(
                        "job {name} was given `{lock}`, of whose {seats} seats too few were free"
                    ),
                };
                (BreachKind::Exclusion, vec![holder, job], detail)
            }
            None => {
                let detail =
                    format!("it granted job {name}, which was not waiting for locks there");
                (BreachKind::Misuse, vec![job], detail)
            }
        };
        Err(self.breach(kind, Some(Role::Mutex), at, jobs, detail))
    }

    fn breach(
        &self,
        kind: BreachKind,
        culprit: Option<Role>,
        at: Time,
        jobs: Vec<JobId>,
        detail: String,
    ) -> RunError {
        let breach = Breach::new(kind, culprit, self.policies, self.options.seed);
        Breach { at, jobs, detail, ..breach }.into()
    }
}
