//! One job in several queues.
//!
//! The job stays at home, and its copies queue elsewhere. A copy that gets cores holds them, and its
//! host asks the home. The home grants the first that asks, and revokes the others. Only the job itself
//! can run, and a grant hands it over, so it never runs twice.
//!
//! All messages but the host's request wait for a broken link, and keep their order. A host that hears
//! of a broken link takes that home's copies out of its queue until the link is back.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::admission::{Admission, Entrant};
use crate::agenda::Event;
use crate::federation::Federation;
use crate::jobs::{Hold, Stage, story};
use crate::model::{JobId, SiteId, Span};

/// A copy as its host knows it. The job may have started elsewhere, or ended, long ago.
#[derive(Debug, Clone, Copy)]
struct Sibling {
    /// That of its [`Round`].
    ticket: u32,
    phase: Phase,
    /// How long its input took, once that has arrived.
    transfer: Option<Span>,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    /// In its host's queue, or on the way into it.
    Waiting,
    /// It has cores, and its host has asked the job's home for leave to start.
    Holding(Hold),
    /// Out of the queue, since its home cannot be reached.
    Asleep,
}

/// A job's copies as its home knows them. It lasts until the job's next move.
#[derive(Debug)]
struct Round {
    ticket: u32,
    /// In order of id.
    hosts: Vec<SiteId>,
}

/// A message between a job's home and the host of a copy.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Note {
    pub(crate) says: Says,
    pub(crate) job: JobId,
    pub(crate) from: SiteId,
    ticket: u32,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Says {
    Queue,
    Refused,
    Ready,
    Granted,
    Revoked,
}

#[derive(Debug, Default)]
pub(crate) struct Copies {
    rounds: FxHashMap<JobId, Round>,
    /// By host, as far as the last site that ever had one.
    hosted: Vec<BTreeMap<JobId, Sibling>>,
    notes: Slab<Note>,
    were_sent: bool,
}

/// The home's side.
impl Copies {
    /// Whether there has ever been a copy.
    pub(crate) fn were_sent(&self) -> bool {
        self.were_sent
    }

    pub(crate) fn has_round(&self, job: JobId) -> bool {
        self.rounds.contains_key(&job)
    }

    pub(crate) fn take_note(&mut self, slot: u32) -> Note {
        self.notes.remove(slot as usize)
    }

    /// Answers a note, or passes it on, from the site `from`.
    pub(crate) fn answer(&mut self, fed: &mut Federation, from: SiteId, note: Note, says: Says) {
        self.send(fed, note.from, Note { says, from, ..note });
    }

    fn send(&mut self, fed: &mut Federation, to: SiteId, note: Note) {
        let event = Event::Copy { slot: self.notes.insert(note) as u32 };
        let subject = (note.job, format_args!("copy ({:?})", note.says));
        fed.links.send_reliably(subject, [note.from, to], event, &mut fed.agenda);
    }

    /// Sends a copy of a job that is at home to each of `sites` that could run it and has none. Gives
    /// whether the job is [stranded](Self::is_stranded).
    pub(crate) fn replicate(
        &mut self,
        fed: &mut Federation,
        job: JobId,
        sites: impl Iterator<Item = SiteId>,
    ) -> bool {
        self.were_sent = true;
        let (home, ticket) = (fed.jobs[job].site(), fed.jobs[job].ticket());
        let mut round = self.rounds.remove(&job).unwrap_or(Round { ticket, hosts: Vec::new() });
        let had = round.hosts.len();
        for host in sites.filter(|&host| host != home) {
            let is_site = host.index() < fed.world.sites().len();
            assert!(is_site, "copied a job to {host:?}, which is no site");
            if let Err(index) = round.hosts.binary_search(&host)
                && fed.world.allows(fed.world.job(job), host, fed.now())
                && !fed.links.are_strangers(home, host)
            {
                round.hosts.insert(index, host);
                self.send(
                    fed,
                    host,
                    Note { says: Says::Queue, job, ticket: round.ticket, from: home },
                );
            }
        }
        if round.hosts.len() > had {
            fed.tell(job, home, |world| {
                let names = round.hosts.iter().map(|&host| world.site(host).name.clone());
                format!("has copies at {}", story::list(names))
            });
        }
        self.rounds.insert(job, round);
        self.is_stranded(fed, job)
    }

    /// Whether a job has no copies and does not fit at home. Then its round is over, and it must be
    /// placed as if its offers had been refused.
    fn is_stranded(&mut self, fed: &Federation, job: JobId) -> bool {
        self.rounds[&job].hosts.is_empty()
            && fed.jobs[job].stage() == Stage::Held
            && self.rounds.remove(&job).is_some()
    }

    /// The job makes a move, so its home revokes its copies.
    #[inline]
    pub(crate) fn revoke(&mut self, fed: &mut Federation, job: JobId) {
        if self.were_sent
            && let Some(Round { ticket, hosts }) = self.rounds.remove(&job)
        {
            let from = fed.world.job(job).home();
            for host in hosts {
                self.send(fed, host, Note { says: Says::Revoked, job, ticket, from });
            }
        }
    }

    /// The home hears that a site has no copy. Gives whether the job is [stranded](Self::is_stranded).
    pub(crate) fn strike_off(&mut self, fed: &mut Federation, note: Note) -> bool {
        let (job, host) = (note.job, note.from);
        let Some(round) = self.round_of(note) else { return false };
        round.hosts.retain(|&other| other != host);
        if fed.jobs[job].stage() == Stage::Held {
            fed.jobs[job].add_refusal(host);
        }
        fed.tell(job, fed.jobs[job].site(), |world| {
            format!("{} keeps no copy", world.site(host).name)
        });
        self.is_stranded(fed, job)
    }

    /// The home hears that a copy has cores. Gives whether to grant its start, and if so spares it the
    /// revocation. One that comes too late has been sent that already.
    pub(crate) fn choose(&mut self, fed: &Federation, home: SiteId, note: Note) -> bool {
        // Over a link that is known to be broken, the host has given the cores up.
        let round = self.round_of(note).filter(|_| fed.links.seems_up(home, note.from));
        round.is_some_and(|round| {
            round.hosts.binary_search(&note.from).map(|index| round.hosts.remove(index)).is_ok()
        })
    }

    /// The round that a note is about, unless that is over.
    fn round_of(&mut self, note: Note) -> Option<&mut Round> {
        self.rounds.get_mut(&note.job).filter(|round| round.ticket == note.ticket)
    }

    /// A site leaves the federation at a date that all know, so hosts forget the copies between it and
    /// the others. Gives the refusals that their homes are to take as heard.
    pub(crate) fn dismiss(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        site: SiteId,
    ) -> Vec<Note> {
        let is_parted =
            |fed: &Federation, host, job| host == site || fed.world.job(job).home() == site;
        for host in (0..self.hosted.len()).map(SiteId::new) {
            for job in self.jobs_at(host, |job| is_parted(fed, host, job)) {
                self.discard(fed, admission, host, job);
            }
        }
        let notes = self.rounds.iter().flat_map(|(&job, Round { ticket, hosts })| {
            hosts.iter().map(move |&from| Note { says: Says::Refused, job, ticket: *ticket, from })
        });
        let mut notes: Vec<Note> =
            notes.filter(|note| is_parted(fed, note.from, note.job)).collect();
        notes.sort_unstable_by_key(|note| (note.job, note.from));
        notes
    }
}

/// The host's side.
impl Copies {
    #[inline]
    fn get(&self, host: SiteId, job: JobId) -> Option<&Sibling> {
        self.hosted.get(host.index())?.get(&job)
    }

    #[inline]
    fn get_mut(&mut self, host: SiteId, job: JobId) -> Option<&mut Sibling> {
        self.hosted.get_mut(host.index())?.get_mut(&job)
    }

    fn jobs_at(&self, host: SiteId, is_wanted: impl Fn(JobId) -> bool) -> Vec<JobId> {
        let jobs = self.hosted.get(host.index()).into_iter().flat_map(BTreeMap::keys);
        jobs.copied().filter(|&job| is_wanted(job)).collect()
    }

    #[inline]
    pub(crate) fn is_at(&self, host: SiteId, job: JobId) -> bool {
        self.get(host, job).is_some()
    }

    pub(crate) fn hold_of(&self, host: SiteId, job: JobId) -> Option<Hold> {
        if let Phase::Holding(hold) = self.get(host, job)?.phase { Some(hold) } else { None }
    }

    pub(crate) fn accept(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        note: Note,
    ) {
        if self.hosted.len() <= host.index() {
            self.hosted.resize_with(host.index() + 1, BTreeMap::new);
        }
        let copy = Sibling { ticket: note.ticket, phase: Phase::Asleep, transfer: None };
        self.hosted[host.index()].insert(note.job, copy);
        if fed.links.seems_up(host, note.from) {
            self.enqueue(fed, admission, host, note.job);
        }
    }

    /// Queues a copy, if there is one, that is new, was asleep or has lost its cores.
    pub(crate) fn enqueue(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        job: JobId,
    ) {
        if let Some(copy) = self.get_mut(host, job) {
            copy.phase = Phase::Waiting;
            admission.arrive(fed, host, job, Entrant::Copy { has_input: copy.transfer.is_some() });
        }
    }

    pub(crate) fn receive_input(&mut self, host: SiteId, job: JobId, taken: Span) {
        self.get_mut(host, job).into_iter().for_each(|copy| copy.transfer = Some(taken));
    }

    /// The queue has given cores to a copy. If the request is lost, the host will hear of a broken link.
    pub(crate) fn start(&mut self, fed: &mut Federation, host: SiteId, job: JobId, hold: Hold) {
        let Some(copy) = self.get_mut(host, job) else { return };
        copy.phase = Phase::Holding(hold);
        let note = Note { says: Says::Ready, job, ticket: copy.ticket, from: host };
        let home = fed.world.job(job).home();
        if let Some(arrival) = fed.links.send_about((job, "copy (Ready)"), [host, home], fed.now())
        {
            fed.agenda.add_soon(
                arrival,
                home,
                Event::Copy { slot: self.notes.insert(note) as u32 },
            );
        }
        fed.tell(job, host, |_| "its copy has cores, and asks for leave to start".into());
    }

    /// The job comes with its grant, and gets its copy's input. Gives the copy's cores to start on, unless
    /// it has lost them meanwhile, or their nodes have been closed.
    pub(crate) fn take_over(
        &mut self,
        fed: &mut Federation,
        host: SiteId,
        job: JobId,
    ) -> Option<Hold> {
        fed.jobs.hand_over(job, host);
        if let Some(taken) = self.get(host, job)?.transfer {
            fed.jobs[job].add_transfer(Some(host), taken);
        }
        let (queue, now) = (fed.sites.queue(host), fed.agenda.now());
        let hold =
            self.hold_of(host, job).filter(|hold| !queue.has_closed(job, hold.start, now))?;
        self.hosted[host.index()].remove(&job);
        Some(hold)
    }

    /// Takes a copy out of the queue, and frees any cores that it holds.
    fn put_to_sleep(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        job: JobId,
    ) {
        match self.get_mut(host, job).map(|copy| std::mem::replace(&mut copy.phase, Phase::Asleep))
        {
            Some(Phase::Waiting) => admission.leave(fed, host, job),
            Some(Phase::Holding(hold)) => admission.release(fed, host, job, hold),
            Some(Phase::Asleep) | None => {}
        }
    }

    #[inline]
    pub(crate) fn discard(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        host: SiteId,
        job: JobId,
    ) {
        if self.is_at(host, job) {
            self.put_to_sleep(fed, admission, host, job);
            self.hosted[host.index()].remove(&job);
        }
    }

    /// A host hears that its link to a home has broken or is back.
    pub(crate) fn follow_link(
        &mut self,
        fed: &mut Federation,
        admission: &mut Admission,
        [host, home]: [SiteId; 2],
        is_up: bool,
    ) {
        for job in self.jobs_at(host, |job| fed.world.job(job).home() == home) {
            if !is_up {
                self.put_to_sleep(fed, admission, host, job);
            } else if matches!(self.get(host, job), Some(Sibling { phase: Phase::Asleep, .. })) {
                self.enqueue(fed, admission, host, job);
            }
        }
    }
}
