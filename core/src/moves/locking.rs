//! A job getting its locks.

use crate::model::{Job, SiteId};
use crate::state::State;
use crate::state::jobs::Stage;
use crate::state::steps::Step;

pub(crate) fn grant(state: &mut State, job: Job<'_>, site: SiteId) {
    let id = job.id();
    if !state.locks.take(job, state.jobs.awaits_locks(id, site), state.now) {
        return;
    }
    let live = &mut state.jobs[id];
    let wait = state.now - live.eligible(job);
    live.enter(Stage::New);
    live.history_mut().lock_wait = wait;
    state.tally.add_grant(job, wait);
    state.steps.push_back(Step::Ready(id));
    state.tell(id, site, |_| format!("got its locks after {wait}"));
}
