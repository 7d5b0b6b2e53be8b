//! What stands behind a context: the run, and the policy's own mail.

use rustc_hash::FxHashMap;
use slab::Slab;

use super::heed::Heed;
use crate::model::{Job, JobId, SiteId, Time, World};
use crate::state::State;

/// What a policy's context is made of.
pub(crate) struct Env<'a> {
    pub(crate) world: &'a World,
    pub(crate) state: &'a mut State,
    pub(crate) lending: &'a dyn Lending,
    pub(crate) site: SiteId,
}

impl Env<'_> {
    /// The same again, for one of several layers.
    pub(crate) fn again(&mut self) -> Env<'_> {
        Env { world: self.world, state: self.state, lending: self.lending, site: self.site }
    }
}

/// How many layers a role may have. A slot's highest bits say whose it is.
pub(crate) const MOST_LAYERS: usize = 8;
const TAG_SHIFT: u32 = u32::BITS - MOST_LAYERS.ilog2();

pub(crate) fn tag_of(slot: u32) -> u8 {
    (slot >> TAG_SHIFT) as u8
}

pub(crate) trait Lending {
    /// Whether `site` takes jobs whose home is `home`.
    fn allows(&self, world: &World, site: SiteId, home: SiteId, now: Time) -> bool;
    /// Whether the filters of `site` let it send `job` to `host`.
    fn offers(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool;
    /// Whether its discovery policy would.
    fn borrows(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool;
}

pub(crate) struct Mail<M, T> {
    messages: Slab<M>,
    timers: Slab<T>,
    pub(crate) tag: u8,
    /// Whether a scheduler has left its decision to the one that it wraps.
    pub(crate) has_delegated: bool,
    /// What schedulers attached to their next offer of a job.
    pub(crate) terms: FxHashMap<JobId, M>,
    /// The job whose offer a scheduler is deciding on.
    pub(crate) admitting: Option<JobId>,
    /// For links that break and for links that heal: the type that last said which it heeds.
    pub(crate) heeds: [Option<(std::any::TypeId, Heed)>; 2],
}

impl<M, T> Mail<M, T> {
    pub(crate) fn new() -> Self {
        Self {
            messages: Slab::new(),
            timers: Slab::new(),
            tag: 0,
            has_delegated: false,
            terms: FxHashMap::default(),
            admitting: None,
            heeds: [None; 2],
        }
    }

    #[inline]
    pub(crate) fn keep_message(&mut self, message: M) -> u32 {
        self.messages.insert(message) as u32 | u32::from(self.tag) << TAG_SHIFT
    }

    #[inline]
    pub(crate) fn keep_timer(&mut self, timer: T) -> u32 {
        self.timers.insert(timer) as u32 | u32::from(self.tag) << TAG_SHIFT
    }

    #[inline]
    pub(crate) fn take_message(&mut self, slot: u32) -> M {
        self.messages.remove((slot % (1 << TAG_SHIFT)) as usize)
    }

    #[inline]
    pub(crate) fn take_timer(&mut self, slot: u32) -> T {
        self.timers.remove((slot % (1 << TAG_SHIFT)) as usize)
    }

    #[inline]
    pub(crate) fn take_terms(&mut self, job: JobId) -> Option<M> {
        if self.terms.is_empty() { None } else { self.terms.remove(&job) }
    }
}
