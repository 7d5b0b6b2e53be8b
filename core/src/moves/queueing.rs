//! Jobs entering and leaving a site's queue without running.

use super::lending;
use crate::model::{Ending, JobId};
use crate::state::State;
use crate::state::jobs::{Search, Stage};
use crate::state::steps::Step;

#[inline]
pub(crate) fn enqueue(state: &mut State, job: JobId) {
    let live = &mut state.jobs[job];
    live.enter(Stage::Queued);
    live.search = Search::default();
    let site = live.at;
    lending::arrive(state, site, job);
}

/// Takes a job out of the queue, if it is there.
#[inline]
pub(crate) fn withdraw(state: &mut State, job: JobId) {
    let live = &mut state.jobs[job];
    if live.stage == Stage::Queued {
        let site = live.at;
        live.enter(Stage::Held);
        live.search.can_widen = state.uses_discovery;
        lending::leave(state, site, job);
        state.tell(job, site, |_| "withdrawn from the queue".into());
    }
}

pub(crate) fn reject(state: &mut State, job: JobId, reason: &str) {
    let live = &mut state.jobs[job];
    live.enter(Stage::Returning);
    (live.ending, live.start, live.end) = (Ending::Rejected, state.now, state.now);
    let site = live.at;
    state.sites.count_departure(site);
    state.progress += 1;
    state.steps.push_back(Step::Ended(job));
    state.tell(job, site, |_| format!("rejected: {reason}"));
}
