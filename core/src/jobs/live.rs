//! What is known of a job that has been submitted and has not ended.

use smallvec::SmallVec;

use super::stage::Stage;
use crate::metrics::JobRecord;
use crate::model::{Attempt, Cores, Ending, Job, JobId, SiteId, Span, Time};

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

/// The cores that a queue has given to a job, a copy or a pilot.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hold {
    pub(crate) cores: Cores,
    pub(crate) start: Time,
    pub(crate) expected_end: Time,
}

/// It fills one line of the cache, since a deep queue makes most reads of it miss.
#[derive(Debug)]
#[repr(align(64))]
pub(crate) struct Live {
    stage: Stage,
    ticket: u32,
    pub(super) at: SiteId,
    search: Search,
    /// How often the engine has put it off because it did not fit.
    pub(super) retries: u8,
    pub(super) cost: f64,
    fits_at_home: bool,
    /// Whether its last eviction ends it.
    pub(super) is_cancelled: bool,
    /// These five describe the attempt that runs or has just ended.
    pub(super) cores: Cores,
    pub(super) ending: Ending,
    pub(super) start: Time,
    pub(super) end: Time,
    pub(super) expected_end: Time,
    history: Option<Box<History>>,
}

const _: () = assert!(size_of::<Option<Live>>() == 64);

/// What happens to few jobs.
#[derive(Debug, Clone)]
pub(super) struct History {
    /// The sites that have refused it in this search.
    pub(super) refused_by: SmallVec<[SiteId; 4]>,
    pub(super) resubmissions: u32,
    pub(super) evictions: u32,
    /// A site, and the price that it asks in place of its list price.
    pub(super) price: Option<(SiteId, f64)>,
    pub(super) lock_wait: Span,
    pub(super) transfer_wait: Span,
    /// The last site that its input was sent to.
    pub(super) input_at: Option<SiteId>,
    /// When it passed its gate, if it has one.
    pub(super) passed_gate: Option<Time>,
    /// Since when it is suspended, and how long its attempt has been before that.
    pub(super) suspended_at: Option<Time>,
    pub(super) paused: Span,
    /// What checkpoints have saved: of its runtime at speed 1, and of the time that its attempts took.
    pub(super) done: Span,
    pub(super) saved: Span,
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
    suspended_at: None,
    paused: Span::ZERO,
    done: Span::ZERO,
    saved: Span::ZERO,
};

impl Live {
    #[inline]
    pub(super) fn new(job: Job<'_>, fits_at_home: bool) -> Self {
        Self {
            stage: Stage::New,
            ticket: 0,
            at: job.home(),
            search: Search::default(),
            retries: 0,
            cost: 0.0,
            fits_at_home,
            is_cancelled: false,
            cores: job.cores(),
            ending: Ending::Completed,
            start: Time::ZERO,
            end: Time::ZERO,
            expected_end: Time::ZERO,
            history: None,
        }
    }

    #[inline]
    pub(crate) fn stage(&self) -> Stage {
        self.stage
    }

    /// It changes with every move, so that an answer or a timer meant for an earlier one is ignored.
    #[inline]
    pub(crate) fn ticket(&self) -> u32 {
        self.ticket
    }

    /// The site that has it.
    #[inline]
    pub(crate) fn site(&self) -> SiteId {
        self.at
    }

    /// It takes long to work out at a cluster, so it is kept.
    #[inline]
    pub(crate) fn fits_at_home(&self) -> bool {
        self.fits_at_home
    }

    pub(crate) fn can_widen(&self) -> bool {
        self.search.can_widen
    }

    #[inline]
    pub(crate) fn search(&mut self) -> &mut Search {
        &mut self.search
    }

    /// The sites that have refused it since it was last queued or put off.
    #[inline]
    pub(crate) fn refused_by(&self) -> &[SiteId] {
        &self.history().refused_by
    }

    pub(crate) fn add_refusal(&mut self, site: SiteId) {
        self.history_mut().refused_by.push(site);
        self.search.was_hindered = true;
    }

    /// Counts one more time that the engine puts it off, and gives how many there were before.
    pub(crate) fn count_retry(&mut self) -> u8 {
        self.retries += 1;
        self.retries - 1
    }

    pub(crate) fn resubmissions(&self) -> u32 {
        self.history().resubmissions
    }

    /// That of the attempt that runs or has just ended.
    #[inline]
    pub(crate) fn hold(&self) -> Hold {
        Hold { cores: self.cores, start: self.start, expected_end: self.expected_end }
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

    pub(crate) fn has_input_at(&self, site: SiteId) -> bool {
        self.history().input_at == Some(site)
    }

    /// It has waited that long for its input, which has reached `site` or was stopped on the way.
    pub(crate) fn add_transfer(&mut self, site: Option<SiteId>, taken: Span) {
        let history = self.history_mut();
        history.input_at = site.or(history.input_at);
        history.transfer_wait += taken;
    }

    /// The attempt that has just ended.
    #[inline]
    pub(crate) fn attempt(&self, resubmit_limit: u32) -> Attempt {
        let is_last = match self.ending {
            Ending::Failed | Ending::Killed => self.resubmissions() >= resubmit_limit,
            Ending::Evicted => self.is_cancelled,
            Ending::Completed | Ending::Rejected => true,
        };
        let Self { at: site, ending, start, end, .. } = *self;
        let core_seconds = self.cores.core_seconds(end - start - self.history().paused);
        Attempt { site, ending, start, end, core_seconds, is_last }
    }

    #[inline]
    pub(super) fn record(&self, job: JobId) -> JobRecord {
        let Self { at: site, ending, start, end, cost, .. } = *self;
        let History { lock_wait, transfer_wait, resubmissions, evictions, saved, .. } =
            *self.history();
        JobRecord {
            job,
            ending,
            site,
            start,
            end,
            lock_wait,
            transfer_wait,
            resubmissions,
            cost,
            evictions,
            saved,
        }
    }

    #[inline]
    pub(super) fn history(&self) -> &History {
        self.history.as_deref().unwrap_or(&NO_HISTORY)
    }

    pub(super) fn history_mut(&mut self) -> &mut History {
        self.history.get_or_insert_with(|| Box::new(NO_HISTORY.clone()))
    }

    #[inline]
    pub(super) fn forget_search(&mut self) {
        self.search = Search::default();
        self.history.iter_mut().for_each(|history| history.refused_by.clear());
    }

    #[inline]
    pub(super) fn take_price(&mut self) -> Option<(SiteId, f64)> {
        self.history.as_mut()?.price.take()
    }

    /// Moves it to `stage`, and gives its new ticket.
    #[inline]
    pub(super) fn enter(&mut self, stage: Stage) -> u32 {
        debug_assert!(self.stage.leads_to(stage), "a job went from {:?} to {stage:?}", self.stage);
        self.stage = stage;
        self.ticket = self.ticket.wrapping_add(1);
        self.ticket
    }
}
