//! The copies of jobs that wait in several queues.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::model::{Cores, JobId, SiteId, Span, Time};

/// The cores that a site's queue has given to a stand-in.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hold {
    pub(crate) cores: Cores,
    pub(crate) start: Time,
    pub(crate) expected_end: Time,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Standing {
    /// In its host's queue, or on the way into it.
    Waiting,
    /// It has cores, and its host has asked the job's home for leave to start.
    Holding(Hold),
    /// Out of the queue, since its home cannot be reached.
    Asleep,
}

/// A copy as its host knows it. The job may have started elsewhere, or ended, long ago.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sibling {
    /// That of its [`Round`].
    pub(crate) ticket: u32,
    pub(crate) standing: Standing,
    /// How long its input took, once that has arrived.
    pub(crate) transfer: Option<Span>,
}

/// A job's copies as its home knows them. It lasts until the job's next move.
#[derive(Debug)]
pub(crate) struct Round {
    pub(crate) ticket: u32,
    /// In order of id.
    pub(crate) hosts: Vec<SiteId>,
}

/// A message between a job's home and the host of a copy.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Note {
    pub(crate) says: Says,
    pub(crate) job: JobId,
    pub(crate) ticket: u32,
    pub(crate) from: SiteId,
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
    pub(crate) rounds: FxHashMap<JobId, Round>,
    pub(crate) notes: Slab<Note>,
    /// By host, as far as the last site that ever had one.
    hosted: Vec<BTreeMap<JobId, Sibling>>,
}

impl Copies {
    #[inline]
    pub(crate) fn get(&self, host: SiteId, job: JobId) -> Option<&Sibling> {
        self.hosted.get(host.index())?.get(&job)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, host: SiteId, job: JobId) -> Option<&mut Sibling> {
        self.hosted.get_mut(host.index())?.get_mut(&job)
    }

    pub(crate) fn insert(&mut self, host: SiteId, job: JobId, copy: Sibling) {
        if self.hosted.len() <= host.index() {
            self.hosted.resize_with(host.index() + 1, BTreeMap::new);
        }
        self.hosted[host.index()].insert(job, copy);
    }

    pub(crate) fn remove(&mut self, host: SiteId, job: JobId) -> Option<Sibling> {
        self.hosted.get_mut(host.index())?.remove(&job)
    }

    /// The jobs that have a copy at a site, the oldest first.
    pub(crate) fn at(&self, host: SiteId) -> impl Iterator<Item = JobId> {
        self.hosted.get(host.index()).into_iter().flat_map(|copies| copies.keys().copied())
    }

    /// A job's round, if it is still the one with that ticket.
    pub(crate) fn round(&mut self, job: JobId, ticket: u32) -> Option<&mut Round> {
        self.rounds.get_mut(&job).filter(|round| round.ticket == ticket)
    }
}
