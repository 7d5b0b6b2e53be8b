//! What every site knows of every other without asking.

use crate::model::{Cores, Job, SiteId, Span, World};

/// The federation's list of members: facts that never change. Load and prices are not in it.
#[derive(Debug, Clone, Copy)]
pub struct Roster<'w> {
    pub(crate) world: &'w World,
}

impl<'w> Roster<'w> {
    /// How many sites there are.
    #[inline]
    pub fn count(self) -> usize {
        self.world.sites().len()
    }

    /// Every site, this one included, in order of id.
    pub fn sites(self) -> impl ExactSizeIterator<Item = SiteId> + Clone + use<> {
        (0..self.count()).map(SiteId::new)
    }

    /// A site's name.
    pub fn name(self, site: SiteId) -> &'w str {
        &self.world.site(site).name
    }

    /// A site's size.
    #[inline]
    pub fn cores(self, site: SiteId) -> Cores {
        self.world.site(site).cores
    }

    /// The virtual organization that a site belongs to.
    pub fn organization(self, site: SiteId) -> &'w str {
        &self.world.site(site).organization
    }

    /// Whether a site has the cores and the tags to run a job at all.
    #[inline]
    pub fn fits(self, job: Job<'_>, site: SiteId) -> bool {
        job.fits(self.world.site(site))
    }

    /// How long a message takes between two sites, without jitter.
    #[inline]
    pub fn latency(self, a: SiteId, b: SiteId) -> Span {
        self.world.network().latency_between(a, b)
    }
}
