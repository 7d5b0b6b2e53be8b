//! The jobs that have been submitted and have not ended.

use std::ops::{Index, IndexMut};

use slab::Slab;
use smallvec::SmallVec;

use super::pages::Pages;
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
    pub(crate) round: u16,
    /// Offers, searches and probes.
    pub(crate) moves: u16,
    pub(crate) can_widen: bool,
    /// Whether a refusal or a fault stood in its way, so that a later try may do better.
    pub(crate) was_hindered: bool,
}

/// It fills one line of the cache, since a deep queue makes most reads of it miss.
#[derive(Debug)]
#[repr(align(64))]
pub(crate) struct Live {
    pub(crate) stage: Stage,
    /// Changes with every move, so that an answer or a timer meant for an earlier one is ignored.
    pub(crate) ticket: u32,
    /// The site that has it.
    pub(crate) at: SiteId,
    pub(crate) search: Search,
    /// Whether it is known to fit at home, which takes long to work out at a cluster.
    pub(crate) fits_at_home: bool,
    /// How often the engine has put it off because it did not fit.
    pub(crate) retries: u8,
    pub(crate) cost: f64,
    /// Whether its last eviction ends it.
    pub(crate) is_cancelled: bool,
    /// These five describe the attempt that runs or has just ended.
    pub(crate) cores: Cores,
    pub(crate) ending: Ending,
    pub(crate) start: Time,
    pub(crate) end: Time,
    pub(crate) expected_end: Time,
    history: Option<Box<History>>,
}

/// What happens to few jobs.
#[derive(Debug, Clone)]
pub(crate) struct History {
    /// The sites that have refused it in this search.
    pub(crate) refused_by: SmallVec<[SiteId; 4]>,
    pub(crate) resubmissions: u32,
    pub(crate) evictions: u32,
    /// A site, and the price that it asks in place of its list price.
    pub(crate) price: Option<(SiteId, f64)>,
    pub(crate) lock_wait: Span,
    pub(crate) transfer_wait: Span,
    /// The last site that its input was sent to.
    pub(crate) input_at: Option<SiteId>,
    /// When it passed its gate, if it has one.
    pub(crate) passed_gate: Option<Time>,
}

static NO_HISTORY: History = History {
    refused_by: SmallVec::new_const(),
    resubmissions: 0,
    evictions: 0,
    price: None,
    lock_wait: Span::ZERO,
    transfer_wait: Span::ZERO,
    input_at: None,
    passed_gate: None,
};

impl Live {
    #[inline]
    pub(crate) fn history(&self) -> &History {
        self.history.as_deref().unwrap_or(&NO_HISTORY)
    }

    pub(crate) fn history_mut(&mut self) -> &mut History {
        self.history.get_or_insert_with(|| Box::new(NO_HISTORY.clone()))
    }

    /// Since when `job`, which this is, has been free to ask for its locks.
    #[inline]
    pub(crate) fn eligible(&self, job: Job<'_>) -> Time {
        self.history().passed_gate.unwrap_or(job.submit())
    }

    /// Since when it has waited for nothing but cores.
    pub(crate) fn ready(&self, job: Job<'_>) -> Time {
        self.end.max(self.eligible(job) + self.history().lock_wait)
    }

    pub(crate) fn receive_input(&mut self, site: SiteId, taken: Span) {
        let history = self.history_mut();
        (history.input_at, history.transfer_wait) = (Some(site), history.transfer_wait + taken);
    }

    #[inline]
    pub(crate) fn forget_search(&mut self) {
        self.search = Search::default();
        self.history.iter_mut().for_each(|history| history.refused_by.clear());
    }

    #[inline]
    pub(crate) fn take_price(&mut self) -> Option<(SiteId, f64)> {
        self.history.as_mut()?.price.take()
    }

    /// Moves it to `stage`, and gives its new ticket.
    #[inline]
    pub(crate) fn enter(&mut self, stage: Stage) -> u32 {
        self.stage = stage;
        self.ticket = self.ticket.wrapping_add(1);
        self.ticket
    }
}

const _: () = assert!(size_of::<Option<Live>>() == 64);

/// Live jobs by id.
#[derive(Debug, Default)]
pub(crate) struct Jobs {
    live: Pages<Live>,
    /// The attempts that a crash killed, until their sites restart and learn of it.
    killed: Slab<Attempt>,
}

impl Jobs {
    #[inline]
    pub(crate) fn submitted(&self) -> usize {
        self.live.keys().end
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
        self.live.push(Live {
            stage: Stage::New,
            ticket: 0,
            at: job.home(),
            is_cancelled: false,
            cores: job.cores(),
            search: Search::default(),
            fits_at_home: false,
            retries: 0,
            cost: 0.0,
            history: None,
            ending: Ending::Completed,
            start: Time::ZERO,
            end: Time::ZERO,
            expected_end: Time::ZERO,
        });
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, job: JobId) {
        assert!(self.live.remove(job.index()), "a job ended twice");
    }

    #[inline]
    pub(crate) fn get(&self, job: JobId) -> Option<&Live> {
        self.live.get(job.index())
    }

    /// Reads jobs that have long been untouched, so that the processor fetches them side by side.
    #[inline]
    pub(crate) fn warm(&self, jobs: impl Iterator<Item = JobId>) {
        for live in jobs.filter_map(|job| self.get(job)) {
            std::hint::black_box(live.ticket);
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
        self.get(job).map_or(&[], |live| &live.history().refused_by)
    }

    pub(crate) fn charge(&mut self, job: JobId, site: SiteId, price: f64) {
        let is_offered = self.get(job).is_some_and(|live| live.stage == Stage::Offered);
        if is_offered || self.is_in_hand(job, site) {
            self[job].history_mut().price = Some((site, price));
        }
    }

    pub(crate) fn keep_killed(&mut self, attempt: Attempt) -> u32 {
        self.killed.insert(attempt) as u32
    }

    pub(crate) fn take_killed(&mut self, slot: u32) -> Attempt {
        self.killed.remove(slot as usize)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (JobId, &Live)> {
        self.live.keys().map(JobId::new).filter_map(|job| Some((job, self.get(job)?)))
    }
}

impl Index<JobId> for Jobs {
    type Output = Live;

    #[inline]
    fn index(&self, job: JobId) -> &Live {
        self.get(job).expect("the job is live")
    }
}

impl IndexMut<JobId> for Jobs {
    #[inline]
    fn index_mut(&mut self, job: JobId) -> &mut Live {
        self.live.get_mut(job.index()).expect("the job is live")
    }
}
