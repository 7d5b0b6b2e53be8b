//! Who holds each lock, whatever the mutex policy believes.

use crate::model::{Job, JobId, LockId, Time, World};

/// A grant that should not have been made. The run stops soon after it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Violation {
    pub(crate) at: Time,
    pub(crate) job: JobId,
    /// The lock and its holder; none if the job was not waiting.
    pub(crate) clash: Option<(LockId, JobId)>,
}

#[derive(Debug)]
pub(crate) struct Locks {
    holders: Vec<Option<JobId>>,
    violation: Option<Violation>,
}

impl Locks {
    pub(crate) fn new(world: &World) -> Self {
        Self { holders: vec![None; world.lock_count()], violation: None }
    }

    /// Gives a job all its locks. If it may not have them, this notes a violation and gives false.
    pub(crate) fn take(&mut self, job: Job<'_>, is_waiting: bool, now: Time) -> bool {
        let held = |&lock: &LockId| Some((lock, self.holders[lock.index()]?));
        let clash = job.locks().iter().find_map(held).filter(|_| is_waiting);
        if clash.is_some() || !is_waiting {
            self.violation.get_or_insert(Violation { at: now, job: job.id(), clash });
            return false;
        }
        for lock in job.locks() {
            self.holders[lock.index()] = Some(job.id());
        }
        true
    }

    pub(crate) fn release(&mut self, job: Job<'_>) {
        for lock in job.locks() {
            self.holders[lock.index()] = None;
        }
    }

    /// The first that there was.
    pub(crate) fn violation(&self) -> Option<Violation> {
        self.violation
    }
}
