//! Carrying out a scheduler's decision.

use super::{lending, offers, queueing, searching};
use crate::model::{JobId, SiteId, Span};
use crate::state::agenda::EventKind;
use crate::state::jobs::Stage;
use crate::state::{Placement, State};

/// The most offers, searches and probes in a row for one job.
const MOVE_LIMIT: u16 = 64;

/// How often a job that does not fit is put off, for a minute and then twice as long each time.
const RETRY_LIMIT: u8 = 12;

/// Carries out a placement of a job that is in hand.
#[inline]
pub(crate) fn place(state: &mut State, job: JobId, placement: Placement) {
    let site = state.jobs[job].at;
    let placement = if placement == Placement::Offer(site) { Placement::Here } else { placement };
    if placement == Placement::Here && state.jobs[job].stage == Stage::Queued {
        return;
    }
    queueing::withdraw(state, job);
    match placement {
        Placement::Here => keep(state, job),
        Placement::Offer(_) | Placement::Discover if !may_move(state, job) => keep(state, job),
        Placement::Offer(host) => offers::offer(state, job, host),
        Placement::Discover => searching::search(state, job),
        Placement::Later(delay) => put_off(state, job, delay),
        Placement::Hold => {
            state.jobs[job].enter(Stage::Held);
            state.tell(job, site, |_| "held by the scheduler".into());
        }
        Placement::Reject => queueing::reject(state, job, "the scheduler gave it up"),
    }
}

/// A filter forbids an offer. A queued job stays as it is, and any other is refused at once. Gives
/// whether the job has moved.
#[cold]
pub(crate) fn withhold(state: &mut State, job: JobId, host: SiteId) -> bool {
    if state.jobs[job].stage == Stage::Queued {
        return false;
    }
    queueing::withdraw(state, job);
    if may_move(state, job) {
        offers::withhold(state, job, host)
    } else {
        keep(state, job)
    }
    true
}

/// Counts one more move of the job, unless it has made too many.
pub(crate) fn may_move(state: &mut State, job: JobId) -> bool {
    let search = &mut state.jobs[job].search;
    search.moves = search.moves.saturating_add(1);
    search.moves <= MOVE_LIMIT
}

#[inline]
pub(crate) fn keep(state: &mut State, job: JobId) {
    let (live, own) = (&state.jobs[job], state.world.job(job));
    if !state.world.are_partners(own.home(), live.at, state.now) {
        lending::send_home(state, job, lending::PARTED);
    } else if live.fits_at_home && live.at == own.home() || own.fits(state.world.site(live.at)) {
        queueing::enqueue(state, job);
    } else if live.search.can_widen && may_move(state, job) {
        searching::search(state, job);
    } else if may_retry(state, job) {
        let live = &mut state.jobs[job];
        let delay = Span::from_mins(1 << live.retries);
        live.retries += 1;
        put_off(state, job, delay);
    } else {
        queueing::reject(state, job, "it does not fit here, and no site that it fits took it");
    }
}

fn may_retry(state: &State, job: JobId) -> bool {
    let live = &state.jobs[job];
    let is_hindered =
        live.search.was_hindered || state.uses_discovery && !state.links.are_all_whole();
    is_hindered && live.retries < RETRY_LIMIT
}

fn put_off(state: &mut State, job: JobId, delay: Span) {
    let live = &mut state.jobs[job];
    let (site, ticket) = (live.at, live.enter(Stage::Held));
    live.forget_search();
    state.agenda.add(state.now + delay, site, EventKind::Retry { job, ticket });
    state.tell(job, site, |_| format!("put off for {delay}"));
}

pub(crate) fn retry(state: &mut State, job: JobId, ticket: u32) {
    if state.jobs.is_current(job, ticket) {
        place(state, job, Placement::Discover);
    }
}
