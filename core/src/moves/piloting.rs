//! Pilots queueing, starting and leaving, and jobs running inside them.

use super::{lending, running, standing_in};
use crate::model::{Allocation, Bytes, Cores, JobId, SiteId, Time};
use crate::queue::{Stop, Waiting};
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::copies::Hold;
use crate::state::jobs::{Live, Stage};
use crate::state::pilots::{Key, Lease, Pilot, Seat};

fn key(state: &State, host: SiteId, id: JobId) -> Key {
    (host, state.world.job(id).home(), id)
}

#[inline]
pub(crate) fn find(state: &State, host: SiteId, id: JobId) -> Option<&Pilot> {
    if state.pilots.is_empty() { None } else { state.pilots.get(key(state, host, id)) }
}

fn find_mut(state: &mut State, host: SiteId, id: JobId) -> Option<&mut Pilot> {
    let key = key(state, host, id);
    state.pilots.get_mut(key)
}

fn count_idle(state: &mut State, more: Cores, fewer: Cores) {
    state.pilots.count_idle(more, fewer, state.now.max(state.world.warm_up()));
}

fn add(state: &mut State, host: SiteId, id: JobId, lease: Lease) {
    let (jobs, room, leaves_at) = (Vec::new(), Cores(0), Time::NEVER);
    let pilot = Pilot { lease, hold: None, allocation: None, jobs, room, leaves_at };
    state.has_stand_ins = true;
    state.pilots.insert(key(state, host, id), pilot);
}

/// Queues a pilot that is modelled on a job of another site.
pub(crate) fn queue(state: &mut State, host: SiteId, model: JobId, lease: Lease) {
    add(state, host, model, lease);
    lending::arrive(state, host, model);
}

/// Removes a pilot, if it still queues.
pub(crate) fn withdraw(state: &mut State, host: SiteId, id: JobId) {
    if find(state, host, id).is_some_and(|pilot| pilot.hold.is_none()) {
        lending::leave(state, host, id);
        state.pilots.remove(key(state, host, id));
    }
}

/// Removes the pilots that still queue, of those given.
pub(crate) fn withdraw_all(state: &mut State, keys: Vec<Key>) {
    keys.into_iter().for_each(|(host, _, id)| withdraw(state, host, id));
}

/// The queue has given cores to a pilot.
pub(crate) fn start(state: &mut State, host: SiteId, id: JobId, hold: Hold) {
    let Some(lease) = find(state, host, id).map(|pilot| pilot.lease) else { return };
    occupy(state, host, id, hold);
    announce(state, host, id, state.now + lease.first_idle);
}

fn occupy(state: &mut State, host: SiteId, id: JobId, hold: Hold) {
    let allocation = state.sites.queue(host).allocation(id);
    if let Some(pilot) = find_mut(state, host, id) {
        (pilot.hold, pilot.allocation, pilot.room) = (Some(hold), allocation, hold.cores);
        count_idle(state, hold.cores, Cores(0));
    }
}

/// Makes a pilot of the cores on which a guest runs, so that they are kept when it ends.
pub(crate) fn wrap(state: &mut State, host: SiteId, job: JobId, lease: Lease) {
    let runs_here = |live: &&Live| is_running_at(live, host) && state.pilots.seat(job).is_none();
    let Some(live) = state.jobs.get(job).filter(runs_here) else { return };
    let hold = Hold { cores: live.cores, start: live.start, expected_end: live.expected_end };
    add(state, host, job, lease);
    occupy(state, host, job, hold);
    seat(state, host, job, Seat { pilot: job, cores: hold.cores });
    count_idle(state, Cores(0), hold.cores);
}

fn is_running_at(live: &Live, host: SiteId) -> bool {
    live.stage == Stage::Running && live.at == host
}

/// A pilot has more room. If it is empty, it leaves at `patience` or when it retires.
fn announce(state: &mut State, host: SiteId, id: JobId, patience: Time) {
    let now = state.now;
    let Some(pilot) = find_mut(state, host, id) else { return };
    if let Some(hold) = pilot.hold.filter(|_| pilot.jobs.is_empty()) {
        let leaves_at = patience.min(hold.start + pilot.lease.retire).max(now);
        pilot.leaves_at = leaves_at;
        state.agenda.add(leaves_at, host, EventKind::PilotIdle { pilot: id });
    }
    state.pilots.news.entry(host).or_default().push(id);
    state.mark_changed(host);
}

/// Promises room in a pilot to a job that is about to be accepted. Gives whether there was any.
pub(crate) fn assign(state: &mut State, host: SiteId, id: JobId, pilot: JobId) -> bool {
    let (job, model, site) = (state.world.job(id), state.world.job(pilot), state.world.site(host));
    let Some(found) = find(state, host, pilot) else { return false };
    let room = found.room_at(state.now);
    let is_divisible = model.is_divisible_at(site);
    let has_room = job.cores() <= room && (is_divisible || found.jobs.is_empty());
    let suits = has_room && job.fits_inside(model, site);
    if suits {
        let cores = if is_divisible { job.cores() } else { room };
        seat(state, host, id, Seat { pilot, cores });
    }
    suits
}

fn seat(state: &mut State, host: SiteId, job: JobId, seat: Seat) {
    if let Some(pilot) = find_mut(state, host, seat.pilot) {
        pilot.room -= seat.cores;
        pilot.jobs.push(job);
        state.pilots.seats.insert(job, seat);
    }
}

fn unseat(state: &mut State, host: SiteId, job: JobId, seat: Seat) {
    state.pilots.seats.remove(&job);
    let now = state.now;
    let Some(pilot) = find_mut(state, host, seat.pilot) else { return };
    pilot.room += seat.cores;
    pilot.jobs.retain(|&other| other != job);
    let patience = now + pilot.lease.next_idle;
    announce(state, host, seat.pilot, patience);
}

/// Starts a job that has a seat and its input.
pub(crate) fn board(state: &mut State, host: SiteId, id: JobId, seat: Seat) {
    let job = state.world.job(id);
    let cores = if job.request().exclusive { seat.cores } else { job.cores() };
    let duration = state.world.site(host).time_to_run(job.work_at(host, job.estimate()), state.now);
    count_idle(state, Cores(0), cores);
    running::start(state, host, Waiting { job: id, cores, duration });
    state.mark_changed(host);
}

/// A job that waits for its input gives up its seat.
pub(crate) fn cancel(state: &mut State, host: SiteId, job: JobId, seat: Seat) {
    lending::cancel_input(state, host, job);
    unseat(state, host, job, seat);
}

/// A job has stopped running in a pilot. Gives its part of what the pilot holds of a cluster.
pub(crate) fn alight(
    state: &mut State,
    host: SiteId,
    job: JobId,
    seat: Seat,
) -> Option<Allocation> {
    let cores = state.jobs[job].cores;
    let whole = find(state, host, seat.pilot).and_then(|pilot| pilot.allocation.clone());
    count_idle(state, cores, Cores(0));
    unseat(state, host, job, seat);
    whole.map(|whole| {
        let share = f64::from(seat.cores.0) / f64::from(whole.cores.0);
        let gpus = state.world.job(job).request().gpus.min(whole.gpus);
        Allocation { cores, gpus, memory: Bytes((whole.memory.0 as f64 * share) as u64), ..whole }
    })
}

/// The jobs that run in a pilot.
pub(crate) fn passengers(state: &State, host: SiteId, id: JobId) -> Vec<JobId> {
    let jobs = find(state, host, id).into_iter().flat_map(|pilot| pilot.jobs.iter().copied());
    jobs.filter(|&job| is_running_at(&state.jobs[job], host)).collect()
}

/// A pilot has lost its cores. Its jobs stop, and those that wait for their input go home.
pub(crate) fn evacuate(state: &mut State, host: SiteId, id: JobId, why: Stop) {
    for job in passengers(state, host, id) {
        running::halt(state, job, why);
    }
    for job in find(state, host, id).map(|pilot| pilot.jobs.clone()).unwrap_or_default() {
        lending::give_up_place(state, host, job);
        lending::send_home(state, job, "its pilot has gone");
    }
    remove(state, host, id);
}

fn remove(state: &mut State, host: SiteId, id: JobId) -> Option<Hold> {
    let hold = state.pilots.remove(key(state, host, id))?.hold?;
    count_idle(state, Cores(0), hold.cores);
    state.pilots.news.entry(host).or_default().push(id);
    Some(hold)
}

/// A running pilot leaves, if it is empty and was to leave by `time`.
pub(crate) fn leave_if_idle(state: &mut State, host: SiteId, id: JobId, time: Time) {
    let is_due = |pilot: &Pilot| pilot.hold.is_some() && pilot.leaves_at <= time;
    if find(state, host, id).is_some_and(|pilot| pilot.jobs.is_empty() && is_due(pilot))
        && let Some(hold) = remove(state, host, id)
    {
        standing_in::release(state, host, id, hold);
    }
}
