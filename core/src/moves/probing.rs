//! Asking other sites for their load.

use super::{placing, queueing, running, searching};
use crate::model::{JobId, Role, SiteId};
use crate::state::agenda::EventKind;
use crate::state::jobs::Stage;
use crate::state::searches::Probes;
use crate::state::{Candidate, State};

pub(crate) fn probe(state: &mut State, job: JobId, candidates: &[Candidate]) {
    queueing::withdraw(state, job);
    if !placing::may_move(state, job) {
        return placing::keep(state, job);
    }
    let live = &mut state.jobs[job];
    let (site, ticket) = (live.at, live.enter(Stage::Held));
    let (mut arrival, mut until) = (state.now, state.now);
    let mut reached = state.searches.new_list();
    for &candidate in candidates {
        if candidate.status.is_none() {
            let sent = state.transmit(Role::Scheduler, site, candidate.site);
            state.trace.describe(Some(job), "probe");
            let Some(time) = sent else {
                until = state.now + state.links.answer_timeout();
                state.jobs[job].search.was_hindered = true;
                continue;
            };
            arrival = arrival.max(time);
        }
        reached.push(candidate);
    }
    let slot = state.searches.keep_probes(Probes { job, ticket, candidates: reached, until });
    state.agenda.add_soon(arrival, site, EventKind::ProbesArrive { slot });
}

pub(crate) fn answer_probes(state: &mut State, asker: SiteId, slot: u32) {
    let mut probes = state.searches.take_probes(slot);
    let mut until = probes.until;
    for candidate in probes.candidates.iter_mut().filter(|candidate| candidate.status.is_none()) {
        let is_up = !state.sites.is_down(candidate.site);
        match is_up.then(|| state.transmit(Role::Scheduler, candidate.site, asker)).flatten() {
            Some(arrival) => {
                state.trace.describe(Some(probes.job), "status");
                candidate.status = Some(running::advertised_status(state, candidate.site));
                until = until.max(arrival);
            }
            None => until = until.max(state.now + state.links.answer_timeout()),
        }
    }
    let kind = EventKind::ProbesReturn { slot: state.searches.keep_probes(probes) };
    if state.links.are_all_whole() {
        state.agenda.add_soon(until.max(state.now), asker, kind);
    } else {
        state.agenda.add(until.max(state.now), asker, kind);
    }
}

pub(crate) fn finish_probes(state: &mut State, slot: u32) {
    let Probes { job, ticket, mut candidates, .. } = state.searches.take_probes(slot);
    if !state.jobs.is_current(job, ticket) {
        return state.searches.recycle(candidates);
    }
    let asked = candidates.len();
    candidates.retain(|candidate| candidate.status.is_some());
    state.jobs[job].search.was_hindered |= candidates.len() < asked;
    searching::present(state, job, "probes found", candidates);
}
