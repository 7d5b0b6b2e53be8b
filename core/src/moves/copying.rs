//! One job in several queues.
//!
//! The job stays at home, and its copies queue elsewhere. A copy that gets cores holds them, and its
//! host asks the home. The home grants the first that asks, and revokes the others. Only the job itself
//! can run, and a grant hands it over, so it never runs twice.
//!
//! All messages but the host's request wait for a broken link, and keep their order. A host that hears
//! of a broken link takes that home's copies out of its queue until the link is back.

use super::{lending, placing, queueing, running, standing_in};
use crate::model::{JobId, Role, SiteId};
use crate::queue::Waiting;
use crate::state::agenda::EventKind;
use crate::state::copies::{Hold, Note, Round, Says, Sibling, Standing};
use crate::state::jobs::Stage;
use crate::state::{Reply, State, Verdict, story};

fn send(state: &mut State, to: SiteId, note: Note) {
    let slot = state.copies.notes.insert(note) as u32;
    state.send_reliably(note.from, to, EventKind::Copy { slot });
    state.trace.describe(Some(note.job), format_args!("copy ({:?})", note.says));
}

/// Queues a job that is in its home's hands there, if it fits, and sends a copy to each of `sites`
/// that could run it and has none.
pub(crate) fn replicate(state: &mut State, job: JobId, sites: impl Iterator<Item = SiteId>) {
    state.has_stand_ins = true;
    let home = state.jobs[job].at;
    let mut round = state.copies.rounds.remove(&job).unwrap_or_else(|| {
        if !state.world.job(job).fits(state.world.site(home)) {
            state.jobs[job].enter(Stage::Held);
        } else if state.jobs[job].stage != Stage::Queued {
            queueing::enqueue(state, job);
        }
        Round { ticket: state.jobs[job].ticket, hosts: Vec::new() }
    });
    let had = round.hosts.len();
    for host in sites.filter(|&host| host != home) {
        let is_site = host.index() < state.world.sites().len();
        assert!(is_site, "copied a job to {host:?}, which is no site");
        if let Err(index) = round.hosts.binary_search(&host)
            && state.world.allows(state.world.job(job), host, state.now)
            && !state.links.are_strangers(home, host)
        {
            round.hosts.insert(index, host);
            send(state, host, Note { says: Says::Queue, job, ticket: round.ticket, from: home });
        }
    }
    if round.hosts.len() > had {
        state.tell(job, home, |world| {
            let names = round.hosts.iter().map(|&host| world.site(host).name.clone());
            format!("has copies at {}", story::list(names))
        });
    }
    state.copies.rounds.insert(job, round);
    give_up_if_alone(state, job);
}

/// A job that has no copies and does not fit at home is treated as if its offers had been refused.
fn give_up_if_alone(state: &mut State, job: JobId) {
    if state.copies.rounds[&job].hosts.is_empty() && state.jobs[job].stage == Stage::Held {
        state.copies.rounds.remove(&job);
        placing::keep(state, job);
    }
}

/// The job makes a move, so its home revokes its copies.
#[inline]
pub(crate) fn revoke(state: &mut State, job: JobId) {
    if state.has_stand_ins {
        end_round(state, job);
    }
}

fn end_round(state: &mut State, job: JobId) {
    let Some(Round { ticket, hosts }) = state.copies.rounds.remove(&job) else { return };
    let from = state.world.job(job).home();
    for host in hosts {
        send(state, host, Note { says: Says::Revoked, job, ticket, from });
    }
}

/// Whether a site has the job itself, or something else under its id, so that it cannot take a copy.
pub(crate) fn is_taken(state: &State, host: SiteId, job: JobId) -> bool {
    standing_in::is_at(state, host, job) || state.jobs.get(job).is_some_and(|live| live.at == host)
}

pub(crate) fn accept(state: &mut State, host: SiteId, Note { job, ticket, from, .. }: Note) {
    state.copies.insert(host, job, Sibling { ticket, standing: Standing::Asleep, transfer: None });
    if state.links.seems_up(host, from) {
        wake(state, host, job);
    }
}

pub(crate) fn refuse(state: &mut State, host: SiteId, note: Note) {
    send(state, note.from, Note { says: Says::Refused, from: host, ..note });
}

/// The home hears that a site has no copy.
pub(crate) fn strike_off(state: &mut State, Note { job, ticket, from: host, .. }: Note) {
    let Some(round) = state.copies.round(job, ticket) else { return };
    round.hosts.retain(|&other| other != host);
    let live = &mut state.jobs[job];
    if live.stage == Stage::Held {
        live.history_mut().refused_by.push(host);
        live.search.was_hindered = true;
    }
    let home = live.at;
    state.tell(job, home, |world| format!("{} keeps no copy", world.site(host).name));
    give_up_if_alone(state, job);
}

fn wake(state: &mut State, host: SiteId, job: JobId) {
    if let Some(copy) = state.copies.get_mut(host, job) {
        copy.standing = Standing::Waiting;
        lending::arrive(state, host, job);
    }
}

/// Takes a copy out of the queue, and frees any cores that it holds.
fn put_to_sleep(state: &mut State, host: SiteId, job: JobId) {
    let Some(copy) = state.copies.get_mut(host, job) else { return };
    match std::mem::replace(&mut copy.standing, Standing::Asleep) {
        Standing::Waiting => lending::leave(state, host, job),
        Standing::Holding(hold) => standing_in::release(state, host, job, hold),
        Standing::Asleep => {}
    }
}

pub(crate) fn discard(state: &mut State, host: SiteId, job: JobId) {
    put_to_sleep(state, host, job);
    state.copies.remove(host, job);
}

/// The queue has given cores to a copy. If the request is lost, the host will hear of a broken link.
pub(crate) fn hold(state: &mut State, host: SiteId, job: JobId, hold: Hold) {
    let Some(copy) = state.copies.get_mut(host, job) else { return };
    copy.standing = Standing::Holding(hold);
    let note = Note { says: Says::Ready, job, ticket: copy.ticket, from: host };
    let home = state.world.job(job).home();
    if let Some(arrival) = state.transmit(Role::Scheduler, host, home) {
        let slot = state.copies.notes.insert(note) as u32;
        state.agenda.add_soon(arrival, home, EventKind::Copy { slot });
    }
    state.trace.describe(Some(job), "copy (Ready)");
    state.tell(job, host, |_| "its copy has cores, and asks for leave to start".into());
}

/// A copy's cores have been taken away, so it queues again.
pub(crate) fn requeue(state: &mut State, host: SiteId, job: JobId) {
    wake(state, host, job);
}

/// The home hears that a copy has cores. One that comes too late has been sent its revocation already.
pub(crate) fn grant(state: &mut State, home: SiteId, Note { job, ticket, from: host, .. }: Note) {
    // Over a link that is known to be broken, the host has given the cores up.
    let is_up = state.links.seems_up(home, host);
    let Some(round) = state.copies.round(job, ticket).filter(|_| is_up) else { return };
    let Ok(index) = round.hosts.binary_search(&host) else { return };
    round.hosts.remove(index);
    queueing::withdraw(state, job);
    state.jobs[job].enter(Stage::Offered);
    state.tell(job, home, |world| format!("its start is granted to {}", world.site(host).name));
    send(state, host, Note { says: Says::Granted, job, ticket, from: home });
    let slot = state.replies.insert(Reply { site: host, verdict: Verdict::Accepted, status: None });
    state.agenda.add(state.now, home, EventKind::Reply { job, slot: slot as u32 });
}

/// The job comes with its grant. If its copy has lost its cores meanwhile, or their nodes have been
/// closed, it queues for others.
pub(crate) fn take_over(state: &mut State, host: SiteId, Note { job, from: home, .. }: Note) {
    state.sites.count_departure(home);
    state.sites.count_arrival(host);
    let (live, copy) = (&mut state.jobs[job], state.copies.get(host, job).copied());
    live.at = host;
    if let Some(taken) = copy.and_then(|copy| copy.transfer) {
        live.receive_input(host, taken);
    }
    match copy.map(|copy| copy.standing) {
        Some(Standing::Holding(Hold { cores, start, expected_end }))
            if !state.sites.queue(host).has_closed(job, start, state.now) =>
        {
            live.enter(Stage::Queued);
            state.copies.remove(host, job);
            running::start(state, host, Waiting { job, cores, duration: expected_end - state.now });
            // The queue knows the job by the end that it expected of the copy.
            state.jobs[job].expected_end = expected_end;
            state.mark_changed(host);
        }
        _ => placing::keep(state, job),
    }
}

/// A host hears that its link to `home` has broken or is back.
pub(crate) fn follow_link(state: &mut State, host: SiteId, home: SiteId, is_up: bool) {
    let jobs = state.copies.at(host).filter(|&job| state.world.job(job).home() == home);
    for job in jobs.collect::<Vec<_>>() {
        let standing = state.copies.get(host, job).map(|copy| copy.standing);
        match standing {
            Some(Standing::Asleep) if is_up => wake(state, host, job),
            _ if is_up => {}
            _ => put_to_sleep(state, host, job),
        }
    }
}

/// A site leaves the federation at a date that all know, so both ends forget the copies between them.
pub(crate) fn dismiss(state: &mut State, site: SiteId) {
    let is_parted = |state: &State, host, job| host == site || state.world.job(job).home() == site;
    for host in (0..state.world.sites().len()).map(SiteId::new) {
        let jobs = state.copies.at(host).filter(|&job| is_parted(state, host, job));
        jobs.collect::<Vec<_>>().into_iter().for_each(|job| discard(state, host, job));
    }
    let rounds = state.copies.rounds.iter();
    let notes = rounds.flat_map(|(&job, Round { ticket, hosts })| {
        hosts.iter().map(move |&from| Note { says: Says::Refused, job, ticket: *ticket, from })
    });
    let mut notes: Vec<Note> = notes.filter(|note| is_parted(state, note.from, note.job)).collect();
    notes.sort_unstable_by_key(|note| (note.job, note.from));
    notes.into_iter().for_each(|note| strike_off(state, note));
}
