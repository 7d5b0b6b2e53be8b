//! What copies and pilots have in common: each stands in a queue under the id of a job that is not there.
//!
//! A queue and the terms of sharing take a stand-in for that job, as a guest. A site has at most one
//! thing under an id.

use super::{copying, lending, piloting};
use crate::model::{JobId, SiteId};
use crate::queue::{Stop, Waiting};
use crate::state::State;
use crate::state::copies::{Hold, Standing};

/// Whether what a site's queue knows by that id is a stand-in.
#[inline]
pub(crate) fn is_at(state: &State, site: SiteId, job: JobId) -> bool {
    state.has_stand_ins
        && (state.copies.get(site, job).is_some() || piloting::find(state, site, job).is_some())
}

/// The cores that a stand-in holds.
pub(crate) fn hold_of(state: &State, site: SiteId, job: JobId) -> Option<Hold> {
    match state.copies.get(site, job).map(|copy| copy.standing) {
        Some(Standing::Holding(hold)) => Some(hold),
        _ => piloting::find(state, site, job)?.hold,
    }
}

/// The queue has started a stand-in.
pub(crate) fn start(state: &mut State, site: SiteId, Waiting { job, cores, duration }: Waiting) {
    if state.world.has_terms() {
        lending::start(state, site, job, cores);
    }
    let hold = Hold { cores, start: state.now, expected_end: state.now + duration };
    copying::hold(state, site, job, hold);
    piloting::start(state, site, job, hold);
}

/// The queue has taken a stand-in's cores back.
pub(crate) fn stop(state: &mut State, site: SiteId, job: JobId, why: Stop) {
    piloting::evacuate(state, site, job, why);
    account_for_end(state, site, job);
    copying::requeue(state, site, job);
}

/// A stand-in gives its cores back.
pub(crate) fn release(state: &mut State, site: SiteId, job: JobId, hold: Hold) {
    state.sites.queue(site).finish(job, hold.expected_end, state.now);
    account_for_end(state, site, job);
}

/// Takes a running stand-in's cores away, as its queue might have.
pub(crate) fn interrupt(state: &mut State, site: SiteId, job: JobId, why: Stop) {
    if let Some(hold) = hold_of(state, site, job) {
        state.sites.queue(site).finish(job, hold.expected_end, state.now);
        stop(state, site, job, why);
    }
}

fn account_for_end(state: &mut State, site: SiteId, job: JobId) {
    state.sites.queue(site).take_allocation(job);
    if state.world.has_terms() {
        lending::stop(state, site, job);
    }
    state.mark_changed(site);
}

/// The job itself comes to queue at a site, so whatever has its id there makes way.
pub(crate) fn make_way(state: &mut State, site: SiteId, job: JobId) {
    copying::discard(state, site, job);
    interrupt(state, site, job, Stop::Requeue);
    piloting::withdraw(state, site, job);
}
