//! The policy that hands out locks.

use super::context::{Context, Locking};
use crate::jobs::Stage;
use crate::model::{Job, JobId};

/// Gets each job all its locks, so that no two jobs ever hold the same one, or the same seat of one.
///
/// Each site has its own instance, which acts for the jobs whose home it is. A job takes its locks
/// before it is placed, and keeps them through resubmissions. The engine stops the run if a lock
/// has two holders. If no job has locks, the policy is not started.
#[allow(unused_variables)]
pub trait MutexPolicy: Sized + 'static {
    /// Whether it can give a lock to several jobs, as far as the lock's [seats](crate::Setup::seats)
    /// hold [theirs](Job::seats). If not, a world with such a lock is refused before the run.
    const SUPPORTS_SEATS: bool = false;

    /// A job of this site needs [its locks](Job::locks): call [`Context::grant`], now or later, when
    /// it has them all. Called once for each job that has locks.
    fn acquire(&mut self, cx: &mut MutexContext<'_, Self>, job: Job<'_>);

    /// A job that was granted its locks has ended for good, and they are free. Called once.
    fn release(&mut self, cx: &mut MutexContext<'_, Self>, job: Job<'_>);

    common_hooks!(MutexContext);
}

/// The [`Context`] of the mutex policy `P`.
pub type MutexContext<'a, P> =
    Context<'a, Locking, <P as MutexPolicy>::Message, <P as MutexPolicy>::Timer>;

/// What only a mutex policy may do.
impl<M, T> Context<'_, Locking, M, T> {
    /// Whether a job of this site still waits for its locks.
    pub fn is_waiting(&self, job: JobId) -> bool {
        self.engine.fed.jobs.is_at(job, Stage::Locking, self.here)
    }

    /// Gives a job that [is waiting](Self::is_waiting) all its locks. For any other job it stops the
    /// run, as it does if one of the locks is held.
    pub fn grant(&mut self, job: JobId) {
        let fed = &mut self.engine.fed;
        self.engine.locks.grant(self.world.job(job), self.here, &mut fed.jobs, &mut fed.agenda);
    }
}
