//! A job's way into a site's queue under the terms of sharing.
//!
//! A guest first waits for its input, then in a lobby for room under the cap, and only then in the
//! queue. To policies it is queued all along. The queue itself knows nothing of the terms.

use super::{copying, piloting, standing_in};
use crate::model::{Bytes, Cores, Ending, Job, JobId, SiteId, Span};
use crate::queue::GuestLoad;
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::guests::{Berth, Visit};
use crate::state::jobs::Stage;
use crate::state::pilots::Seat;
use crate::state::transfers::Lane;

/// Why a guest is sent home when its host and its home are no longer both members.
pub(crate) const PARTED: &str = "one of the two sites has left";

/// A job, or a stand-in for it, comes to wait at a site that it may run at.
#[inline]
pub(crate) fn arrive(state: &mut State, site: SiteId, job: JobId) {
    if state.world.has_terms() {
        arrive_on_terms(state, site, job)
    } else {
        push(state, site, job)
    }
    state.mark_changed(site);
}

#[inline(always)]
fn push(state: &mut State, site: SiteId, id: JobId) {
    let job = state.world.job(id);
    let duration = duration(state, site, job);
    let eligible = state.jobs.get(id).map_or(job.submit(), |live| live.eligible(job));
    state.sites.queue(site).push(job, duration, eligible, state.now);
    tell(state, site, id, || "queued".into());
}

/// How long a job is expected to run. A pilot may begin such a job just before it retires.
#[inline(always)]
fn duration(state: &State, site: SiteId, job: Job<'_>) -> Span {
    let lease =
        piloting::find(state, site, job.id()).map_or(Span::ZERO, |pilot| pilot.lease.retire);
    lease + state.world.site(site).time_to_run(job.work_at(site, job.estimate()), state.now)
}

/// Adds to the story of a job, unless it is only a stand-in that waits at the site.
#[inline]
fn tell(state: &mut State, site: SiteId, job: JobId, text: impl FnOnce() -> String) {
    if state.story.follows(job) && !standing_in::is_at(state, site, job) {
        state.tell(job, site, |_| text());
    }
}

fn arrive_on_terms(state: &mut State, site: SiteId, id: JobId) {
    let (job, host, now) = (state.world.job(id), state.world.site(site), state.now);
    if job.home() == site {
        let due = host.sharing.reclaim_after.map(|after| state.jobs[id].ready(job) + after);
        due.filter(|&due| due > now).inspect(|&due| state.agenda.add(due, site, EventKind::Pass));
        return push(state, site, id);
    }
    let duration = duration(state, site, job);
    state.guests.insert(
        site,
        id,
        Visit { berth: Berth::Staging, cores: job.most_cores(host), duration },
    );
    if piloting::find(state, site, id).is_some() || !fetch_input(state, site, id) {
        enter_lobby(state, site, id);
    }
}

/// A job comes to run in a pilot, which has its cores and its room under the cap already.
pub(crate) fn arrive_at_pilot(state: &mut State, site: SiteId, job: JobId, seat: Seat) {
    if !fetch_input(state, site, job) {
        piloting::board(state, site, job, seat);
    }
}

/// Begins the transfer of a guest's input, if one is needed. Gives whether it did.
fn fetch_input(state: &mut State, site: SiteId, id: JobId) -> bool {
    let job = state.world.job(id);
    let (lane, data) = (lane(job, site), job.request().data);
    let is_missing = data > Bytes(0)
        && state
            .jobs
            .get(id)
            .is_none_or(|live| live.history().input_at.unwrap_or(job.home()) != site)
        && state.copies.get(site, id).is_none_or(|copy| copy.transfer.is_none());
    let Some(bandwidth) = job.bandwidth_to(site).filter(|_| is_missing) else { return false };
    state.transfers.open(lane, bandwidth, state.links.is_broken(lane.from, site));
    state.transfers.begin(lane, id, data, state.now, &mut state.agenda);
    tell(state, site, id, || format!("waits for its input of {data}"));
    true
}

/// Stops the transfer of a guest's input.
pub(crate) fn cancel_input(state: &mut State, site: SiteId, id: JobId) {
    let lane = lane(state.world.job(id), site);
    let taken = state.transfers.cancel(lane, id, state.now, &mut state.agenda);
    if state.copies.get(site, id).is_none() {
        state.jobs[id].history_mut().transfer_wait += taken;
    }
}

fn lane(job: Job<'_>, host: SiteId) -> Lane {
    Lane { to: host, from: job.home() }
}

/// Lets in the guests whose input has arrived.
pub(crate) fn receive_inputs(state: &mut State, lane: Lane, ticket: u32) {
    for (id, taken) in state.transfers.finish(lane, ticket, state.now, &mut state.agenda) {
        if let Some(copy) = state.copies.get_mut(lane.to, id) {
            copy.transfer = Some(taken);
        } else {
            state.jobs[id].receive_input(lane.to, taken);
        }
        state.tally.add_transfer(state.world.job(id), taken);
        state.progress += 1;
        tell(state, lane.to, id, || format!("its input arrived after {taken}"));
        match state.pilots.seat(id).filter(|_| state.jobs[id].at == lane.to) {
            Some(seat) => piloting::board(state, lane.to, id, seat),
            None => enter_lobby(state, lane.to, id),
        }
        state.mark_changed(lane.to);
    }
}

/// Links have broken or healed.
pub(crate) fn follow_links(state: &mut State) {
    let is_broken = |lane: Lane| state.links.is_broken(lane.from, lane.to);
    state.transfers.follow(is_broken, state.now, &mut state.agenda);
}

fn enter_lobby(state: &mut State, site: SiteId, job: JobId) {
    state.guests.advance(site, job, Berth::Lobby);
    admit(state, site);
    if state.guests.berth(site, job) == Some(Berth::Lobby) {
        tell(state, site, job, || "waits for room under the cap on guests".into());
    }
}

fn admit(state: &mut State, site: SiteId) {
    let cap = state.world.site(site).cap();
    while let Some(job) = state.guests.admit_next(site, cap) {
        push(state, site, job);
        state.mark_changed(site);
    }
}

/// A job no longer waits at a site, for the queue or for a pilot.
#[inline]
pub(crate) fn give_up_place(state: &mut State, site: SiteId, job: JobId) {
    match state.pilots.seat(job) {
        Some(seat) => piloting::cancel(state, site, job, seat),
        None => leave(state, site, job),
    }
}

/// A job, or a stand-in for it, no longer waits for a site's queue.
#[inline]
pub(crate) fn leave(state: &mut State, site: SiteId, id: JobId) {
    let visit = state.world.has_terms().then(|| state.guests.remove(site, id)).flatten();
    match visit.map_or(Berth::Queued, |visit| visit.berth) {
        Berth::Staging => cancel_input(state, site, id),
        Berth::Lobby => {}
        Berth::Queued | Berth::Running => state.sites.queue(site).withdraw(id),
    }
    if visit.is_some() {
        admit(state, site);
    }
    state.mark_changed(site);
}

/// A job starts on that many cores, in a world that has terms.
pub(crate) fn start(state: &mut State, site: SiteId, job: JobId, cores: Cores) {
    let Some(visit) = state.guests.remove(site, job) else { return };
    assert!(state.world.job(job).is_movable(), "a pinned job left home");
    state.guests.insert(site, job, Visit { berth: Berth::Running, cores, ..visit });
    let held = state.guests.at(site).map_or(0, |guests| guests.cores(Berth::Running));
    assert!(held <= state.world.site(site).lendable_cores().0.into(), "guests passed the cap");
    admit(state, site);
}

/// A job has stopped running, in a world that has terms.
pub(crate) fn stop(state: &mut State, site: SiteId, job: JobId) {
    if state.guests.remove(site, job).is_some() {
        admit(state, site);
    }
}

/// A site leaves the federation. Its guests that wait go home, and so do its own jobs that wait
/// elsewhere. Those that run are left to end.
pub(crate) fn dismiss(state: &mut State, site: SiteId) {
    let waiting = state.jobs.iter().filter(|(_, live)| live.stage == Stage::Queued);
    let places = waiting.map(|(job, live)| (job, live.at, state.world.job(job).home()));
    let leaving: Vec<_> = places.filter(|&(_, at, home)| (at == site) != (home == site)).collect();
    for (job, at, _) in leaving {
        give_up_place(state, at, job);
        send_home(state, job, PARTED);
    }
    copying::dismiss(state, site);
    let pilots = state.pilots.iter().map(|(&key, _)| key);
    let parted = pilots.filter(|&(host, home, _)| host == site || home == site).collect();
    piloting::withdraw_all(state, parted);
}

/// Returns a guest that is in no queue. Its home hears of an eviction that cost nothing.
pub(crate) fn send_home(state: &mut State, job: JobId, reason: &str) {
    let live = &mut state.jobs[job];
    live.enter(Stage::Returning);
    (live.ending, live.start, live.end) = (Ending::Evicted, state.now, state.now);
    live.is_cancelled = false;
    let (site, home) = (live.at, state.world.job(job).home());
    state.sites.count_departure(site);
    state.tell(job, site, |_| format!("sent home, since {reason}"));
    state.send_reliably(site, home, EventKind::Outcome { job });
}

/// What a site's status says of its guests.
#[inline]
pub(crate) fn load(state: &State, site: SiteId) -> GuestLoad {
    state.guests.at(site).map_or(GuestLoad::NONE, |guests| {
        let (cap, crowd) = (state.world.site(site).cap(), state.transfers.crowd(site));
        let cores = (guests.admitted_cores(), guests.coming_cores());
        GuestLoad::new(site, cap, cores, guests.mean_stay(), crowd)
    })
}
