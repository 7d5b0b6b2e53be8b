//! The hand-over of a job from one site to another.
//!
//! The job moves at the instant when the host accepts, and the reply only tells of it. An offer that
//! gets no answer is known not to have been accepted, so no job runs twice.

use super::{queueing, running};
use crate::model::{JobId, Role, SiteId, Span};
use crate::state::agenda::EventKind;
use crate::state::jobs::Stage;
use crate::state::{Reply, State, Verdict};

pub(crate) fn offer(state: &mut State, job: JobId, host: SiteId) {
    assert!(
        host.index() < state.world.sites().len(),
        "offered a job to {host:?}, which is no site"
    );
    let live = &mut state.jobs[job];
    live.enter(Stage::Offered);
    let from = live.at;
    state.tell(job, from, |world| format!("offered to {}", world.site(host).name));
    if !state.links.seems_up(from, host) {
        return go_unanswered(state, job, from, host, Span::ZERO);
    }
    let arrival = state.transmit(Role::Scheduler, from, host);
    state.trace.describe(Some(job), "offer");
    match arrival {
        Some(arrival) => state.agenda.add_soon(arrival, host, EventKind::Offer { job, from }),
        None => go_unanswered(state, job, from, host, state.links.answer_timeout()),
    }
}

/// The job's own site refuses the offer, at no message.
pub(crate) fn withhold(state: &mut State, job: JobId, host: SiteId) {
    state.jobs[job].enter(Stage::Offered);
    let reply = Reply { site: host, verdict: Verdict::Withheld, status: None };
    let slot = state.replies.insert(reply) as u32;
    state.agenda.add(state.now, state.jobs[job].at, EventKind::Reply { job, slot });
}

pub(crate) fn go_unanswered(state: &mut State, job: JobId, from: SiteId, host: SiteId, wait: Span) {
    let reply = Reply { site: host, verdict: Verdict::Unreachable, status: None };
    let slot = state.replies.insert(reply) as u32;
    state.agenda.add(state.now + wait, from, EventKind::Reply { job, slot });
}

fn reply(state: &mut State, job: JobId, host: SiteId, verdict: Verdict) -> EventKind {
    let status = Some(running::advertised_status(state, host));
    let slot = state.replies.insert(Reply { site: host, verdict, status }) as u32;
    EventKind::Reply { job, slot }
}

pub(crate) fn accept(state: &mut State, job: JobId, from: SiteId, host: SiteId) {
    state.sites.count_departure(from);
    state.sites.count_arrival(host);
    state.jobs[job].at = host;
    state.tell(job, host, |_| "accepted".into());
    queueing::enqueue(state, job);
    let reply = reply(state, job, host, Verdict::Accepted);
    state.send_reliably(host, from, reply);
    state.trace.describe(Some(job), "acceptance");
}

pub(crate) fn refuse(state: &mut State, job: JobId, from: SiteId, host: SiteId, verdict: Verdict) {
    let arrival = state.transmit(Role::Scheduler, host, from);
    state.trace.describe(Some(job), format_args!("refusal ({verdict:?})"));
    match arrival {
        Some(arrival) => {
            let reply = reply(state, job, host, verdict);
            state.agenda.add_soon(arrival, from, reply);
        }
        None => go_unanswered(state, job, from, host, state.links.answer_timeout()),
    }
}
