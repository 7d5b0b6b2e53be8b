//! Who holds each lock, whatever the mutex policy believes.

use smallvec::SmallVec;

use super::lifecycle::Jobs;
use super::stage::Stage;
use crate::agenda::Agenda;
use crate::model::{Job, JobId, LockId, SiteId, Time, World};

/// A grant that should not have been made. The run stops soon after it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Violation {
    pub(crate) at: Time,
    pub(crate) job: JobId,
    /// The lock and one of its holders; none if the job was not waiting.
    pub(crate) clash: Option<(LockId, JobId)>,
}

#[derive(Debug)]
struct Lock {
    free_seats: u32,
    holders: SmallVec<[JobId; 2]>,
}

#[derive(Debug)]
pub(crate) struct Locks {
    locks: Vec<Lock>,
    violation: Option<Violation>,
}

impl Locks {
    pub(crate) fn new(world: &World) -> Self {
        let lock =
            |index| Lock { free_seats: world.seats(LockId::new(index)), holders: SmallVec::new() };
        Self { locks: (0..world.lock_count()).map(lock).collect(), violation: None }
    }

    /// Gives a job that waits at `site` all its locks. If it may not have them, this notes a violation.
    pub(crate) fn grant(
        &mut self,
        job: Job<'_>,
        site: SiteId,
        jobs: &mut Jobs,
        agenda: &mut Agenda,
    ) {
        let is_waiting = jobs.is_at(job.id(), Stage::Locking, site);
        let held = |&id: &LockId| {
            let lock = &self.locks[id.index()];
            Some((id, *lock.holders.last().filter(|_| lock.free_seats < job.seats(id))?))
        };
        let clash = job.locks().iter().find_map(held).filter(|_| is_waiting);
        if clash.is_some() || !is_waiting {
            self.violation.get_or_insert(Violation { at: agenda.now(), job: job.id(), clash });
            return;
        }
        for &id in job.locks() {
            let lock = &mut self.locks[id.index()];
            lock.free_seats -= job.seats(id);
            lock.holders.push(job.id());
        }
        jobs.receive_locks(job, agenda);
    }

    pub(crate) fn release(&mut self, job: Job<'_>) {
        for &id in job.locks() {
            let lock = &mut self.locks[id.index()];
            lock.free_seats += job.seats(id);
            lock.holders.retain(|holder| *holder != job.id());
        }
    }

    /// The first that there was.
    pub(crate) fn violation(&self) -> Option<Violation> {
        self.violation
    }
}
