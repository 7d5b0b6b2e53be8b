//! Stopping a run that would never end, and saying whose fault that is.

use std::sync::atomic::Ordering;

use super::dispatch::Dispatcher;
use super::events;
use super::options::Options;
use crate::model::{JobId, Role, Time};
use crate::registry::{Breach, BreachKind, Policies, RunError};
use crate::state::hearsay::Trespass;
use crate::state::jobs::Stage;
use crate::state::locks::Violation;
use crate::state::{State, story};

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
        Self { policies, options, last_outage, ticks: 0, progress: 0, since: Time::ZERO, events: 0 }
    }

    /// Makes every call that is due, and those that these make due.
    #[inline(always)]
    pub(super) fn take_steps(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        self.tick(run)?;
        if run.state.steps.is_empty() { Ok(()) } else { self.take_due_steps(run) }
    }

    #[inline(never)]
    fn take_due_steps(&mut self, run: &mut Dispatcher<'_>) -> Result<(), RunError> {
        while let Some(step) = run.state.steps.pop_front() {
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
        let state = &run.state;
        self.check_rules(state)?;
        if self.options.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(RunError::Cancelled);
        }
        self.ticks = 0;
        self.events += u64::from(ROUND);
        let pending = state.agenda.len() as u64;
        if pending > PENDING_LIMIT.min(self.options.patience) {
            return Err(self.storm(run, format!("{pending} messages and timers are pending")));
        }
        if self.progress == state.progress {
            if self.events < self.options.patience {
                return Ok(());
            }
            let (events, span) = (self.events, state.now - self.since);
            if events as f64 > STORM_RATE * run.world.sites().len() as f64 * span.as_secs_f64() {
                return Err(self.storm(run, format!("{events} events in {span} moved no job")));
            }
            let is_more_ahead = state.sites.running_jobs() > 0
                || !state.transfers.is_empty()
                || state.next_submission().is_some()
                || self.last_outage.is_some_and(|last| last > state.now);
            if !is_more_ahead {
                return Err(self.stall(state));
            }
        }
        (self.progress, self.since, self.events) = (state.progress, state.now, 0);
        run.calls = [0; 3];
        Ok(())
    }

    fn storm(&self, run: &Dispatcher<'_>, detail: String) -> RunError {
        // Calls that go round within an instant are a scheduler's, and are not counted.
        let busiest =
            Role::MESSAGING.into_iter().rev().max_by_key(|&role| run.calls[role as usize]);
        self.breach(BreachKind::Storm, busiest, run.state.now, Vec::new(), detail)
    }

    /// Jobs remain and nothing moves them. The mutex policy is to blame only if all wait for locks.
    pub(super) fn stall(&self, state: &State) -> RunError {
        if let Err(violation) = self.check_rules(state) {
            return violation;
        }
        let jobs = &state.jobs;
        let unblocked = || jobs.iter().filter(|(_, live)| live.stage != Stage::Blocked);
        let is_deadlock = unblocked().all(|(_, live)| live.stage == Stage::Locking);
        let stuck = unblocked().filter(|(_, live)| is_deadlock || live.stage != Stage::Locking);
        let stuck: Vec<JobId> = stuck.map(|(job, _)| job).collect();
        let names = story::list(stuck.iter().map(|&job| {
            format!(
                "job {} at {}",
                self.options.name_of(&state.world, job),
                state.world.site(jobs[job].at).name
            )
        }));
        let (role, plight) = if is_deadlock {
            (Role::Mutex, "waiting for locks that nobody holds")
        } else {
            (Role::Scheduler, "never placed")
        };
        self.breach(BreachKind::Stall, Some(role), state.now, stuck, format!("{plight}: {names}"))
    }

    pub(super) fn check_rules(&self, state: &State) -> Result<(), RunError> {
        self.check_locks(state)?;
        let trespass = state.hearsay.as_ref().and_then(|hearsay| hearsay.first_trespass());
        let Some(Trespass { at, role, site, job, call }) = trespass else { return Ok(()) };
        let (name, site) = (self.options.name_of(&state.world, job), &state.world.site(site).name);
        let why =
            if call == "job" { "no message can have told of it" } else { "another site has it" };
        let detail = format!("at {site} it called `{call}` for job {name}, though {why}");
        Err(self.breach(BreachKind::Trespass, Some(role), at, vec![job], detail))
    }

    fn check_locks(&self, state: &State) -> Result<(), RunError> {
        let Some(Violation { at, job, clash }) = state.locks.violation() else { return Ok(()) };
        let name = self.options.name_of(&state.world, job);
        let (kind, jobs, detail) = match clash {
            Some((lock, holder)) => {
                let (seats, lock) = (state.world.seats(lock), state.world.lock_name(lock));
                let holder_name = self.options.name_of(&state.world, holder);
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

    pub(super) fn breach(
        &self,
        kind: BreachKind,
        culprit: Option<Role>,
        at: Time,
        jobs: Vec<JobId>,
        detail: String,
    ) -> RunError {
        let breach = Breach::new(kind, culprit, self.policies, self.options.seed);
        Box::new(Breach { at, jobs, detail, ..breach }).into()
    }
}
