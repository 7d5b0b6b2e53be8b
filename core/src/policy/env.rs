//! What stands behind a context: the run, and the policy's own mail.

use rustc_hash::FxHashMap;
use slab::Slab;

use crate::model::{Job, JobId, SiteId, Time, World};
use crate::state::State;

/// What a policy's context is made of.
pub(crate) struct Env<'a> {
    pub(crate) world: &'a World,
    pub(crate) state: &'a mut State,
    pub(crate) lending: &'a dyn Lending,
    pub(crate) site: SiteId,
}

pub(crate) trait Lending {
    /// Whether `site` takes jobs whose home is `home`.
    fn allows(&self, world: &World, site: SiteId, home: SiteId) -> bool;
    /// Whether `site` would send `job` to `host`.
    fn borrows(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool;
}

pub(crate) struct Mail<M, T> {
    pub(crate) messages: Slab<M>,
    pub(crate) timers: Slab<T>,
    /// What schedulers attached to their next offer of a job.
    pub(crate) terms: FxHashMap<JobId, M>,
    /// The job whose offer a scheduler is deciding on.
    pub(crate) admitting: Option<JobId>,
    /// The type whose default hook was last called for a link that broke, and for one that healed.
    pub(crate) ignorers: [Option<std::any::TypeId>; 2],
}

impl<M, T> Mail<M, T> {
    pub(crate) fn new() -> Self {
        Self {
            messages: Slab::new(),
            timers: Slab::new(),
            terms: FxHashMap::default(),
            admitting: None,
            ignorers: [None; 2],
        }
    }

    #[inline]
    pub(crate) fn take_terms(&mut self, job: JobId) -> Option<M> {
        if self.terms.is_empty() { None } else { self.terms.remove(&job) }
    }
}
