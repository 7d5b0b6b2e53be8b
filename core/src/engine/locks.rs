//! Who holds each lock, whatever the mutex policy believes.

use super::jobs::Stage;
use super::kernel::Step;
use super::run::Engine;
use super::{Kernel, story};
use crate::{BreachKind, Job, JobId, LockId, Role, RunError, SiteId, Time, World};

/// A grant that should not have been made. The run stops soon after it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Violation {
    at: Time,
    job: JobId,
    /// The lock and its holder; none if the job was not waiting.
    clash: Option<(LockId, JobId)>,
}

impl Kernel {
    pub(crate) fn awaits_locks(&self, job: JobId, site: SiteId) -> bool {
        self.jobs.get(job).is_some_and(|live| live.stage == Stage::Locking && live.at == site)
    }

    pub(crate) fn grant(&mut self, job: Job<'_>, site: SiteId) {
        let id = job.id();
        let is_waiting = self.awaits_locks(id, site);
        let held = |&lock: &LockId| Some((lock, self.holders[lock.index()]?));
        let clash = job.locks().iter().find_map(held).filter(|_| is_waiting);
        if clash.is_some() || !is_waiting {
            self.violation.get_or_insert(Violation { at: self.now, job: id, clash });
            return;
        }
        for lock in job.locks() {
            self.holders[lock.index()] = Some(id);
        }
        let wait = self.now - job.submit();
        let live = &mut self.jobs[id];
        live.enter(Stage::New);
        live.lock_wait = wait;
        self.tally.add_grant(job, wait);
        self.steps.push_back(Step::Ready(id));
        self.tell(id, site, |_| format!("got its locks after {wait}"));
    }
}

impl<'a> Engine<'a> {
    pub(super) fn ask_for_locks(&mut self, job: Job<'a>) {
        self.kernel.jobs[job.id()].enter(Stage::Locking);
        self.kernel.tell(job.id(), job.home(), |world| format!("asks for {}", names(world, job)));
        self.mutex(job.home(), |layer, env| layer.acquire(env, job));
    }

    pub(super) fn release_locks(&mut self, job: Job<'a>) {
        for lock in job.locks() {
            self.kernel.holders[lock.index()] = None;
        }
        self.kernel.tell(job.id(), job.home(), |world| format!("released {}", names(world, job)));
        self.mutex(job.home(), |layer, env| layer.release(env, job));
    }

    pub(super) fn check_violation(&mut self) -> Result<(), RunError> {
        let Some(Violation { at, job, clash }) = self.kernel.violation else { return Ok(()) };
        self.kernel.now = at;
        let name = self.job_name(job);
        let (kind, jobs, detail) = match clash {
            Some((lock, holder)) => {
                let (lock, holder_name) = (self.world.lock_name(lock), self.job_name(holder));
                let detail =
                    format!("job {name} was given `{lock}`, which job {holder_name} holds");
                (BreachKind::Exclusion, vec![holder, job], detail)
            }
            None => {
                let detail =
                    format!("it granted job {name}, which was not waiting for locks there");
                (BreachKind::Misuse, vec![job], detail)
            }
        };
        Err(self.breach(kind, Some(Role::Mutex), jobs, detail))
    }
}

fn names(world: &World, job: Job<'_>) -> String {
    story::list(job.locks().iter().map(|&lock| format!("lock {}", world.lock_name(lock))))
}
