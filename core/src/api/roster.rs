//! What every site knows of every other without asking.

use crate::model::{Cores, Job, SiteId, Span, Terms, Time, World};

/// The federation's list of members: facts that never change. Load and prices are not in it.
#[derive(Debug, Clone, Copy)]
pub struct Roster<'w> {
    pub(crate) world: &'w World,
    /// None before the run, when dates do not count.
    pub(crate) now: Option<Time>,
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

    /// The cores of a site's largest node. A site that has only cores is one node.
    pub fn largest_node(self, site: SiteId) -> Cores {
        let site = self.world.site(site);
        let kinds = site.derived.layout.iter().flat_map(|layout| &layout.kinds);
        kinds.map(|kind| Cores(kind.all.cores)).max().unwrap_or(site.cores)
    }

    /// The virtual organization that a site belongs to.
    pub fn organization(self, site: SiteId) -> &'w str {
        &self.world.site(site).organization
    }

    /// The terms on which a site shares.
    pub fn terms(self, site: SiteId) -> &'w Terms {
        &self.world.site(site).sharing
    }

    /// The most cores that guests may hold at a site.
    pub fn lendable_cores(self, site: SiteId) -> Cores {
        self.world.site(site).lendable_cores()
    }

    /// Whether a site lends and borrows now or, before the run, ever.
    #[inline]
    pub fn is_member(self, site: SiteId) -> bool {
        let site = self.world.site(site);
        self.now.map_or(site.member, |now| site.is_member_at(now))
    }

    /// Whether a job [fits](Job::fits) a site. Away from its home, both must be members now.
    #[inline]
    pub fn fits(self, job: Job<'_>, site: SiteId) -> bool {
        job.fits(self.world.site(site))
            && self.now.is_none_or(|now| self.world.are_partners(job.home(), site, now))
    }

    /// The time that a job loses by running at a site and not at home, at speed 1: the transfer of its
    /// input over a free link, and its slowdown.
    #[inline]
    pub fn overhead(self, job: Job<'_>, site: SiteId) -> Span {
        job.transfer_time(site) + (job.work_at(site, job.estimate()) - job.estimate())
    }

    /// How long a message takes between two sites, without jitter.
    #[inline]
    pub fn latency(self, a: SiteId, b: SiteId) -> Span {
        self.world.network().latency_between(a, b)
    }
}
