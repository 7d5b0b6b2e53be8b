//! The filters of a run, built for its sites.

use std::cell::Cell;

use super::breach::RunError;
use super::building::instantiate;
use super::layers::DiscoveryLayer;
use super::policies::Policies;
use super::setup::Setup;
use crate::api::env::Lending;
use crate::api::{Filter, Report};
use crate::model::{Job, Role, SiteId, Time, World};

/// Each filter's instances, one for each site.
#[derive(Default)]
pub(crate) struct Filters {
    stack: Vec<Vec<Box<dyn Filter>>>,
    /// The place of the one whose code runs, to blame for a panic.
    active: Cell<Option<usize>>,
}

impl Filters {
    pub(super) fn build(
        world: &World,
        policies: &Policies,
        seed: u64,
        warnings: &mut Vec<String>,
    ) -> Result<Self, RunError> {
        let mut filters = Self::default();
        for filter in policies.of(Role::Filter) {
            let mut setup = Setup::new(world);
            filters.stack.push(instantiate(filter, &mut setup, policies, seed)?);
            warnings.extend(setup.warnings);
        }
        Ok(filters)
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    pub(crate) fn active(&self) -> Option<usize> {
        self.active.get()
    }

    /// Whether all of a site's filters agree.
    #[inline]
    pub(crate) fn agree(&self, site: SiteId, ask: impl Fn(&dyn Filter) -> bool) -> bool {
        self.stack.iter().enumerate().all(|(place, instances)| {
            self.active.set(Some(place));
            let agrees = ask(&*instances[site.index()]);
            self.active.set(None);
            agrees
        })
    }

    #[inline]
    pub(crate) fn tell(&mut self, site: SiteId, tell: impl Fn(&mut dyn Filter)) {
        for (place, instances) in self.stack.iter_mut().enumerate() {
            self.active.set(Some(place));
            tell(&mut *instances[site.index()]);
            self.active.set(None);
        }
    }

    pub(super) fn report(&self, report: &mut Report) {
        for (place, instances) in self.stack.iter().enumerate() {
            self.active.set(Some(place));
            instances.iter().for_each(|filter| filter.report(report));
            self.active.set(None);
        }
    }
}

/// Those who have a say in whom a site deals with.
pub(crate) struct Gatekeepers<'a> {
    pub(crate) discovery: Option<&'a dyn DiscoveryLayer>,
    pub(crate) filters: &'a Filters,
}

impl Lending for Gatekeepers<'_> {
    fn allows(&self, world: &World, site: SiteId, home: SiteId, now: Time) -> bool {
        site == home
            || !world.site(site).free_rider
                && self.discovery.is_none_or(|layer| layer.lends_to(site, home))
                && self.filters.agree(site, |filter| filter.admits(home, now))
    }

    fn borrows(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        site == host || self.discovery.is_none_or(|layer| layer.borrows_from(site, job, host, now))
    }

    fn offers(&self, site: SiteId, job: Job<'_>, host: SiteId, now: Time) -> bool {
        site == host || self.filters.agree(site, |filter| filter.offers_to(job, host, now))
    }
}
