//! From a job's submission to a scheduler's decision.

use super::dispatch::Dispatcher;
use super::locks;
use crate::model::fit::Misfits;
use crate::model::{Job, JobId, Role, SiteId};
use crate::moves::{self, gating, searching};
use crate::registry::layers::Question;
use crate::state::agenda::EventKind;
use crate::state::jobs::Stage;
use crate::state::{Candidate, Placement, Query};

#[inline]
pub(super) fn submit(run: &mut Dispatcher<'_>, job: Job<'_>, misfits: &Misfits) {
    let (state, id, home) = (&mut run.state, job.id(), job.home());
    state.progress += 1;
    state.jobs.submit(job);
    state.tell(id, home, |_| {
        let unit = if job.cores().0 == 1 { "core" } else { "cores" };
        format!("submitted: {} {unit} for an estimated {}", job.cores(), job.estimate())
    });
    let fits_at_home = job.fits(run.world.site(home));
    state.jobs[id].fits_at_home = fits_at_home;
    if misfits.contains(run.world, job, fits_at_home) {
        let has_clusters = run.world.site(home).cluster.is_some();
        let reason = if job.needs.lacks_seats {
            "a license has fewer seats than it asks for"
        } else if !job.is_movable() {
            "it does not fit at home, and may not leave"
        } else if run.world.has_terms() {
            "it does not fit at home, and no site that has what it needs lends that much"
        } else if has_clusters {
            "no site has the nodes, a partition and room in its limits"
        } else {
            "no site has the cores and the tags"
        };
        return gating::turn_away(state, job, true, reason);
    }
    state.sites.count_arrival(home);
    if state.sites.is_down(home) {
        state.tell(id, home, |_| "waits for its site to restart".into());
        state.sites.defer(home, EventKind::Submit { job: id });
    } else {
        begin(run, job);
    }
}

#[inline]
pub(super) fn begin(run: &mut Dispatcher<'_>, job: Job<'_>) {
    run.state.stir(job.home());
    if job.has_gate() && !gating::pass(&mut run.state, job) {
        return;
    }
    if job.locks().is_empty() {
        hand_to_scheduler(run, job)
    } else {
        locks::ask_for_locks(run, job)
    }
}

#[inline]
pub(super) fn hand_to_scheduler(run: &mut Dispatcher<'_>, job: Job<'_>) {
    run.state.jobs[job.id()].search.can_widen = run.state.uses_discovery;
    decide(run, job, job.home(), Question::Job);
}

/// Puts a job in its scheduler's hands, and does what that says.
#[inline]
pub(super) fn decide(run: &mut Dispatcher<'_>, job: Job<'_>, site: SiteId, question: Question<'_>) {
    let ticket = run.state.jobs[job.id()].enter(Stage::Held);
    let placement = run.scheduler(site, |layer, env| layer.decide(env, job, question));
    if run.state.jobs.is_current(job.id(), ticket) {
        run.active = Some(Role::Scheduler);
        match placement {
            Placement::Offer(host) if !run.may_offer(site, job, host) => {
                _ = moves::placing::withhold(&mut run.state, job.id(), host)
            }
            _ => moves::placing::place(&mut run.state, job.id(), placement),
        }
        run.active = None;
    }
}

pub(super) fn ask(run: &mut Dispatcher<'_>, query: Query) {
    let is_pinned = query.job.is_some_and(|job| !run.world.job(job).is_movable());
    let is_outside =
        run.world.has_terms() && !run.world.site(query.site).is_member_at(run.state.now);
    if !run.state.uses_discovery || is_pinned || is_outside {
        return searching::answer(&mut run.state, run.world, query.site, query, [], false);
    }
    if run.state.searches.is_open(query, &run.state.jobs) {
        run.discovery(query.site, |layer, env| layer.discover(env, query));
    }
    if run.state.searches.is_open(query, &run.state.jobs) {
        run.state.searches.watch(query, run.state.now, &mut run.state.agenda);
    }
}

pub(super) fn choose(run: &mut Dispatcher<'_>, job: JobId, ticket: u32, list: usize) {
    let mut candidates = run.state.searches.take_list(list);
    if run.state.jobs.is_current(job, ticket) {
        let site = run.state.jobs[job].at;
        if run.state.has_filters {
            sift(run, run.world.job(job), site, &mut candidates);
        }
        decide(run, run.world.job(job), site, Question::Choice(&candidates));
    }
    run.state.searches.recycle(candidates);
}

/// Strikes out the candidates that the site's filters forbid.
fn sift(run: &mut Dispatcher<'_>, job: Job<'_>, site: SiteId, candidates: &mut Vec<Candidate>) {
    let found = candidates.len();
    run.hear_prices(site, candidates);
    candidates.retain(|candidate| run.may_offer(site, job, candidate.site));
    if candidates.len() < found {
        run.state.jobs[job.id()].search.was_hindered = true;
        run.state
            .tell(job.id(), site, |_| format!("the filters leave {} of them", candidates.len()));
    }
}

pub(super) fn hand_over_peers(run: &mut Dispatcher<'_>, site: SiteId, list: usize) {
    let peers = run.state.searches.take_list(list);
    run.hear_prices(site, &peers);
    run.scheduler(site, |layer, env| layer.on_peers(env, &peers));
    run.state.searches.recycle(peers);
}
