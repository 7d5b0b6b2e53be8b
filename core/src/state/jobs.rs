//! The jobs that have been submitted and have not ended.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use slab::Slab;
use smallvec::SmallVec;

use crate::model::{Attempt, Cores, Ending, Job, JobId, SiteId, Span, Time};

/// Where a job is on its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Its home is down, or about to be told of it.
    New,
    /// It waits at its gate for other jobs.
    Blocked,
    Locking,
    /// With a scheduler: being decided on, held, put off or probed for.
    Held,
    /// Discovery is searching for it.
    Searching,
    Offered,
    /// In a queue or, as a guest, on its way into one.
    Queued,
    Running,
    /// News of its end is on the way home.
    Returning,
}

/// What has been tried for a job since it was last queued or put off.
#[derive(Debug, Default)]
pub(crate) struct Search {
    pub(crate) round: u32,
    /// Offers, searches and probes.
    pub(crate) moves: u32,
    pub(crate) can_widen: bool,
    /// Whether a refusal or a fault stood in its way, so that a later try may do better.
    pub(crate) was_hindered: bool,
    pub(crate) refused_by: SmallVec<[SiteId; 2]>,
}

#[derive(Debug)]
pub(crate) struct Live {
    pub(crate) stage: Stage,
    /// Changes with every move, so that an answer or a timer meant for an earlier one is ignored.
    pub(crate) ticket: u32,
    /// The site that has it.
    pub(crate) at: SiteId,
    pub(crate) search: Search,
    /// How often the engine has put it off because it did not fit.
    pub(crate) retries: u8,
    pub(crate) resubmissions: u32,
    /// A site, and the price that it asks in place of its list price.
    pub(crate) price: Option<(SiteId, f64)>,
    pub(crate) cost: f64,
    pub(crate) lock_wait: Span,
    pub(crate) transfer_wait: Span,
    /// The last site that its input reached.
    pub(crate) input_at: SiteId,
    /// When it passed its gate.
    pub(crate) eligible: Time,
    pub(crate) evictions: u32,
    /// Whether its last eviction ends it.
    pub(crate) is_cancelled: bool,
    /// These five describe the attempt that runs or has just ended.
    pub(crate) cores: Cores,
    pub(crate) ending: Ending,
    pub(crate) start: Time,
    pub(crate) end: Time,
    pub(crate) expected_end: Time,
}

impl Live {
    /// Since when it has waited for nothing but cores.
    pub(crate) fn ready(&self) -> Time {
        self.end.max(self.eligible + self.lock_wait)
    }

    /// Moves it to `stage`, and gives its new ticket.
    #[inline]
    pub(crate) fn enter(&mut self, stage: Stage) -> u32 {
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
    /// The attempts that a crash killed, until their sites restart and learn of it.
    killed: Slab<Attempt>,
}

impl Jobs {
    #[inline]
    pub(crate) fn submitted(&self) -> usize {
        self.oldest + self.slots.len()
    }

    #[inline]
    pub(crate) fn was_submitted(&self, job: JobId) -> bool {
        job.index() < self.submitted()
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.live.len()
    }

    /// Adds the next job in order of id.
    #[inline]
    pub(crate) fn submit(&mut self, job: Job<'_>) {
        let slot = self.live.insert(Live {
            stage: Stage::New,
            ticket: 0,
            at: job.home(),
            eligible: job.submit(),
            evictions: 0,
            is_cancelled: false,
            cores: job.cores(),
            search: Search::default(),
            retries: 0,
            resubmissions: 0,
            price: None,
            cost: 0.0,
            lock_wait: Span::ZERO,
            transfer_wait: Span::ZERO,
            input_at: job.home(),
            ending: Ending::Completed,
            start: Time::ZERO,
            end: Time::ZERO,
            expected_end: Time::ZERO,
        });
        self.slots.push_back(slot as u32);
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, job: JobId) {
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

    /// Reads jobs that have long been untouched, so that the processor fetches them side by side.
    #[inline]
    pub(crate) fn warm(&self, jobs: impl Iterator<Item = JobId>) {
        for live in jobs.filter_map(|job| self.get(job)) {
            std::hint::black_box((live.stage, live.start));
        }
    }

    /// Whether the job has made no move since it was given `ticket`.
    #[inline]
    pub(crate) fn is_current(&self, job: JobId, ticket: u32) -> bool {
        self.get(job).is_some_and(|live| live.ticket == ticket)
    }

    /// Whether a job is queued, held or being searched for at the site.
    #[inline]
    pub(crate) fn is_in_hand(&self, job: JobId, site: SiteId) -> bool {
        self.get(job).is_some_and(|live| {
            live.at == site && matches!(live.stage, Stage::Held | Stage::Searching | Stage::Queued)
        })
    }

    pub(crate) fn awaits_locks(&self, job: JobId, site: SiteId) -> bool {
        self.get(job).is_some_and(|live| live.stage == Stage::Locking && live.at == site)
    }

    /// The sites that have refused a job since it was last queued or put off.
    #[inline]
    pub(crate) fn refusers(&self, job: JobId) -> &[SiteId] {
        self.get(job).map_or(&[], |live| &live.search.refused_by)
    }

    pub(crate) fn charge(&mut self, job: JobId, site: SiteId, price: f64) {
        let is_offered = self.get(job).is_some_and(|live| live.stage == Stage::Offered);
        if is_offered || self.is_in_hand(job, site) {
            self[job].price = Some((site, price));
        }
    }

    pub(crate) fn keep_killed(&mut self, attempt: Attempt) -> u32 {
        self.killed.insert(attempt) as u32
    }

    pub(crate) fn take_killed(&mut self, slot: u32) -> Attempt {
        self.killed.remove(slot as usize)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (JobId, &Live)> {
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
