//! Jobs entering and leaving a site's queue without running.

use super::{copying, lending, standing_in};
use crate::model::{Ending, JobId};
use crate::state::State;
use crate::state::jobs::Stage;
use crate::state::steps::Step;

#[inline(always)]
pub(crate) fn enqueue(state: &mut State, job: JobId) {
    let live = &mut state.jobs[job];
    live.enter(Stage::Queued);
    live.forget_search();
    let site = live.at;
    if state.has_stand_ins {
        if let Some(seat) = state.pilots.seat(job) {
            return lending::arrive_at_pilot(state, site, job, seat);
        }
        standing_in::make_way(state, site, job);
    }
    lending::arrive(state, site, job);
}

/// Takes a job out of the queue, if it is there, and revokes its copies.
#[inline(always)]
pub(crate) fn withdraw(state: &mut State, job: JobId) {
    copying::revoke(state, job);
    let live = &mut state.jobs[job];
    if live.stage == Stage::Queued {
        let site = live.at;
        live.enter(Stage::Held);
        live.search.can_widen = state.uses_discovery;
        lending::give_up_place(state, site, job);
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
