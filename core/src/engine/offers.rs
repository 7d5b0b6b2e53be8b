//! An offer arriving at its host, and the reply coming back.

use super::dispatch::Dispatcher;
use super::placing;
use crate::model::{Job, Role, SiteId};
use crate::moves::offers;
use crate::registry::layers::Question;
use crate::state::Verdict;

pub(super) fn receive_offer(run: &mut Dispatcher<'_>, job: Job<'_>, from: SiteId, host: SiteId) {
    if run.state.sites.is_down(host) {
        let wait = run.state.links.answer_timeout();
        return offers::go_unanswered(&mut run.state, job.id(), from, host, wait);
    }
    let verdict = if !run.world.allows(job, host, run.state.now) {
        Verdict::Unfit
    } else if !run.lends(host, job.home()) {
        Verdict::NotLending
    } else if !run.scheduler(host, |layer, env| layer.admit(env, job, from)) {
        Verdict::Declined
    } else {
        return offers::accept(&mut run.state, job.id(), from, host);
    };
    offers::refuse(&mut run.state, job.id(), from, host, verdict);
}

pub(super) fn receive_reply(run: &mut Dispatcher<'_>, job: Job<'_>, site: SiteId, slot: u32) {
    let reply = run.state.replies.remove(slot as usize);
    run.calls[Role::Scheduler as usize] += 1;
    if reply.verdict != Verdict::Withheld {
        let now = run.state.now;
        run.team.filters.tell(site, |filter| {
            reply.status.inspect(|status| filter.on_price(reply.site, status.price));
            filter.on_reply(job, &reply, now);
        });
        run.discovery(site, |layer, env| layer.on_reply(env, job, &reply));
    }
    let reason = match reply.verdict {
        Verdict::Accepted => {
            return run.scheduler(site, |layer, env| layer.on_accepted(env, job, &reply));
        }
        Verdict::Declined => "declined it",
        Verdict::NotLending => "does not lend to its home",
        Verdict::Unfit if run.world.has_terms() => "lacks the cores, or the terms forbid it",
        Verdict::Unfit => "lacks the cores or the tags",
        Verdict::Unreachable => "could not be reached",
        Verdict::Withheld => "is ruled out by a filter",
    };
    let state = &mut run.state;
    state
        .tell(job.id(), site, |world| format!("refused: {} {reason}", world.site(reply.site).name));
    let live = &mut state.jobs[job.id()];
    live.history_mut().refused_by.push(reply.site);
    live.search.was_hindered = true;
    live.search.can_widen = state.uses_discovery;
    placing::decide(run, job, site, Question::Refusal(&reply));
}
