//! Stopping a run that would never end, and saying whose fault that is.

use std::sync::atomic::Ordering;

use super::jobs::Stage;
use super::run::Engine;
use super::story;
use crate::{Breach, BreachKind, JobId, Role, RunError, Time};

/// Events between two looks at the run.
const ROUND: u32 = 1024;

/// Above this many events for each site and simulated second, a run that moves no job is a storm.
const STORM_RATE: f64 = 2.0;

/// This many pending events are a storm at any time: they take a gigabyte.
const PENDING_LIMIT: u64 = 20_000_000;

/// What has happened since a job was last seen to move.
#[derive(Debug, Default)]
pub(super) struct Watchdog {
    ticks: u32,
    progress: u64,
    since: Time,
    events: u64,
    /// Calls to each role for its own messages and timers.
    pub(super) calls: [u64; 3],
}

impl Engine<'_> {
    #[inline]
    pub(super) fn tick(&mut self) -> Result<(), RunError> {
        self.watchdog.ticks += 1;
        if self.watchdog.ticks < ROUND { Ok(()) } else { self.look() }
    }

    #[cold]
    fn look(&mut self) -> Result<(), RunError> {
        self.check_violation()?;
        if self.options.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(RunError::Cancelled);
        }
        let (watchdog, kernel) = (&mut self.watchdog, &self.kernel);
        watchdog.ticks = 0;
        watchdog.events += u64::from(ROUND);
        let pending = kernel.agenda.len() as u64;
        if pending > PENDING_LIMIT.min(self.options.patience) {
            return Err(self.storm(format!("{pending} messages and timers are pending")));
        }
        if watchdog.progress == kernel.progress {
            if watchdog.events < self.options.patience {
                return Ok(());
            }
            let (events, span) = (watchdog.events, kernel.now - watchdog.since);
            if events as f64 > STORM_RATE * kernel.sites.len() as f64 * span.as_secs_f64() {
                return Err(self.storm(format!("{events} events in {span} moved no job")));
            }
            let is_more_ahead = kernel.running_jobs > 0
                || self.next_submission().is_some()
                || self.timeline.next_time().is_some();
            if !is_more_ahead {
                return Err(self.stall());
            }
        }
        let (progress, since) = (self.kernel.progress, self.kernel.now);
        self.watchdog = Watchdog { progress, since, ..Watchdog::default() };
        Ok(())
    }

    fn storm(&self, detail: String) -> RunError {
        let calls = |role: &Role| self.watchdog.calls[*role as usize];
        // Calls that go round within an instant are a scheduler's, and are not counted.
        let busiest = Role::ALL.into_iter().rev().max_by_key(calls);
        self.breach(BreachKind::Storm, busiest, Vec::new(), detail)
    }

    /// Jobs remain and nothing moves them. The mutex policy is to blame only if all wait for locks.
    pub(super) fn stall(&mut self) -> RunError {
        if let Err(violation) = self.check_violation() {
            return violation;
        }
        let jobs = &self.kernel.jobs;
        let is_deadlock = jobs.iter().all(|(_, live)| live.stage == Stage::Locking);
        let stuck = jobs.iter().filter(|(_, live)| is_deadlock || live.stage != Stage::Locking);
        let stuck: Vec<JobId> = stuck.map(|(job, _)| job).collect();
        let names = story::list(stuck.iter().map(|&job| {
            format!("job {} at {}", self.job_name(job), self.world.site(jobs[job].at).name)
        }));
        let (role, state) = if is_deadlock {
            (Role::Mutex, "waiting for locks that nobody holds")
        } else {
            (Role::Scheduler, "never placed")
        };
        self.breach(BreachKind::Stall, Some(role), stuck, format!("{state}: {names}"))
    }

    pub(super) fn breach(
        &self,
        kind: BreachKind,
        culprit: Option<Role>,
        jobs: Vec<JobId>,
        detail: String,
    ) -> RunError {
        let breach = Breach::new(kind, culprit, self.policies, self.options.seed);
        Box::new(Breach { at: self.kernel.now, jobs, detail, ..breach }).into()
    }
}
