//! Jobs starting and stopping at a site.

use rand::RngExt;

use super::{copying, gating, lending, piloting, reclaiming, standing_in};
use crate::model::{Attempt, Ending, Job, JobId, SiteId};
use crate::queue::{Decisions, Status, Stop, Waiting};
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::jobs::Stage;
use crate::state::steps::Step;

/// Starts every job that can start at the site. Gives whether a pass was due.
#[inline]
pub(crate) fn settle(state: &mut State, site: SiteId) -> bool {
    let is_due = state.sites.take_pass(site);
    if is_due {
        // Else the pass might give away the cores that an overdue job needs besides the guests'.
        while has_guests(state, site) && reclaim(state, site) {}
        let mut decisions = state.sites.take_buffer();
        if let Some(time) = state.sites.queue(site).pass(state.now, &mut decisions) {
            state.agenda.add(time, site, EventKind::Pass);
        }
        carry_out(state, site, &decisions);
        state.sites.return_buffer(decisions);
        // A job may be overdue as it comes, and only a pass lets it into the queue.
        if has_guests(state, site) {
            reclaim(state, site);
        }
    }
    is_due
}

#[inline]
fn has_guests(state: &State, site: SiteId) -> bool {
    state.guests.at(site).is_some_and(|guests| guests.admitted_cores() > 0)
}

/// Starts one of the site's own jobs that guests have kept waiting too long, if there is one.
fn reclaim(state: &mut State, site: SiteId) -> bool {
    let mut decisions = Decisions::default();
    let has_started = reclaiming::decide(state, site, &mut decisions);
    if has_started {
        carry_out(state, site, &decisions);
        state.mark_changed(site);
    }
    has_started
}

/// Stops and starts the jobs that a site's queue has decided on.
#[inline(always)]
pub(crate) fn carry_out(state: &mut State, site: SiteId, decisions: &Decisions) {
    for &(job, why) in &decisions.stopped {
        if standing_in::is_at(state, site, job) {
            standing_in::stop(state, site, job, why);
        } else {
            halt(state, job, why);
        }
    }
    state.jobs.warm(decisions.started.iter().map(|waiting| waiting.job));
    for &waiting in &decisions.started {
        if standing_in::is_at(state, site, waiting.job) {
            standing_in::start(state, site, waiting);
        } else {
            start(state, site, waiting);
        }
    }
}

/// Ends the attempt of a job whose cores have been taken away.
pub(super) fn halt(state: &mut State, job: JobId, why: Stop) {
    let live = &mut state.jobs[job];
    live.ending = if why == Stop::Outage { Ending::Killed } else { Ending::Evicted };
    live.history_mut().evictions += u32::from(why != Stop::Outage);
    live.is_cancelled = why == Stop::Cancel;
    close_attempt(state, job);
    state.steps.push_back(Step::Ended(job));
}

/// Starts a job that waits in a site's queue, if stopping some of `victims` makes room.
pub(crate) fn displace(state: &mut State, site: SiteId, job: JobId, victims: &[JobId]) -> bool {
    settle_to_read(state, site);
    let mut decisions = Decisions::default();
    let has_started =
        state.sites.queue(site).start_by_evicting(job, victims, state.now, &mut decisions);
    if has_started {
        carry_out(state, site, &decisions);
        state.mark_changed(site);
    }
    has_started
}

/// Makes a site's pass before its load is read, unless that would change who starts there.
#[inline]
pub(crate) fn settle_to_read(state: &mut State, site: SiteId) {
    if state.sites.queue(site).is_settled_by_reading() {
        while settle(state, site) {}
    }
}

/// The share of a guest's work after which a dishonest site fails it, if it does.
#[inline]
fn draw_failure(state: &mut State, site: SiteId, job: JobId) -> Option<f64> {
    let rate = state.sites.failure_rate(site, state.now);
    if rate == 0.0 || state.world.job(job).home() == site {
        return None;
    }
    let mut rng = state.chance.of_failure(job, state.jobs[job].history().resubmissions);
    (rng.random::<f64>() < rate).then(|| rng.random())
}

#[inline]
pub(super) fn start(state: &mut State, site: SiteId, Waiting { job, cores, duration }: Waiting) {
    let mut work = state.world.job(job).work_at(site, state.world.runtime(job));
    let mut ending = Ending::Completed;
    if let Some(share) = draw_failure(state, site, job) {
        (work, ending) = (work.mul_f64(share), Ending::Failed);
    }
    let live = &mut state.jobs[job];
    assert!(live.stage == Stage::Queued && live.at == site, "a job started twice");
    live.cores = cores;
    let ticket = live.enter(Stage::Running);
    (live.ending, live.start, live.expected_end) = (ending, state.now, state.now + duration);
    state.ends.add(state.now + state.world.site(site).time_to_run(work, state.now), job, ticket);
    state.sites.count_start(site, cores);
    if state.world.has_terms() && state.pilots.seat(job).is_none() {
        lending::start(state, site, job, cores);
    }
    copying::revoke(state, job);
    gating::reach(state, job, None);
    state.progress += 1;
    state.steps.push_back(Step::Started { job, site });
    let now = state.now;
    state.tell(job, site, |world| format!("started after {}", now - world.job(job).submit()));
}

pub(crate) fn status(state: &mut State, site: SiteId) -> Status {
    settle_to_read(state, site);
    let guests = lending::load(state, site);
    Status { guests, ..state.sites.queue(site).status(state.world.site(site), state.now) }
}

#[inline]
pub(crate) fn advertised_status(state: &mut State, site: SiteId) -> Status {
    let status = status(state, site);
    if state.sites.overstates(site, state.now) { status.idle() } else { status }
}

pub(crate) fn queued_jobs(
    state: &mut State,
    site: SiteId,
) -> impl DoubleEndedIterator<Item = JobId> {
    settle_to_read(state, site);
    state.sites.queue(site).waiting_jobs()
}

/// Ends a running job's attempt, and frees its cores.
#[inline(always)]
pub(crate) fn stop(state: &mut State, id: JobId) -> Attempt {
    let live = &state.jobs[id];
    if state.pilots.seat(id).is_none() {
        state.sites.queue(live.at).finish(id, live.expected_end, state.now);
    }
    close_attempt(state, id)
}

/// Ends the attempt of a job whose cores are free again.
#[inline]
fn close_attempt(state: &mut State, id: JobId) -> Attempt {
    let live = &mut state.jobs[id];
    live.enter(Stage::Returning);
    live.end = state.now;
    let (site, cores, job) = (live.at, live.cores, state.world.job(id));
    let agreed = live.take_price().filter(|&(seller, _)| seller == site);
    let price = agreed.map_or(state.world.site(site).price, |(_, price)| price);
    let attempt = attempt(state, job);
    state.jobs[id].cost += price * attempt.core_seconds / 3600.0;
    state.tally.add_attempt(job, &attempt, cores);
    let seat = state.pilots.seat(id);
    let held = match seat {
        Some(seat) => piloting::alight(state, site, id, seat),
        None => state.sites.queue(site).take_allocation(id),
    };
    if let Some(held) = held {
        state.tally.add_allocation(id, &attempt, held);
    }
    state.sites.count_end(cores);
    if state.world.has_terms() && seat.is_none() {
        lending::stop(state, site, id);
    }
    state.progress += 1;
    state.mark_changed(site);
    state.tell(id, site, |_| {
        let ending = match attempt.ending {
            Ending::Killed => "killed by a crash",
            Ending::Failed => "failed by the site",
            Ending::Evicted => "evicted for another job",
            _ => "completed",
        };
        format!("{ending} after {}", attempt.end - attempt.start)
    });
    attempt
}

/// The attempt that has just ended.
#[inline]
pub(crate) fn attempt(state: &State, job: Job<'_>) -> Attempt {
    let live = &state.jobs[job.id()];
    let is_last = match live.ending {
        Ending::Failed | Ending::Killed => {
            live.history().resubmissions >= state.world.resubmit_limit()
        }
        Ending::Evicted => live.is_cancelled,
        Ending::Completed | Ending::Rejected => true,
    };
    Attempt {
        site: live.at,
        ending: live.ending,
        start: live.start,
        end: live.end,
        core_seconds: live.cores.core_seconds(live.end - live.start),
        is_last,
    }
}

/// Takes a site down, and kills the jobs that run there.
pub(crate) fn crash(state: &mut State, site: SiteId) {
    state.sites.crash(site);
    let (stand_ins, mut running): (Vec<_>, Vec<_>) = {
        let all = state.sites.queue(site).running_jobs();
        all.into_iter().partition(|&job| standing_in::is_at(state, site, job))
    };
    running.extend(stand_ins.iter().flat_map(|&id| piloting::passengers(state, site, id)));
    let noticed = state.now + state.world.network().detection;
    for job in running {
        state.jobs[job].ending = Ending::Killed;
        let attempt = stop(state, job);
        let slot = state.jobs.keep_killed(attempt);
        state.sites.defer(site, EventKind::Killed { job, slot });
        state.agenda.add(noticed, state.world.job(job).home(), EventKind::Outcome { job });
    }
    for id in stand_ins {
        standing_in::interrupt(state, site, id, Stop::Outage);
    }
}
