//! A job's way into a site's queue under the terms of sharing.
//!
//! A guest first waits for its input, then in a lobby for room under the cap, and only then in the
//! queue. To policies it is queued all along. The queue itself knows nothing of the terms.

use crate::model::{Bytes, Cores, Ending, Job, JobId, SiteId};
use crate::site::GuestLoad;
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::guests::{Berth, Visit};
use crate::state::jobs::Stage;
use crate::state::transfers::Lane;

/// A job comes to wait at a site that it may run at.
#[inline]
pub(crate) fn arrive(state: &mut State, site: SiteId, job: JobId) {
    if state.world.has_terms() {
        arrive_on_terms(state, site, job)
    } else {
        push(state, site, job)
    }
    state.mark_changed(site);
}

#[inline]
fn push(state: &mut State, site: SiteId, id: JobId) {
    let job = state.world.job(id);
    let duration = state.world.site(site).time_to_run(job.work_at(site, job.estimate()), state.now);
    state.sites.queue(site).push(job, duration, state.jobs[id].eligible, state.now);
    state.tell(id, site, |_| "queued".into());
}

fn arrive_on_terms(state: &mut State, site: SiteId, id: JobId) {
    let (job, host, now) = (state.world.job(id), state.world.site(site), state.now);
    if job.home() == site {
        let due = host.sharing.reclaim_after.map(|after| state.jobs[id].ready() + after);
        due.filter(|&due| due > now).inspect(|&due| state.agenda.add(due, site, EventKind::Pass));
        return push(state, site, id);
    }
    let duration = host.time_to_run(job.work_at(site, job.estimate()), now);
    state.guests.insert(
        site,
        id,
        Visit { berth: Berth::Staging, cores: job.most_cores(host), duration },
    );
    let (lane, data) = (lane(job, site), job.request().data);
    let is_missing = data > Bytes(0) && state.jobs[id].input_at != site;
    match job.bandwidth_to(site).filter(|_| is_missing) {
        None => enter_lobby(state, site, id),
        Some(bandwidth) => {
            state.transfers.open(lane, bandwidth, state.links.is_broken(lane.from, site));
            state.transfers.begin(lane, id, data, now, &mut state.agenda);
            state.tell(id, site, |_| format!("waits for its input of {data}"));
        }
    }
}

fn lane(job: Job<'_>, host: SiteId) -> Lane {
    Lane { to: host, from: job.home() }
}

/// Lets in the guests whose input has arrived.
pub(crate) fn receive_inputs(state: &mut State, lane: Lane, ticket: u32) {
    for (id, taken) in state.transfers.finish(lane, ticket, state.now, &mut state.agenda) {
        let live = &mut state.jobs[id];
        live.input_at = lane.to;
        live.transfer_wait += taken;
        state.tally.add_transfer(state.world.job(id), taken);
        state.progress += 1;
        state.tell(id, lane.to, |_| format!("its input arrived after {taken}"));
        enter_lobby(state, lane.to, id);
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
        state.tell(job, site, |_| "waits for room under the cap on guests".into());
    }
}

fn admit(state: &mut State, site: SiteId) {
    let cap = state.world.site(site).cap();
    while let Some(job) = state.guests.admit_next(site, cap) {
        push(state, site, job);
        state.mark_changed(site);
    }
}

/// A job no longer waits at a site.
#[inline]
pub(crate) fn leave(state: &mut State, site: SiteId, id: JobId) {
    let visit = state.world.has_terms().then(|| state.guests.remove(site, id)).flatten();
    match visit.map_or(Berth::Queued, |visit| visit.berth) {
        Berth::Staging => {
            let lane = lane(state.world.job(id), site);
            let taken = state.transfers.cancel(lane, id, state.now, &mut state.agenda);
            state.jobs[id].transfer_wait += taken;
        }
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
        leave(state, at, job);
        send_home(state, job);
    }
}

/// Returns a guest that is in no queue. Its home hears of an eviction that cost nothing.
pub(crate) fn send_home(state: &mut State, job: JobId) {
    let live = &mut state.jobs[job];
    live.enter(Stage::Returning);
    (live.ending, live.start, live.end) = (Ending::Evicted, state.now, state.now);
    live.is_cancelled = false;
    let (site, home) = (live.at, state.world.job(job).home());
    state.sites.count_departure(site);
    state.tell(job, site, |_| "sent home, since one of the two sites has left".into());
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
