//! Asking the mutex policy for locks, and handing them back.

use super::dispatch::Dispatcher;
use crate::model::{Job, World};
use crate::state::jobs::Stage;
use crate::state::story;

pub(super) fn ask_for_locks(run: &mut Dispatcher<'_>, job: Job<'_>) {
    run.state.jobs[job.id()].enter(Stage::Locking);
    run.state.tell(job.id(), job.home(), |world| format!("asks for {}", names(world, job)));
    run.mutex(job.home(), |layer, env| layer.acquire(env, job));
}

pub(super) fn release_locks(run: &mut Dispatcher<'_>, job: Job<'_>) {
    run.state.locks.release(job);
    run.state.tell(job.id(), job.home(), |world| format!("released {}", names(world, job)));
    run.mutex(job.home(), |layer, env| layer.release(env, job));
}

fn names(world: &World, job: Job<'_>) -> String {
    story::list(job.locks().iter().map(|&lock| format!("lock {}", world.lock_name(lock))))
}
