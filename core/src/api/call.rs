//! What stands behind a context: the engine, whom the site deals with, and the policy's own mail.

use std::any::TypeId;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::filter::Filters;
use crate::federation::Federation;
use crate::hosting::Hosts;
use crate::jobs::Locks;
use crate::model::{Job, JobId, SiteId, Time, World};
use crate::network::Publications;
use crate::placing::{Broker, Placement};

/// The federation and the features that act on it. It has no steps of its own: a context, or the event
/// loop, hands each request to the feature that it is for.
#[derive(Debug)]
pub(crate) struct Engine {
    pub(crate) fed: Federation,
    pub(crate) hosts: Hosts,
    pub(crate) broker: Broker,
    pub(crate) locks: Locks,
    pub(crate) publications: Publications,
}

/// One call of a policy at a site.
pub(crate) struct Call<'a> {
    pub(crate) world: &'a World,
    pub(crate) engine: &'a mut Engine,
    pub(crate) approvals: &'a Approvals<'a>,
    pub(crate) site: SiteId,
}

impl Call<'_> {
    /// The same again, for one of several policies.
    #[inline]
    pub(crate) fn again(&mut self) -> Call<'_> {
        Call { world: self.world, engine: self.engine, approvals: self.approvals, site: self.site }
    }
}

/// What all sites' discovery policies say of whom they deal with.
pub(crate) trait Partners {
    fn lends_to(&self, site: SiteId, home: SiteId) -> bool;
    fn borrows_from(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool;
}

/// Those who have a say in whom a site deals with.
pub(crate) struct Approvals<'a> {
    pub(crate) discovery: Option<&'a dyn Partners>,
    pub(crate) filters: &'a Filters,
}

impl Approvals<'_> {
    /// Whether `site` takes jobs whose home is `home`.
    pub(crate) fn lends(&self, world: &World, site: SiteId, home: SiteId, now: Time) -> bool {
        site == home
            || !world.site(site).free_rider
                && self.discovery.is_none_or(|discovery| discovery.lends_to(site, home))
                && self.filters.agree(site, |filter| filter.admits(home, now))
    }
}

/// The decision that a scheduler is making, and who makes it if the scheduler delegates.
pub(crate) enum Decision<'a> {
    None,
    Placement(&'a mut dyn FnMut(Call<'_>) -> Placement),
    Admission(JobId, &'a mut dyn FnMut(Call<'_>) -> bool),
}

/// How many policies a role may have, wrapped or chained. A slot's highest bits say whose it is.
pub(crate) const MOST_LAYERS: usize = 8;
const TAG_SHIFT: u32 = u32::BITS - MOST_LAYERS.ilog2();

pub(crate) fn tag_of(slot: u32) -> u8 {
    (slot >> TAG_SHIFT) as u8
}

/// A policy's messages or timers that are under way. Events name them by slot.
pub(crate) struct Slots<T>(Slab<T>);

impl<T> Slots<T> {
    #[inline]
    pub(super) fn keep(&mut self, item: T, tag: u8) -> u32 {
        self.0.insert(item) as u32 | u32::from(tag) << TAG_SHIFT
    }

    #[inline]
    pub(crate) fn take(&mut self, slot: u32) -> T {
        self.0.remove((slot % (1 << TAG_SHIFT)) as usize)
    }
}

pub(crate) struct Mail<M, T> {
    pub(crate) messages: Slots<M>,
    pub(crate) timers: Slots<T>,
    /// The policy's place among those of its role.
    pub(crate) tag: u8,
    /// What schedulers attached to their next offer of a job.
    pub(super) terms: FxHashMap<JobId, M>,
    /// For links that break and for links that heal: the type whose hook was last seen to be the default.
    pub(crate) ignoring: [Option<TypeId>; 2],
}

impl<M, T> Mail<M, T> {
    pub(crate) fn new() -> Self {
        let (messages, timers) = (Slots(Slab::new()), Slots(Slab::new()));
        Self { messages, timers, tag: 0, terms: FxHashMap::default(), ignoring: [None; 2] }
    }

    #[inline]
    pub(crate) fn take_terms(&mut self, job: JobId) -> Option<M> {
        if self.terms.is_empty() { None } else { self.terms.remove(&job) }
    }
}
