//! The calls to policies along a job's path, in its order: from its submission to its outcome.

use super::dispatch::Dispatcher;
use crate::agenda::Event;
use crate::api::call::Engine;
use crate::guests::Says;
use crate::instances::{Notice, Question};
use crate::jobs::story;
use crate::model::fit::Misfits;
use crate::model::{Attempt, Ending, Job, JobId, Role, SiteId, World};
use crate::placing::{Candidate, Due, Placement, Verdict};

#[inline]
pub(super) fn submit(run: &mut Dispatcher<'_>, job: Job<'_>, misfits: &Misfits) {
    let (fed, id, home) = (&mut run.engine.fed, job.id(), job.home());
    let fits_at_home = job.fits(run.world.site(home));
    fed.jobs.submit(job, fits_at_home, fed.agenda.now());
    fed.links.hear_of_submission(job);
    if misfits.contains(run.world, job, fits_at_home) {
        fed.jobs.tally.add_misfit(job);
        fed.jobs.turn_away(job, why_unfit(run.world, job), &mut fed.agenda);
    } else if fed.sites.is_down(home) {
        fed.tell(id, home, |_| "waits for its site to restart".into());
        fed.sites.defer(home, Event::Submit { job: id });
    } else {
        begin(run, job);
    }
}

#[cold]
fn why_unfit(world: &World, job: Job<'_>) -> &'static str {
    if job.needs.lacks_seats {
        "a license has fewer seats than it asks for"
    } else if !job.is_movable() {
        "it does not fit at home, and may not leave"
    } else if world.has_terms() {
        "it does not fit at home, and no site that has what it needs lends that much"
    } else if world.site(job.home()).cluster.is_some() {
        "no site has the nodes, a partition and room in its limits"
    } else {
        "no site has the cores and the tags"
    }
}

/// Takes a new job through its gate, to its locks or its scheduler.
#[inline]
pub(super) fn begin(run: &mut Dispatcher<'_>, job: Job<'_>) {
    let fed = &mut run.engine.fed;
    fed.sites.wake_timers(job.home(), &mut fed.agenda);
    if job.has_gate() && !fed.jobs.pass_gate(run.world, job, &mut fed.agenda) {
        return;
    }
    if job.locks().is_empty() {
        return decide(run, job.id(), Question::Job);
    }
    fed.jobs.await_locks(job.id());
    fed.tell(job.id(), job.home(), |world| format!("asks for {}", lock_names(world, job)));
    run.notify(Role::Mutex, job.home(), Notice::Acquire(job.id()));
}

fn lock_names(world: &World, job: Job<'_>) -> String {
    story::list(job.locks().iter().map(|&lock| format!("lock {}", world.lock_name(lock))))
}

/// Puts a job in its scheduler's hands, and does what that says.
#[inline]
pub(super) fn decide(run: &mut Dispatcher<'_>, job: JobId, question: Question<'_>) {
    let Engine { fed, broker, .. } = &mut run.engine;
    let (site, ticket) = (fed.jobs[job].site(), fed.jobs.hold(job));
    if !matches!(question, Question::Choice(_)) {
        broker.searches.begin_afresh(fed, job);
    }
    let usual =
        if matches!(question, Question::Job) { Placement::Discover } else { Placement::Here };
    let placement =
        run.scheduler(site, |layer, call| layer.decide(call, job, question, &mut |_| usual));
    place(run, job, ticket, placement);
}

/// Carries out a placement, unless the job has moved since it had that ticket.
#[inline]
pub(super) fn place(run: &mut Dispatcher<'_>, id: JobId, ticket: u32, placement: Placement) {
    let Engine { fed, hosts, broker, .. } = &mut run.engine;
    if fed.jobs.is_current(id, ticket) {
        let (site, now, filters) = (fed.jobs[id].site(), fed.now(), &run.plugins.filters);
        run.active = Some(Role::Scheduler);
        broker.place(fed, hosts, id, placement, |host| {
            filters.let_offer(site, run.world.job(id), host, now)
        });
        run.active = None;
    }
}

/// Takes the next step of the searches.
pub(super) fn search(run: &mut Dispatcher<'_>) {
    let Engine { fed, broker, .. } = &mut run.engine;
    match broker.searches.take_due() {
        Due::Ask(query) => {
            let is_pinned = query.job().is_some_and(|job| !run.world.job(job).is_movable());
            let is_outside =
                run.world.has_terms() && !run.world.site(query.site).is_member_at(fed.now());
            if !broker.searches.has_discovery() || is_pinned || is_outside {
                broker.searches.answer(fed, query, [], false);
            } else if broker.searches.is_open(fed, query) {
                run.notify(Role::Discovery, query.site, Notice::Discover(&query));
                run.engine.broker.searches.watch(&mut run.engine.fed, query);
            }
        }
        Due::Choose { job, ticket, mut candidates } => {
            if fed.jobs.is_current(job, ticket) {
                if !run.plugins.filters.is_empty() {
                    sift(run, run.world.job(job), &mut candidates);
                }
                decide(run, job, Question::Choice(&candidates));
            }
            run.engine.broker.searches.recycle(candidates);
        }
        Due::Peers(site, peers) => {
            run.plugins.filters.tell_prices(site, &peers);
            run.notify(Role::Scheduler, site, Notice::Peers(&peers));
            run.engine.broker.searches.recycle(peers);
        }
    }
}

/// Strikes out the candidates that the site's filters forbid.
fn sift(run: &mut Dispatcher<'_>, job: Job<'_>, candidates: &mut Vec<Candidate>) {
    let (fed, filters, found) = (&mut run.engine.fed, &mut run.plugins.filters, candidates.len());
    let site = fed.jobs[job.id()].site();
    filters.tell_prices(site, candidates);
    candidates.retain(|candidate| filters.let_offer(site, job, candidate.site, fed.now()));
    if candidates.len() < found {
        fed.jobs[job.id()].search().was_hindered = true;
        fed.tell(job.id(), site, |_| format!("the filters leave {} of them", candidates.len()));
    }
}

/// What a host says to a job, or a copy, that `from` sends it.
fn judge(run: &mut Dispatcher<'_>, job: Job<'_>, from: SiteId, host: SiteId) -> Verdict {
    if !run.world.allows(job, host, run.engine.fed.now()) {
        Verdict::Unfit
    } else if !run.lends(host, job.home()) {
        Verdict::NotLending
    } else if run.scheduler(host, |layer, call| layer.admit(call, job.id(), from, &mut |_| true)) {
        Verdict::Accepted
    } else {
        Verdict::Declined
    }
}

pub(super) fn receive_offer(run: &mut Dispatcher<'_>, job: JobId, host: SiteId) {
    if run.engine.fed.sites.is_down(host) {
        return run.engine.broker.offers.time_out(&mut run.engine.fed, job, host);
    }
    let verdict = judge(run, run.world.job(job), run.engine.fed.jobs[job].site(), host);
    let Engine { fed, hosts, broker, .. } = &mut run.engine;
    if verdict == Verdict::Declined {
        hosts.pilots().0.unseat(fed, host, job);
    }
    broker.offers.answer(fed, hosts, job, host, verdict);
}

pub(super) fn receive_note(run: &mut Dispatcher<'_>, site: SiteId, slot: u32) {
    let note = run.engine.hosts.copies().0.take_note(slot);
    let mut is_refused = matches!(note.says, Says::Queue);
    if is_refused && !run.engine.hosts.is_taken(&run.engine.fed, site, note.job) {
        is_refused = judge(run, run.world.job(note.job), note.from, site) != Verdict::Accepted;
        // Only the job itself can have a seat in a pilot.
        run.engine.hosts.pilots().0.unseat(&mut run.engine.fed, site, note.job);
    }
    let Engine { fed, hosts, broker, .. } = &mut run.engine;
    if is_refused {
        hosts.copies().0.answer(fed, site, note, Says::Refused);
    } else {
        broker.receive_note(fed, hosts, site, note);
    }
}

pub(super) fn receive_reply(run: &mut Dispatcher<'_>, job: JobId, site: SiteId, slot: u32) {
    let (reply, now) = (run.engine.broker.offers.take_reply(slot), run.engine.fed.now());
    run.calls[Role::Scheduler as usize] += 1;
    if reply.verdict != Verdict::Withheld {
        run.plugins.filters.tell(site, |filter| {
            reply.status.inspect(|status| filter.on_price(reply.site, status.price));
            filter.on_reply(run.world.job(job), &reply, now);
        });
        run.notify(Role::Discovery, site, Notice::Reply(job, &reply));
    }
    if reply.verdict == Verdict::Accepted {
        return run.notify(Role::Scheduler, site, Notice::Reply(job, &reply));
    }
    run.engine.broker.offers.note_refusal(&mut run.engine.fed, job, &reply);
    decide(run, job, Question::Refusal(&reply));
}

#[inline]
pub(super) fn report_start(run: &mut Dispatcher<'_>, job: JobId, site: SiteId) {
    run.plugins
        .filters
        .tell(site, |filter| filter.on_started(run.world.job(job), run.engine.fed.now()));
    run.notify(Role::Scheduler, site, Notice::Started(job));
}

/// A job has stopped running or was rejected. Its host hears of it, and then its home.
#[inline]
pub(super) fn report_end(run: &mut Dispatcher<'_>, job: Job<'_>) {
    let attempt = run.engine.fed.jobs[job.id()].attempt(run.world.resubmit_limit());
    if attempt.ending != Ending::Rejected {
        tell_host(run, job, &attempt);
    }
    if attempt.site == job.home() {
        conclude(run, job, &attempt);
    } else {
        run.engine.fed.send_outcome(job.id());
    }
}

/// The scheduler hears last, here and at home, so that what it then asks of the others is up to date.
#[inline(always)]
pub(super) fn tell_host(run: &mut Dispatcher<'_>, job: Job<'_>, attempt: &Attempt) {
    run.plugins
        .filters
        .tell(attempt.site, |filter| filter.on_hosted(job, attempt, run.engine.fed.now()));
    run.notify(Role::Discovery, attempt.site, Notice::Hosted(job.id(), attempt));
    run.notify(Role::Scheduler, attempt.site, Notice::Hosted(job.id(), attempt));
}

pub(super) fn receive_outcome(run: &mut Dispatcher<'_>, job: Job<'_>) {
    let fed = &mut run.engine.fed;
    fed.tell(job.id(), job.home(), |_| "the outcome came home".into());
    fed.sites.wake_timers(job.home(), &mut fed.agenda);
    let attempt = fed.jobs[job.id()].attempt(run.world.resubmit_limit());
    conclude(run, job, &attempt);
}

/// A job's home knows how its attempt ended. It is submitted again, or gives its locks back.
#[inline]
fn conclude(run: &mut Dispatcher<'_>, job: Job<'_>, attempt: &Attempt) {
    let (id, home, now) = (job.id(), job.home(), run.engine.fed.now());
    run.plugins.filters.tell(home, |filter| {
        filter.on_price(attempt.site, run.world.site(attempt.site).price);
        filter.on_outcome(job, attempt, now);
    });
    run.notify(Role::Discovery, home, Notice::Outcome(id, attempt));
    run.notify(Role::Scheduler, home, Notice::Outcome(id, attempt));
    let fed = &mut run.engine.fed;
    if !attempt.is_last {
        fed.jobs.resubmit(job, now);
        return decide(run, id, Question::Job);
    }
    fed.jobs.retire(job, &mut fed.agenda);
    if !job.locks().is_empty() {
        run.engine.locks.release(job);
        fed.tell(id, home, |world| format!("released {}", lock_names(world, job)));
        run.notify(Role::Mutex, home, Notice::Release(id));
    }
}
