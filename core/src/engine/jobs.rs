//! The jobs that have been submitted and have not ended.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use slab::Slab;
use smallvec::SmallVec;

use crate::{Ending, JobId, SiteId, Span, Time};

/// Where a job is on its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Its home is down, or about to be told of it.
    New,
    Locking,
    /// With a scheduler: being decided on, held, put off or probed for.
    Held,
    /// Discovery is searching for it.
    Searching,
    Offered,
    Queued,
    Running,
    /// News of its end is on the way home.
    Returning,
}

/// What has been tried for a job since it was last queued or put off.
#[derive(Debug, Default)]
pub(crate) struct Search {
    pub(super) round: u32,
    /// Offers, searches and probes.
    pub(super) moves: u32,
    pub(crate) can_widen: bool,
    /// Whether a refusal or a fault stood in its way, so that a later try may do better.
    pub(super) was_hindered: bool,
    pub(crate) refused_by: SmallVec<[SiteId; 2]>,
}

#[derive(Debug)]
pub(crate) struct Live {
    pub(super) stage: Stage,
    /// Changes with every move, so that an answer or a timer meant for an earlier one is ignored.
    pub(super) ticket: u32,
    /// The site that has it.
    pub(super) at: SiteId,
    pub(crate) search: Search,
    /// How often the engine has put it off because it did not fit.
    pub(super) retries: u8,
    pub(super) resubmissions: u32,
    /// A site, and the price that it asks in place of its list price.
    pub(super) price: Option<(SiteId, f64)>,
    pub(super) cost: f64,
    pub(super) lock_wait: Span,
    /// These four describe the attempt that runs or has just ended.
    pub(super) ending: Ending,
    pub(super) start: Time,
    pub(super) end: Time,
    pub(super) expected_end: Time,
}

impl Live {
    /// Moves it to `stage`, and gives its new ticket.
    #[inline]
    pub(super) fn enter(&mut self, stage: Stage) -> u32 {
        self.stage = stage;
        self.ticket = self.ticket.wrapping_add(1);
        self.ticket
    }
}

const ENDED: u32 = u32::MAX;

/// Live jobs by id. An ended job takes four bytes until every older one has ended, then none.
#[derive(Debug, Default)]
pub(crate) struct Jobs {
    live: Slab<Live>,
    /// The slots of the jobs from `oldest` on.
    slots: VecDeque<u32>,
    oldest: usize,
}

impl Jobs {
    #[inline]
    pub(super) fn submitted(&self) -> usize {
        self.oldest + self.slots.len()
    }

    #[inline]
    pub(crate) fn was_submitted(&self, job: JobId) -> bool {
        job.index() < self.submitted()
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        self.live.len()
    }

    /// Adds the next job in order of id.
    #[inline]
    pub(super) fn submit(&mut self, home: SiteId) {
        let slot = self.live.insert(Live {
            stage: Stage::New,
            ticket: 0,
            at: home,
            search: Search::default(),
            retries: 0,
            resubmissions: 0,
            price: None,
            cost: 0.0,
            lock_wait: Span::ZERO,
            ending: Ending::Completed,
            start: Time::ZERO,
            end: Time::ZERO,
            expected_end: Time::ZERO,
        });
        self.slots.push_back(slot as u32);
    }

    #[inline]
    pub(super) fn remove(&mut self, job: JobId) {
        let slot = std::mem::replace(&mut self.slots[job.index() - self.oldest], ENDED);
        self.live.try_remove(slot as usize).expect("a job ended twice");
        while self.slots.front() == Some(&ENDED) {
            self.slots.pop_front();
            self.oldest += 1;
        }
    }

    #[inline]
    fn slot(&self, job: JobId) -> usize {
        *self.slots.get(job.index().wrapping_sub(self.oldest)).unwrap_or(&ENDED) as usize
    }

    #[inline]
    pub(crate) fn get(&self, job: JobId) -> Option<&Live> {
        self.live.get(self.slot(job))
    }

    /// Whether the job has made no move since it was given `ticket`.
    #[inline]
    pub(super) fn is_current(&self, job: JobId, ticket: u32) -> bool {
        self.get(job).is_some_and(|live| live.ticket == ticket)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (JobId, &Live)> {
        (self.oldest..self.submitted())
            .map(JobId::new)
            .filter_map(|job| Some((job, self.get(job)?)))
    }
}

impl Index<JobId> for Jobs {
    type Output = Live;

    #[inline]
    fn index(&self, job: JobId) -> &Live {
        &self.live[self.slot(job)]
    }
}

impl IndexMut<JobId> for Jobs {
    #[inline]
    fn index_mut(&mut self, job: JobId) -> &mut Live {
        let slot = self.slot(job);
        &mut self.live[slot]
    }
}
